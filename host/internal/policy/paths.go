package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/runner"
)

// zone is where a path lies, as the rules see it.
type zone int

const (
	inRoot zone = iota
	outside
	forbidden
	credential
	protected
)

// withinFold is for the lists that restrict, which must also hold on a disk that ignores case.
func withinFold(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return runner.Within(strings.ToLower(path), strings.ToLower(dir)) })
}

// deepest is the length of the longest of dirs that holds the path, or -1.
func deepest(path string, dirs []string, holds func(path string, dirs ...string) bool) int {
	longest := -1
	for _, dir := range dirs {
		if holds(path, dir) {
			longest = max(longest, len(dir))
		}
	}
	return longest
}

// reach places a resolved path. Between a root and a forbidden path, the deeper one wins.
// Only the workspace wins over Reef's own folders, since it usually lies in one.
func (r *Rules) reach(path string, roots []string) zone {
	at := r.places()
	root := deepest(path, roots, runner.Within)
	switch guard := deepest(path, at.protected, withinFold); {
	case guard >= 0 && (guard >= len(at.workspace) || !runner.Within(path, at.workspace)):
		return protected
	case deepest(path, at.forbidden, withinFold) > root:
		return forbidden
	case r.isCredential(path, roots):
		return credential
	case root < 0:
		return outside
	}
	return inRoot
}

// isCredential holds whatever forbidden_paths says. Only a root at or below the place opens it.
func (r *Rules) isCredential(path string, roots []string) bool {
	return deepest(path, r.places().credentials, withinFold) > deepest(path, roots, runner.Within)
}

// Holds reports whether tools may reach a resolved path.
func (r *Rules) Holds(path string, roots []string) bool { return r.reach(path, roots) == inRoot }

// MayBecomeRoot reports whether it makes sense to ask that of the folder where a chat starts.
// The home folder and those above it, Reef's own, those of credentials, and the forbidden ones inside the home are never offered.
func (r *Rules) MayBecomeRoot(folder string) bool {
	at := r.places()
	home := resolveOrKeep(at.home)
	return !runner.Within(home, folder) && r.reach(folder, nil) != protected && !r.isCredential(folder, nil) && !slices.ContainsFunc(at.forbidden, func(dir string) bool {
		return folder == dir || runner.Within(folder, dir) && dir != home && runner.Within(dir, home)
	})
}

// RootOf is the outermost root that holds a path. An inner one could be swapped for a link.
func RootOf(path string, roots []string) (root string) {
	for _, candidate := range roots {
		if runner.Within(path, candidate) && (root == "" || len(candidate) < len(root)) {
			root = candidate
		}
	}
	return root
}

// Hidden lists what a person's tools must not reach, although a root may hold it.
func (r *Rules) Hidden(who Who, roots []string) []string {
	at := r.places()
	home := resolveOrKeep(at.home)
	hidden := slices.Clone(at.protected)
	for _, dir := range at.forbidden {
		if r.reach(dir, roots) == forbidden && (RootOf(dir, roots) != "" || dir != home && runner.Within(dir, home)) {
			hidden = append(hidden, dir)
		}
	}
	// Missing ones are left out: to keep one from being created, the sandbox would have to seal its folder.
	for _, place := range at.credentials {
		if RootOf(place, roots) != "" && r.isCredential(place, roots) && exists(place) {
			hidden = appendNew(hidden, place)
		}
	}
	if who.Role != Owner {
		hidden = append(hidden, r.private()...)
	}
	return hidden
}

// Below names those of paths that lie below dir, relative to it.
func Below(dir string, paths []string) (relative []string) {
	for _, path := range paths {
		if path != dir && runner.Within(path, dir) {
			name, _ := filepath.Rel(dir, path) // Both are absolute.
			relative = append(relative, filepath.ToSlash(name))
		}
	}
	return relative
}
