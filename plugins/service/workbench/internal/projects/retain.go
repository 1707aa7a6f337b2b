package projects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
)

// step is one between any two of which the server may crash.
type step struct {
	name string
	do   func() error
}

// emptying takes all but the archive from the root of a project in which nothing runs.
func (ps *Projects) emptying(p Project) []step {
	home, aside := filepath.Join(p.root, archive.Name), archive.Retained(p.root)
	var inode int64
	return []step{
		{"remove the container", func() error { return ps.removeContainer(p) }},
		{"note which folder the archive is", func() (err error) {
			if inode, err = inodeOf(home); err != nil {
				return err
			}
			return ps.update(p.ID, "retained = ?", inode)
		}},
		{"move the archive aside", func() error {
			if inode == 0 {
				return nil
			}
			return os.Rename(home, aside) // It replaces no folder.
		}},
		{"sync that", func() error { return syncParents(p) }},
		{"move the files out", func() error { return moveOut(p) }},
		{"put the archive back", func() error { return restore(p, inode) }},
		{"sync that too", func() error { return syncParents(p) }},
		{"note that it is back", func() error { return ps.update(p.ID, "retained = NULL") }},
		{"delete the files", func() error { return container.Purge(beside(p, "trash")) }},
		{"note the new state", func() error { return ps.enter(p.ID, Reclaimed) }},
	}
}

// mend puts back an archive that may be aside, once nothing can run in the project.
// It deletes nothing in the root: what is still there may have changed since it was saved.
func (ps *Projects) mend(p Project) error {
	p, err := ps.get(context.Background(), p.ID)
	if err != nil {
		return err
	}
	if p.retained.Valid {
		if err := ps.quiesce(ps.Life, p); err != nil {
			return fmt.Errorf("the archive stays aside until the container is known to have stopped: %w", err)
		}
		if err := errors.Join(restore(p, p.retained.Int64), syncParents(p)); err != nil {
			return err
		}
		if err := ps.update(p.ID, "retained = NULL"); err != nil {
			return err
		}
	}
	if err := errors.Join(container.Purge(beside(p, "trash")), container.Purge(beside(p, "scratch"))); err != nil {
		ps.Log.Warn("a project's old files are left", "project", p.ID, "error", err)
	}
	return nil
}

// inodeOf is 0 for what is missing or no folder.
func inodeOf(dir string) (int64, error) {
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return int64(info.Sys().(*syscall.Stat_t).Ino), nil
}

// restore succeeds once the archive in the root is the very folder that was there.
func restore(p Project, inode int64) error {
	home, aside := filepath.Join(p.root, archive.Name), archive.Retained(p.root)
	if found, err := inodeOf(aside); err != nil || inode == 0 {
		return err
	} else if found == inode {
		if _, err := os.Lstat(home); err == nil { // A newcomer neither wins nor is lost.
			if err := moveInto(beside(p, "displaced"), home); err != nil {
				return err
			}
		}
		if err := os.Rename(aside, home); err != nil {
			return err
		}
	}
	if found, err := inodeOf(home); err != nil || found != inode {
		return errors.Join(err, fmt.Errorf("neither %s nor %s is the archive that was moved aside", home, aside))
	}
	return nil
}

// moveOut moves each entry as a whole, so that a crash leaves no half of a checkout.
func moveOut(p Project) error {
	entries, err := os.ReadDir(p.root)
	var paths []string
	for _, entry := range entries {
		if entry.Name() != archive.Name || !entry.IsDir() {
			paths = append(paths, filepath.Join(p.root, entry.Name()))
		}
	}
	return errors.Join(err, moveInto(beside(p, "trash"), paths...))
}

// moveInto moves things to a new folder in a parent.
func moveInto(parent string, paths ...string) error {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.Chmod(path, info.Mode()|0o200) // A folder that can't be written can't be moved.
		}
		if err := os.Rename(path, filepath.Join(dir, filepath.Base(path))); err != nil {
			return err
		}
	}
	return nil
}

func discardFiles(p Project) error {
	if err := moveOut(p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return container.Purge(beside(p, "trash"))
}

func syncParents(p Project) error {
	for _, path := range []string{p.root, filepath.Dir(p.root)} {
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}
