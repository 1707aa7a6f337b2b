package sessions

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const maxFolders = 2000

// spot is a folder below a place's base, with its links resolved.
type spot struct {
	place bench.Place
	// base is the place's on this machine, and below leads from there to the folder.
	base, below string
}

func (at spot) dir() string { return path.Join(at.place.Base(), at.below) }

// locate finds a folder that a user has named: absolute, from the base, or from "~".
func (s *Sessions) locate(ctx context.Context, user bench.User, project, dir string) (at spot, err error) {
	if project != "" {
		if err := s.Projects.Owned(ctx, user.ID, project); err != nil {
			return at, err
		}
	}
	if at.place, err = s.Places.Place(ctx, user, project); err != nil {
		return at, err
	}
	if rest, tilde := strings.CutPrefix(dir, "~"); tilde && (rest == "" || rest[0] == '/') {
		dir = path.Join(at.place.Home(), rest)
	} else if !path.IsAbs(dir) {
		dir = path.Join(at.place.Base(), dir)
	}
	named, err := at.place.OnHost(path.Clean(dir))
	if err != nil {
		return at, bench.Outside(at.place.Base())
	}
	if at.base, err = bench.BaseOnHost(at.place); err != nil {
		return at, archive.Unavailable(err)
	}
	// A link that leads outside is answered as one that leads nowhere, so that it tells nothing of this machine.
	resolved, err := filepath.EvalSymlinks(named)
	at.below, _ = filepath.Rel(at.base, resolved)
	if info, _ := os.Stat(resolved); err != nil || !filepath.IsLocal(at.below) || info == nil || !info.IsDir() {
		return at, bench.Refuse(http.StatusBadRequest, "invalid_working_dir", "%s is no folder inside %s", dir, at.place.Base())
	}
	if slices.Contains(strings.Split(at.below, "/"), archive.Name) {
		return at, bench.Refuse(http.StatusBadRequest, "invalid_working_dir", "%s holds the workbench's own records; pick another folder", archive.Name)
	}
	return at, store.KeepOut(s.DataDir, at.base, at.below)
}

// Locate gives the Dir that a session in no project would get for a folder.
func (s *Sessions) Locate(ctx context.Context, user bench.User, dir string) (string, error) {
	at, err := s.locate(ctx, user, "", dir)
	if err != nil {
		return "", err
	}
	return at.dir(), nil
}

// settle gives a new session its folder and its root.
func (s *Sessions) settle(ctx context.Context, user bench.User, session *bench.Session) error {
	var parent bench.Session
	if session.Parent != "" {
		var err error
		if parent, err = s.Get(ctx, user.ID, session.Parent); err != nil {
			return err
		} else if parent.Parent != "" {
			return bench.Refuse(http.StatusBadRequest, "validation", "a session that was opened from another can have none opened from it")
		}
		session.Project, session.Dir = parent.Project, cmp.Or(session.Dir, parent.Dir)
	}
	at, err := s.locate(ctx, user, session.Project, session.Dir)
	if err != nil {
		return err
	}
	session.Dir, session.Root = at.dir(), filepath.Join(at.base, at.below)
	if session.Project != "" {
		session.Root = at.base
	}
	session.Root = cmp.Or(parent.Root, session.Root)
	return nil
}

type folder struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

type listing struct {
	Base string `json:"base"`
	Path string `json:"path"`
	// Parent is empty at the base.
	Parent    string   `json:"parent"`
	Folders   []folder `json:"folders"`
	Truncated bool     `json:"truncated"`
}

func (s *Sessions) serveFolders(c *bench.Call) error {
	query := c.Request.URL.Query()
	at, err := s.locate(c.Request.Context(), c.User, query.Get("project"), query.Get("path"))
	if err != nil {
		return err
	}
	base, err := os.OpenRoot(at.base)
	if err != nil {
		return err
	}
	defer base.Close()
	entries, err := fs.ReadDir(base.FS(), at.below)
	if err != nil {
		return bench.Refuse(http.StatusForbidden, "read_failed", "%s can't be listed", at.dir())
	}
	list := listing{Base: at.place.Base(), Path: at.dir(), Folders: []folder{}}
	if at.below != "." {
		list.Parent = path.Dir(list.Path)
	}
	for _, entry := range entries {
		if name := entry.Name(); name != archive.Name && name != ".git" && isFolder(base, at.below, entry) {
			list.Folders = append(list.Folders, folder{name, path.Join(list.Path, name)})
		}
	}
	// Hidden folders come last.
	key := func(f folder) string { return strings.Replace("/"+strings.ToLower(f.Name), "/.", "0", 1) }
	slices.SortStableFunc(list.Folders, func(a, b folder) int { return strings.Compare(key(a), key(b)) })
	if list.Truncated = len(list.Folders) > maxFolders; list.Truncated {
		list.Folders = list.Folders[:maxFolders]
	}
	return c.Reply(list)
}

func isFolder(base *os.Root, dir string, entry fs.DirEntry) bool {
	if entry.Type() != fs.ModeSymlink {
		return entry.IsDir()
	}
	info, err := base.Stat(path.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}
