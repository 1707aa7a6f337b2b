package apply

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
	"github.com/reef/reef/proto/reefv1"
)

// unfinished is where a file is written before it takes its name.
const unfinished = ".migrating"

// workspace is an agent's folder. Its root is nil if a dry run found none.
type workspace struct {
	root *os.Root
	// replaceable are the prompt files that nobody has written in.
	replaceable []string
}

func (a *agent) bringFiles(ctx context.Context) error {
	if len(a.Files) == 0 {
		return nil
	}
	w, err := a.openWorkspace(ctx)
	if err != nil {
		return err
	} else if w.root != nil {
		defer w.root.Close()
	}
	for _, file := range a.Files {
		if err := errors.Join(ctx.Err(), a.bringFile(w, file)); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) openWorkspace(ctx context.Context) (*workspace, error) {
	w := &workspace{}
	if a.absent {
		return w, nil
	}
	prompts, err := a.control.ListPromptFiles(a.addressed(ctx), &reefv1.Empty{}) // It also creates the folder.
	if err != nil {
		return nil, err
	}
	for _, file := range prompts.GetFiles() {
		if file.GetTemplate() || file.GetSize() == 0 && file.GetModified() != "" {
			w.replaceable = append(w.replaceable, file.GetName())
		}
	}
	list, err := a.control.ListAgents(ctx, &reefv1.Empty{})
	if err != nil {
		return nil, err
	}
	for _, info := range list.GetAgents() {
		if info.GetId() != a.id {
			continue
		} else if _, err := source.Inside(a.report.Source, info.GetWorkspace()); err == nil {
			return nil, errors.New("the workspace of the agent " + a.id + " is inside the source, which is never changed; give it another")
		}
		w.root, err = os.OpenRoot(info.GetWorkspace())
		return w, err
	}
	return nil, errors.New("the agent " + a.id + " was removed meanwhile")
}

func (a *agent) bringFile(w *workspace, file plan.File) error {
	it := thing{files, file.Path}
	if top, _, _ := strings.Cut(path.Clean(file.Path), "/"); !filepath.IsLocal(file.Path) || strings.EqualFold(top, "skills") {
		a.leave(it, "its place is outside the workspace, or among the skills, which must pass the audit")
		return nil
	}
	from, err := source.Open(file.Source)
	if err != nil {
		a.leave(it, err.Error())
		return nil
	}
	defer from.Close()
	mark, held := contentMark(from), w.mark(file.Path)
	if held != mark && a.recall(it) == "" && slices.Contains(w.replaceable, file.Path) {
		held = ""
	}
	if wanted, err := a.wanted(it, mark, held); !wanted {
		return err
	}
	if !a.report.DryRun {
		if err := w.write(file.Path, from); err != nil {
			return err
		}
	}
	return a.brought(it, mark)
}

// contentMark of a file that can't be read to its end matches no other.
func contentMark(file io.Reader) string {
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return digest(err.Error())
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// mark is "" only if nothing is in the way.
func (w *workspace) mark(name string) string {
	if w.root == nil {
		return ""
	}
	if info, err := w.root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return ""
	} else if err != nil || !info.Mode().IsRegular() {
		return "no file"
	}
	file, err := w.root.Open(name)
	if err != nil {
		return "unreadable"
	}
	defer file.Close()
	return contentMark(file)
}

// write gives the file its name only once it is whole.
func (w *workspace) write(name string, from *os.File) error {
	info, err := from.Stat()
	if err != nil {
		return err
	}
	_ = w.root.Remove(unfinished) // It is there only after a crash.
	to, err := w.root.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|info.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, io.NewSectionReader(from, 0, info.Size()))
	err = errors.Join(err, to.Sync(), to.Close(), w.root.Chtimes(unfinished, time.Time{}, info.ModTime()), w.root.MkdirAll(path.Dir(name), 0o700))
	if err != nil {
		return errors.Join(err, w.root.Remove(unfinished))
	}
	return w.root.Rename(unfinished, name)
}
