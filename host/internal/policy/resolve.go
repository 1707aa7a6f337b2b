package policy

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/host/internal/runner"
)

const (
	// The kernel's own limits.
	maxLinks = 40
	maxPath  = 4096
)

var (
	errTooLong = errors.New("the path is too long")
	errLoop    = errors.New("the path leads through a loop of links")
)

// Resolve follows every link in an absolute path as the kernel would, also a dangling one, to a place that need not exist.
func Resolve(path string) (string, error) {
	if len(path) > maxPath {
		return "", errTooLong
	}
	if strings.ContainsRune(path, 0) {
		return "", errors.New("the path holds a NUL character")
	}
	return resolveFrom("/", path)
}

func resolveOrKeep(path string) string {
	if resolved, err := Resolve(path); err == nil {
		return resolved
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist)
}

// Locate resolves a path as a model or a person writes it, relative to dir.
func (r *Rules) Locate(name, dir string, write bool) (Path, error) {
	switch {
	case name == "~" || strings.HasPrefix(filepath.ToSlash(name), "~/"):
		name = r.places().home + name[1:]
	case !filepath.IsAbs(name):
		name = dir + "/" + name // Join would drop ".." before the links are known.
	}
	resolved, err := Resolve(name)
	if err != nil {
		return Path{}, err
	}
	path := Path{Real: resolved, Write: write, Folder: resolved}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		path.Folder = filepath.Dir(resolved)
	}
	return path, nil
}

// Mark notes which of a request's paths are the workspace's special files, under any name. Those matter
// only for a person other than the owner, or beside outside content, and instructions only if they are written.
func (r *Rules) Mark(req *Request) {
	if req.Who.Role == Owner && !req.Outside {
		return
	}
	instructions := sync.OnceValue(func() []string { return r.inWorkspace(r.site.Instructions) })
	private, own := r.private(), r.OwnFolder(req)
	mark := func(paths []Path) {
		for i, p := range paths {
			paths[i].Instructs, paths[i].Private = p.Write && isAny(p.Real, instructions()), isAny(p.Real, private) && !runner.Within(p.Real, own...)
		}
	}
	mark(req.Paths)
	for _, c := range req.Commands {
		mark(c.Paths)
	}
}

// SpecialNear names one of the workspace's special files that dir holds or lies in, or is "".
func (r *Rules) SpecialNear(dir string) string {
	names := slices.Concat(r.site.Instructions, r.site.Private)
	for i, special := range r.inWorkspace(names) {
		if runner.Within(special, dir) || runner.Within(dir, special) {
			return names[i]
		}
	}
	return ""
}

func (r *Rules) inWorkspace(names []string) (resolved []string) {
	for _, name := range names {
		path, err := resolveFrom(r.places().workspace, name)
		if err != nil {
			path = filepath.Join(r.places().workspace, name)
		}
		resolved = append(resolved, path)
	}
	return resolved
}

// isAny also sees through hard links.
func isAny(path string, places []string) bool {
	info, _ := os.Stat(path)
	return slices.ContainsFunc(places, func(place string) bool {
		other, _ := os.Stat(place)
		return withinFold(path, place) || os.SameFile(info, other)
	})
}
