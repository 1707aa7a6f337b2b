package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// NotFound is the exit code of a server whose program doesn't exist.
const NotFound = 127

// ServerWork is the folder of a server's home in which it starts.
const ServerWork = "work"

// Server is a program that is spoken to through its stdin and stdout, and all that it may reach.
type Server struct {
	Argv []string
	// Home is a lasting folder of its own, for its work and its caches. It may lie inside a hidden folder.
	Home string
	// Write and Read are absolute paths that exist.
	Write, Read []string
	// Shared are the real folders that others change, where no link is to be trusted.
	Shared []string
	// These four are as in [Command].
	Hidden, Frozen, Env []string
	Network             bool
	// Sockets are the Unix sockets that it may connect to. Missing ones are skipped.
	Sockets []string
	// Standalone gives it a HOME inside Home, and joins its stderr to its stdout.
	Standalone bool
	// ControlsApps gives it the session's D-Bus, and Display the user's screen. Browser gives it Unix sockets, a loopback,
	// and what it needs to make a sandbox of its own. Like Sockets, each leaves it unconfined on macOS.
	ControlsApps, Display, Browser bool

	Stdin, Stdout *os.File
	Stderr        io.Writer
}

// Serve runs s until it exits or ctx ends. It is confined like a command, but never in a container, whose image would lack it.
func (r *Runner) Serve(ctx context.Context, s Server) (Result, error) {
	words := []string{"exec"}
	for _, word := range s.Argv {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		if err != nil {
			return Result{}, fmt.Errorf("its command can't be run: %w", err)
		}
		words = append(words, quoted)
	}
	s.joinDesktop()
	s.Network = s.Network || s.Browser && !r.hasNamespaces()
	s.Shared = slices.Concat(s.Shared, resolveAll(s.Write))
	for _, path := range slices.Concat(s.Write, s.Read, s.Sockets) {
		if linksThrough(path, s.Shared, maxLinks) {
			return Result{}, fmt.Errorf("the way to %s has a link that tools can change; name the real folder", path)
		}
	}
	work := filepath.Join(s.Home, ServerWork)
	if err := os.MkdirAll(work, 0o700); err != nil {
		return Result{}, err
	}
	if s.Standalone {
		words, s.Env = append(words, "2>&1"), append([]string{"HOME=" + work}, s.Env...)
	}
	// On macOS such a program reaches its daemon through an app, in ways that Seatbelt can't be told of.
	own := New(Options{CacheDir: s.Home, Proxy: r.opts.Proxy, Unconfined: r.opts.Unconfined || (len(s.Sockets) > 0 || s.ControlsApps || s.Display || s.Browser) && runtime.GOOS == "darwin"})
	own.probe = r.probe
	own.noNamespaces.Store(r.noNamespaces.Load())
	return own.Run(ctx, Command{
		Script: strings.Join(words, " "), Dir: work, Roots: resolveAll(append([]string{work}, s.Write...)),
		Hidden: s.Hidden, Frozen: s.Frozen, Network: s.Network, Env: s.Env, Output: s.Stderr, server: &s,
	})
}

// admit lets a server read its own program and what it was granted, and know its folders by the names that it was given.
func (j *job) admit(c Command) {
	s := c.server
	if program, err := exec.LookPath(s.Argv[0]); err == nil {
		j.offer(slices.DeleteFunc(programFiles(program), func(path string) bool {
			return Within(path, c.Roots...) || linksThrough(path, s.Shared, maxLinks)
		}), c)
		if s.Standalone && Within(program, c.Hidden...) && resolve(program) == program {
			j.View[program] = readable // A plugin may start its own program, whose folder stays hidden.
		}
	}
	for _, path := range resolveAll(s.Read) {
		j.View[path] = readable
	}
	for _, path := range resolveAll(s.Sockets) {
		if info, err := os.Stat(path); err == nil && info.Mode().Type() == os.ModeSocket {
			j.View[path] = writable
		}
	}
	for _, path := range slices.Concat(s.Write, s.Read, s.Sockets) {
		if target := resolve(path); target != path && target != "" {
			j.Links[path] = target
		}
	}
}

// loosen follows enforce, for a server that needs more of the kernel than a command does.
func (j *job) loosen(s *Server) {
	if len(s.Sockets) > 0 || s.Browser {
		j.Grant.NoUnixSockets = false // Older kernels can only allow all sockets in the view, or none.
	}
	// X11's clients try its abstract socket first, and go on to its file only if that isn't there, as in a network namespace.
	j.Grant.AbstractSockets = s.Display && !j.Offline
	// A nested sandbox maps its user through /proc, where root could also change the kernel's settings.
	if s.Browser && j.Namespaces && os.Geteuid() != 0 {
		j.Nests, j.Grant.Write = true, append(j.Grant.Write, "/proc")
	}
}

// programFiles are a program, and the node_modules or the virtualenv that it is installed in.
func programFiles(program string) []string {
	paths := []string{program}
	if prefix, _, found := strings.Cut(resolve(program), "/node_modules/"); found {
		paths = append(paths, prefix+"/node_modules")
	}
	if folder := filepath.Dir(program); resolve(filepath.Join(folder, "../pyvenv.cfg")) != "" {
		paths = append(paths, installation(folder)...)
	}
	return paths
}

// explain guesses whether the sandbox was the cause of a server's end, and names the key that would help.
func (s *Server) explain(code int, output string) string {
	switch {
	case s.Standalone: // Its output wasn't seen here.
		return ""
	case code == NotFound:
		return "Check its `command`, which must be on PATH or a full path, and add the folder that it is installed in to its `read` list."
	case !s.Network && mentions(output, networkSigns):
		return "It has no network; set `network = true` for it, at least until it has downloaded itself."
	case mentions(output, deniedSigns+"|"+missingSigns+"|cannot find module|no module named|accessible|does not exist"):
		return "It can use only the folders in its `read` and `write` lists; add those that it needs."
	}
	return ""
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if target := resolve(path); target != "" {
			resolved = append(resolved, target)
		}
	}
	return resolved
}
