package projects

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/checkout"
)

// unasked is the action of the sweep's reclaim.
const unasked = ""

// secure stops a project and saves its work, after which its files may go. action is what a failure blocks.
func (ps *Projects) secure(p Project, action string, discard bool) ([]checkout.Saved, error) {
	if err := ps.enter(p.ID, Reclaiming); err != nil {
		return nil, err
	}
	if err := ps.quiesce(ps.Life, p); err != nil {
		return nil, ps.fail(p.ID, Failed, "", err)
	}
	if discard {
		return nil, nil
	}
	ps.liveOf(p.ID).report("Saving work")
	saved, err := ps.preserve(p)
	switch {
	case err != nil && ps.Life.Err() != nil:
		return nil, ps.fail(p.ID, Stopped, "", errors.New("the server stopped while the work was being saved; nothing was removed"))
	case action == unasked && errors.Is(err, checkout.ErrUnreachable):
		return nil, ps.fail(p.ID, Stopped, "", fmt.Errorf("the idle reclaim was put off: %w", err))
	case err != nil:
		return nil, ps.fail(p.ID, Blocked, cmp.Or(action, "reclaim"), err)
	case len(saved) == 0:
		return nil, nil
	}
	encoded, _ := json.Marshal(saved) // They are strings.
	return saved, ps.update(p.ID, "saved = ?", string(encoded))
}

func (ps *Projects) preserve(p Project) (saved []checkout.Saved, err error) {
	if p.Repository == "" {
		if hasFiles(p) {
			return nil, errors.New("the project has files, and no repository to save them to")
		}
		return nil, nil
	}
	job := checkout.Job{Root: p.root, Name: p.owner.Login, Email: fmt.Sprintf("%d+%s@users.noreply.github.com", p.owner.ID, p.owner.Login)}
	if job.Remote, err = ps.remote(ps.Life, p.owner, p.Repository); err != nil {
		return nil, fmt.Errorf("%w: %w", checkout.ErrUnreachable, err)
	}
	if err := ps.DB.QueryRowContext(ps.Life, "SELECT cloned FROM projects WHERE id = ?", p.ID).Scan(&job.Cloned); err != nil {
		return nil, err
	}
	job.View = checkout.View{Root: p.root, Home: ps.home, Mounts: map[string]string{"/": "/"}}
	if p.Target != "" {
		home, err := ps.Environments.Home(ps.Life, p.owner)
		if err != nil {
			return nil, err
		}
		job.View = checkout.View{Root: p.base(), Home: home.Path, Mounts: map[string]string{p.base(): p.root, home.Path: home.Host}}
	}
	err = withScratch(p, func(dir string) error {
		job.Scratch = dir
		saved, err = checkout.Preserve(ps.Life, job)
		return err
	})
	return saved, err
}

func hasFiles(p Project) bool {
	entries, err := os.ReadDir(p.root)
	return err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != archive.Name })
}
