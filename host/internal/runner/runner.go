// Package runner runs the agent's shell commands, once the policy has allowed them.
//
// Each command gets a keeper: the host's own binary, started again. The keeper confines the shell,
// and ends all that it started when the shell exits or the host lets go, however the host ends.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reef/reef/host/internal/clip"
)

// Options choose how a [Runner] confines commands.
type Options struct {
	// CacheDir is a lasting folder for commands' caches. It may lie inside a hidden folder.
	CacheDir string
	// Unconfined means that the owner switched the sandbox off.
	Unconfined bool
	// Container, if set, runs each command in a container.
	Container *Container
	// Proxy, if set, replaces the host's proxy variables for commands with network access.
	Proxy []string
}

// Container is the [runtime.docker] table.
type Container struct {
	Image, Network                 string
	MemoryLimitMB                  int
	CPULimit                       float64
	ReadOnlyRootfs, MountWorkspace bool
	AllowedWorkspaceRoots          []string
}

// Command is a shell script, and all that it may reach.
type Command struct {
	// Script is run by bash, or by sh where there is no bash. On Windows it is one line for cmd.exe.
	Script string
	// Dir is its working folder, inside one of Roots.
	Dir string
	// Roots are real absolute folders that it may read and write.
	Roots []string
	// ReadOnly means that Roots may only be read.
	ReadOnly bool
	// Hidden are real absolute paths that it can't read, change or create, even inside a root or a
	// toolchain. A root inside a hidden folder stays reachable.
	Hidden []string
	// Frozen are real absolute paths inside Roots that it may read but not change, replace or remove,
	// where [Result.Froze] says so. Missing ones are skipped.
	Frozen []string
	// Network lets it reach other machines and the host's loopback.
	Network bool
	// Env holds NAME=value pairs, added to the clean environment.
	Env []string
	// Timeout is its time limit. Zero means none.
	Timeout time.Duration
	// Output takes stdout and stderr, interleaved. The caller caps it.
	Output io.Writer

	// server is set if the script starts one.
	server *Server
}

// Result is how a command ended.
type Result struct {
	// ExitCode is 128 plus the signal's number if a signal ended it, as in a shell.
	ExitCode int
	TimedOut bool
	// Froze says that the kernel kept the command from changing [Command.Frozen]. It is also set beside an error.
	Froze bool
	// Note is a sentence for the model, after a failure that the sandbox probably caused.
	Note string
}

// Runner runs commands, any number at once.
type Runner struct {
	opts Options
	// probe says why this machine gives commands no namespaces, or nil if it does.
	probe        func() error
	noNamespaces atomic.Bool
	// engines are the container programs, by preference.
	engines []string
	chosen  atomic.Pointer[engine]
	// rootless remembers, for each engine, whether its daemon is.
	rootless sync.Map
}

// New does no I/O.
func New(opts Options) *Runner {
	return &Runner{opts: opts, probe: sync.OnceValue(probeNamespaces), engines: []string{"docker", "podman"}}
}

// Run runs c to its end. It fails if c couldn't start, or with the cause of ctx if that ended first.
func (r *Runner) Run(ctx context.Context, c Command) (Result, error) {
	if err := c.check(); err != nil {
		return Result{}, err
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	result, err := r.attempt(limited, c)
	// Trying first spares most machines the probe. Only its verdict, which Confinement reports, lowers the bar.
	if errors.Is(err, errNamespaces) && r.probe() != nil {
		r.noNamespaces.Store(true)
		result, err = r.attempt(limited, c)
	}
	switch {
	case !errors.Is(err, errStopped):
		return result, err
	case ctx.Err() != nil:
		return Result{ExitCode: killed, Froze: result.Froze}, context.Cause(ctx)
	}
	return Result{ExitCode: killed, TimedOut: true, Froze: result.Froze}, nil
}

func (r *Runner) attempt(ctx context.Context, c Command) (Result, error) {
	j, err := r.plan(ctx, c)
	if err != nil {
		return Result{}, err
	}
	seen := clip.NewBuffer(8 << 10)
	output := io.Writer(seen)
	if c.Output != nil {
		output = io.MultiWriter(seen, c.Output)
	}
	code, err := j.run(ctx, output)
	if code == engineFailed {
		r.chosen.Store(nil)
	}
	if err != nil || code == 0 {
		return Result{Froze: j.froze}, err
	}
	return Result{ExitCode: code, Froze: j.froze, Note: j.explain(c, code, seen.String())}, nil
}

func (r *Runner) plan(ctx context.Context, c Command) (*job, error) {
	if err := r.refusal(c); err != nil {
		return nil, err
	}
	j := newJob(c.Dir)
	if r.opts.Container != nil {
		return j, r.contain(ctx, j, c)
	}
	j.Argv = shell(c)
	j.inherit(c.Network, r.proxy())
	if c.server != nil {
		j.Serves, j.pipes = true, []*os.File{c.server.Stdin, c.server.Stdout}
	}
	if r.opts.Unconfined || !hasSandbox {
		j.Env = append(j.Env, c.Env...)
		return j, nil
	}
	cache, err := r.cacheFolder(j, nativeCache)
	j.Namespaces = runtime.GOOS == "linux" && !r.noNamespaces.Load()
	j.Offline = j.Namespaces && !c.Network
	j.finish = func() { j.confine(ctx, c, cache) }
	return j, err
}

// confine works out what the command may see, which takes as long as starting its keeper.
func (j *job) confine(ctx context.Context, c Command, cache string) {
	secrets := make(chan []string, 1)
	go func() { secrets <- systemSecrets() }() // For root it takes as long as all the rest.
	j.useCaches(cache, c)
	j.copySettings(cache)
	j.copyGitSettings(ctx, c, j.Temp)
	j.offerSystem(c)
	j.View[cache] = writable
	if c.server != nil {
		j.admit(c)
	}
	j.View.open(c, append(c.credentials(), <-secrets...))
	// Landlock alone could freeze a file only by letting nothing be added to its folder.
	if j.Namespaces || runtime.GOOS == "darwin" {
		j.freeze(c.Frozen)
	}
	j.enforce(c.Network)
	if c.server != nil && j.Grant != nil {
		j.loosen(c.server)
	}
	j.Env = append(j.Env, c.Env...)
}

// Confinement names what confines commands here, and each guarantee that this machine can't give.
func (r *Runner) Confinement(ctx context.Context) (mechanism string, gaps []string) {
	switch {
	case !hasSandbox:
		return nativeConfinement(nil)
	case r.opts.Container != nil:
		return r.containerConfinement(ctx)
	case r.opts.Unconfined:
		return "none", []string{"The sandbox is off, so a command can reach every file and host that you can. Set [security.sandbox] enabled = true."}
	}
	verdict := make(chan error, 1)
	go func() { verdict <- r.probe() }()
	select {
	case err := <-verdict:
		return nativeConfinement(err)
	case <-ctx.Done():
		return "unknown", []string{fmt.Sprintf("The sandbox wasn't checked (%v). Try again.", context.Cause(ctx))}
	}
}

func (c *Command) check() error {
	if len(c.Script) > maxScript {
		return fmt.Errorf("the command has %d bytes, over the limit of %d: write it to a file and run that", len(c.Script), maxScript)
	}
	if strings.ContainsRune(c.Script, 0) {
		return errors.New("the command holds a NUL byte: write it as an escape, such as printf '\\0'")
	}
	for i, pair := range c.Env {
		if name, _, ok := strings.Cut(pair, "="); !ok || !syntax.ValidName(name) || strings.ContainsRune(pair, 0) {
			return fmt.Errorf("environment entry %d isn't NAME=value with a name of letters, digits and underscores", i+1)
		}
	}
	for _, path := range slices.Concat(c.Roots, c.Hidden, c.Frozen) {
		if !filepath.IsAbs(path) || filepath.Clean(path) != path {
			return fmt.Errorf("%q isn't a clean absolute path", path)
		}
	}
	for _, root := range c.Roots {
		if target := resolve(root); target != "" && target != root {
			return fmt.Errorf("the root %s is now a link to %s: allow that folder instead", root, target)
		}
	}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s to run the command in", c.Dir)
	}
	c.Dir = resolve(c.Dir)
	if roots := rootsView(*c); roots.at(c.Dir) == hidden {
		return fmt.Errorf("%s is outside the folders that commands may use: see [autonomy] allowed_roots", c.Dir)
	}
	return nil
}
