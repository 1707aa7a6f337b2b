package source

import (
	"path/filepath"
	"slices"
	"strings"
)

// Rehome finds a folder that a config names, also in a home that was copied from another machine or a container.
// Own is what the product calls its home, such as ".copaw".
func Rehome(path, home, own string) string {
	written := Expand(path, home)
	if Holds(home, written) && !strings.Contains(path, `:\`) { // Windows' paths look relative elsewhere.
		return written
	}
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	at := slices.Index(parts, own)
	if at < 0 && Exists(written) {
		return written
	}
	for i := range parts {
		if moved := filepath.Join(home, filepath.Join(parts[i:]...)); (at < 0 || i == at+1) && Exists(moved) {
			return moved
		}
	}
	return written
}

// Workspaces finds the agents' folders, the main one's first. Its fields are as for [Rehome].
type Workspaces struct {
	Home, Own string
	found     []string
}

// Find never takes another agent's folder for one that has moved.
func (w *Workspaces) Find(path string) string {
	dir := Rehome(path, w.Home, w.Own)
	if slices.ContainsFunc(w.found, func(other string) bool { return Holds(dir, other) }) {
		dir = Expand(path, w.Home)
	}
	w.found = append(w.found, dir)
	return dir
}
