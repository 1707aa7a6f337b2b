// Package files lets a page browse, edit and transfer the files below a session's folder, and see what git says has changed there.
package files

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const maxEntries = 2000

// Files has the routes.
type Files struct {
	*bench.Bench
	// publishing makes one step of checking a file and replacing it.
	publishing sync.Mutex
}

// New makes it.
func New(b *bench.Bench) *Files { return &Files{Bench: b} }

// Routes all take a "path" from the session's folder.
func (f *Files) Routes() []bench.Route {
	const at = "/api/sessions/{session}"
	return []bench.Route{
		{Pattern: "GET " + at + "/files", Handle: f.inFolder(list)},
		{Pattern: "GET " + at + "/files/text", Handle: f.inFolder(serveText)},
		// JSON takes up to six bytes for one.
		{Pattern: "PUT " + at + "/files/text", MaxBody: 7 * maxText, Handle: f.inFolder(f.saveText)},
		{Pattern: "GET " + at + "/files/content", Handle: f.inFolder(serveContent)},
		{Pattern: "PUT " + at + "/files/content", MaxBody: maxUpload, Handle: f.inFolder(f.upload)},
		{Pattern: "GET " + at + "/changes", Handle: f.inFolder(serveChanges)},
		{Pattern: "GET " + at + "/changes/diff", Handle: f.inFolder(serveDiff)},
	}
}

// inFolder opens the session's folder for a handler, and makes refusals of its errors about files.
func (f *Files) inFolder(handle func(c *bench.Call, in *folder, name string) error) func(*bench.Call) error {
	return func(c *bench.Call) error {
		name := path.Clean(c.Request.URL.Query().Get("path"))
		if err := checkName(name); err != nil {
			return err
		}
		place, err := f.Places.Place(c.Request.Context(), c.User, c.Session.Project)
		if err != nil {
			return err
		}
		defer place.Hold()()
		in, err := openFolder(place, c.Session.Dir, f.DataDir)
		if err != nil {
			return explain(err, c.Session.Dir)
		}
		defer in.Close()
		return explain(handle(c, in, name), name)
	}
}

func explain(err error, name string) error {
	cause, bySystem := errors.AsType[syscall.Errno](err)
	switch {
	case !bySystem:
		return err
	case cause == syscall.ENOENT || cause == syscall.ENOTDIR:
		return bench.Refuse(http.StatusNotFound, "not_found", "%s: %v", name, cause)
	case errors.Is(cause, fs.ErrPermission):
		return bench.Refuse(http.StatusForbidden, "permission_denied", "%s: %v", name, cause)
	default:
		return bench.Refuse(http.StatusConflict, "file_failed", "%s: %v", name, cause)
	}
}

type entry struct {
	Name   string `json:"name"`
	Folder bool   `json:"folder"`
}

func list(c *bench.Call, in *folder, name string) error {
	resolved, err := in.resolve(name)
	if err != nil {
		return err
	}
	dir, err := in.OpenFile(resolved, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	found, err := dir.ReadDir(0)
	if err != nil {
		return err
	}
	entries := []entry{}
	for _, one := range found {
		if !reserved(one.Name()) {
			entries = append(entries, entry{one.Name(), one.IsDir() || one.Type() == fs.ModeSymlink && in.isFolder(path.Join(resolved, one.Name()))})
		}
	}
	rank := map[bool]int{true: -1}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(rank[a.Folder]-rank[b.Folder], strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	return c.Reply(map[string]any{"entries": entries[:min(len(entries), maxEntries)], "truncated": len(entries) > maxEntries})
}
