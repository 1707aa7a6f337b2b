package runner

import (
	"path/filepath"
	"runtime"
	"strings"
)

// scratchFolders start empty for each command that has namespaces.
const scratchFolders = "/tmp /var/tmp /dev/shm"

// Confines reports whether the kernel keeps commands from reading and changing files outside their reach.
func (r *Runner) Confines() bool {
	return hasSandbox && (r.opts.Container != nil || !r.opts.Unconfined && (confinesAlone() || r.hasNamespaces()))
}

// hasNamespaces starts a process, the first time.
func (r *Runner) hasNamespaces() bool {
	return runtime.GOOS == "linux" && !r.opts.Unconfined && !r.noNamespaces.Load() && r.probe() == nil
}

// IsScratch reports whether a real path outside the roots lies in a folder that is made new for each command.
func (r *Runner) IsScratch(path string) bool {
	if r.opts.Container != nil {
		return Within(path, "/tmp")
	}
	return Within(path, strings.Fields(scratchFolders)...) && r.hasNamespaces()
}

// Lent returns a test of whether a real path is part of the programs, toolchains and package caches that
// confined commands may read. The system's settings, which programs read too, aren't among them.
func (r *Runner) Lent(roots, hide []string) func(path string) bool {
	j, c := newJob("/"), Command{Roots: roots, Hidden: hide}
	if r.opts.Container != nil {
		j.offer(strings.Fields(programFolders), c) // They are the image's.
	} else {
		j.offer(toolchains(c), c)
		if cache := resolve(filepath.Join(r.opts.CacheDir, nativeCache)); cache != "" {
			j.View[cache] = readable
		}
	}
	j.View.open(Command{Hidden: hide}, Credentials())
	return func(path string) bool { return j.View.at(path) == readable }
}
