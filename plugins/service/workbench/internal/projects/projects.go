// Package projects keeps managed workspaces: each is cloned, stopped when idle, and reclaimed once its work is safe elsewhere.
package projects

import (
	"context"
	"net/http"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/environments"
	"github.com/reef/reef/plugins/service/workbench/internal/hostplace"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
	"github.com/reef/reef/plugins/service/workbench/internal/vault"
)

// Projects is the [bench.Places] and the [bench.Projects] while the feature is on.
type Projects struct {
	*bench.Bench
	Environments *environments.Environments
	targets      *targets.Targets
	vault        *vault.Vault
	installer    func(context.Context) (id int64, err error)
	// home is the server's own, which holds the projects on the host.
	home string
	// lives has a *live for each id.
	lives sync.Map

	// mu guards the start of any work, and the count of running projects.
	mu      sync.Mutex
	working sync.WaitGroup
	// beforeStep lets a test crash.
	beforeStep func(name string)
}

// live is what a server knows of a project beyond its record.
type live struct {
	// turn is for the box. Any work has it while it uses that.
	turn sync.Mutex
	box  container.Box
	work atomic.Pointer[work]
	// open says that programs may start.
	open atomic.Bool
}

// work is the one thing that is being done to a project.
type work struct {
	progress atomic.Pointer[string]
	done     chan struct{}
	err      error
}

// New starts nothing.
func New(b *bench.Bench, all *targets.Targets, homes *environments.Environments, secrets *vault.Vault, home string, installer func(context.Context) (int64, error)) *Projects {
	return &Projects{Bench: b, Environments: homes, targets: all, vault: secrets, home: home, installer: installer, beforeStep: func(string) {}}
}

func (ps *Projects) liveOf(id string) *live {
	stored, _ := ps.lives.LoadOrStore(id, new(live))
	return stored.(*live)
}

func (l *live) progress() string {
	if w := l.work.Load(); w != nil {
		return *w.progress.Load()
	}
	return ""
}

func (l *live) report(progress string) {
	if w := l.work.Load(); w != nil {
		w.progress.Store(&progress)
	}
}

func conflict(code, format string, args ...any) *bench.Refusal {
	return bench.Refuse(http.StatusConflict, code, format, args...)
}

// begin does something to a project, unless something else is being done. First admit may refuse, while no other work can begin.
// The work goes on if the caller leaves.
func (ps *Projects) begin(id string, admit, do func(Project) error) (*work, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	l := ps.liveOf(id)
	if ps.Life.Err() != nil {
		return nil, bench.ErrShuttingDown
	} else if progress := l.progress(); progress != "" {
		return nil, conflict("invalid_state", "the project is busy: %s", progress)
	}
	p, err := ps.get(ps.Life, id)
	if err == nil && admit != nil {
		err = admit(p)
	}
	if err != nil {
		return nil, err
	}
	w := &work{done: make(chan struct{})}
	w.progress.Store(new("Getting ready"))
	l.work.Store(w)
	ps.working.Go(func() {
		defer close(w.done)
		defer l.work.Store(nil)
		w.err = do(p)
	})
	return w, nil
}

func (w *work) wait(ctx context.Context) error {
	select {
	case <-w.done:
		return w.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Place opens a project that is stopped or reclaimed, and waits until it is built.
func (ps *Projects) Place(ctx context.Context, user bench.User, id string) (bench.Place, error) {
	if id == "" {
		return ps.Environments.Place(ctx, user)
	}
	if err := ps.Owned(ctx, user.ID, id); err != nil {
		return nil, err
	}
	l := ps.liveOf(id)
	if !l.open.Load() {
		if err := ps.openOnDemand(ctx, id); err != nil {
			return nil, err
		}
	}
	p, err := ps.get(ctx, id)
	if err != nil {
		return nil, err
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	if !l.open.Load() {
		return nil, errClosed
	}
	place, err := ps.start(p)
	if err != nil {
		return nil, err
	}
	return guarded{place, l}, nil
}

var errClosed = conflict("invalid_state", "the project is being stopped")

// openOnDemand waits for no work but a build: the rest ends sessions, and so may be waiting for the caller.
func (ps *Projects) openOnDemand(ctx context.Context, id string) error {
	w, err := ps.begin(id, func(p Project) error {
		if p.State == Blocked {
			return conflict("blocked", "the project has work that couldn't be saved; see to that on the page of projects")
		}
		return ps.admit(p)
	}, ps.build)
	if err != nil { // Another request may have begun the same.
		l := ps.liveOf(id)
		w = l.work.Load()
		if p, _ := ps.get(ctx, id); l.open.Load() {
			return nil
		} else if w == nil || p.State != Building {
			return err
		}
	}
	return w.wait(ctx)
}

// start is for whoever has the project's turn.
func (ps *Projects) start(p Project) (bench.Place, error) {
	l := ps.liveOf(p.ID)
	if p.Target == "" {
		l.box.Hold()()
		return hostplace.New(p.root, ps.home), nil
	}
	engine, err := ps.targets.Engine(ps.Life, p.Target)
	if err != nil {
		return nil, err
	}
	home, err := ps.Environments.Home(ps.Life, p.owner)
	if err != nil {
		return nil, err
	}
	return l.box.Start(ps.Life, ps.Log, engine, container.Spec{Name: containerName(p), Owner: p.owner.ID, Home: home, Base: container.Mount{Host: p.root, Path: p.base()}})
}

func containerName(p Project) string { return "reef-project-" + p.ID }

// guarded is a project's place, in which nothing starts once the project is being stopped.
type guarded struct {
	bench.Place
	live *live
}

func (g guarded) Hold() func() { return g.live.box.Hold() }

func (g guarded) Command(ctx context.Context, program bench.Program) (*exec.Cmd, error) {
	if !g.live.open.Load() {
		return nil, errClosed
	}
	return g.Place.Command(ctx, program)
}
