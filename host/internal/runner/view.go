package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reef/reef/proto/system"
)

// access is what a command may do to a path. Up to writable, each includes those before it.
type access uint8

const (
	hidden access = iota
	listable
	readable
	writable
	device
	// The rest are made new for a command that has namespaces.
	scratch
	processes
	terminals
)

// A view gives real paths their access. The deepest entry above a path decides, and without one it is hidden.
// Mounts, Landlock rules, Seatbelt profiles and container flags are all derived from it.
type view map[string]access

func rootsView(c Command) view {
	v := view{}
	v.open(c, nil)
	return v
}

// open adds the command's roots, hides its hidden paths and those of secrets that exist, and drops
// the entries that change nothing.
func (v view) open(c Command, secrets []string) {
	for _, root := range c.Roots {
		v[root] = writable
		if c.ReadOnly {
			v[root] = readable
		}
	}
	for _, path := range slices.Concat(c.Hidden, secrets) {
		if target := resolve(path); target != "" {
			v[target] = hidden
		}
	}
	for _, path := range c.Hidden {
		v[path] = hidden
	}
	for _, path := range v.paths() {
		if path != "/" && v[path] == v.at(filepath.Dir(path)) {
			delete(v, path)
		}
	}
}

func (v view) at(path string) access {
	for {
		parent := filepath.Dir(path)
		if a, ok := v[path]; ok || parent == path {
			return a
		}
		path = parent
	}
}

// paths lists folders before what is in them.
func (v view) paths() []string { return slices.Sorted(maps.Keys(v)) }

func (v view) with(accesses ...access) []string {
	return slices.DeleteFunc(v.paths(), func(path string) bool { return !slices.Contains(accesses, v[path]) })
}

// pin gives an entry to each writable folder above a narrower one. A command can't rename a folder that
// has an entry, which would carry a hidden file to a name that the next command may read.
func (v view) pin() {
	for _, path := range v.with(hidden, readable) {
		for _, folder := range ancestors(path) {
			if v.at(folder) == writable {
				v[folder] = writable
			}
		}
	}
}

// sealMissing is for mounts, which can cover only what exists. A missing hidden path is kept from
// being created by letting nothing be added to the folder where it would appear.
func (v view) sealMissing() {
	var missing []string
	for _, path := range v.with(hidden) {
		if resolve(path) == path {
			continue
		}
		missing = append(missing, path)
		for _, folder := range slices.Backward(ancestors(path)) {
			if isFolder(folder) {
				if v.at(folder) == writable {
					v.split(folder, readable)
				}
				break
			}
		}
	}
	for _, path := range missing {
		delete(v, path)
	}
}

// carve is for Landlock, whose rules only add up: no folder keeps more access than a path inside it has.
func (v view) carve() {
	for _, path := range v.with(hidden, readable) {
		most := max(v[path], listable)
		for _, folder := range ancestors(path) {
			if v.at(folder) > most {
				v.split(folder, most)
			}
		}
	}
}

// split hands a folder's access down to what is in it now, and leaves the folder itself less.
func (v view) split(folder string, less access) {
	inherited := v.at(folder)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		// An entry for a link would open its target.
		if _, own := v[path]; !own && entry.Type()&os.ModeSymlink == 0 {
			v[path] = inherited
		}
	}
	v[folder] = less
}

// ancestors lists the folders above path, from the top.
func ancestors(path string) []string {
	parent := filepath.Dir(path)
	if parent == path {
		return nil
	}
	return append(ancestors(parent), parent)
}

// Within reports whether path is, or lies in, one of folders. It compares whole components: /a/ws-old is not within /a/ws.
func Within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return system.Within(path, folder) })
}

// resolve returns the real path of an absolute one, or "" if there is none.
func resolve(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return ""
	}
	return target
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
