// Package terminal runs sessions on pseudo-terminals, which go on whether or not a page is watching.
package terminal

import (
	"context"
	"sync"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Terminals is the [bench.Engine] of its kind.
type Terminals struct {
	*bench.Bench
	// debug puts all output in the log.
	debug bool

	mu      sync.Mutex
	running map[string]*terminal
	// turns keeps a session's history from being open twice.
	turns bench.Turns
}

// New has none running.
func New(b *bench.Bench, debug bool) *Terminals {
	return &Terminals{Bench: b, debug: debug, running: map[string]*terminal{}}
}

// Routes are those of a terminal's page.
func (e *Terminals) Routes() []bench.Route {
	const at = "/api/sessions/{session}/terminal"
	return []bench.Route{
		{Pattern: "GET " + at, Handle: ofTerminal(e.serveSocket)},
		{Pattern: "GET " + at + "/history", Handle: ofTerminal(e.serveHistory)},
		{Pattern: "GET " + at + "/export", Handle: ofTerminal(e.serveExport)},
		{Pattern: "POST " + at + "/image", MaxBody: 2 * maxImage, Handle: ofTerminal(e.saveImage)},
	}
}

func ofTerminal(handle func(*bench.Call) error) func(*bench.Call) error {
	return func(c *bench.Call) error {
		if c.Session.Kind != bench.Terminal {
			return bench.ErrNotFound
		}
		return handle(c)
	}
}

func (e *Terminals) find(id string) *terminal {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.running[id]
}

// Start gives a session a process, unless it has one. Its history goes on where it left off.
func (e *Terminals) Start(ctx context.Context, user bench.User, session bench.Session) error {
	defer e.turns.Take(session.ID)()
	if e.find(session.ID) != nil {
		return nil
	}
	place, err := e.Places.Place(ctx, user, session.Project)
	if err != nil {
		return err
	}
	launch, err := e.Runtimes.Launch(ctx, user, place, session)
	if err != nil {
		return err
	}
	past, err := e.openHistory(session)
	if err != nil {
		return err
	}
	started, err := startProcess(e.Life, place, launch.Program)
	if err != nil {
		_ = past.close() // Nothing was added.
		return err
	}
	t := newTerminal(started, past, e.Log.With("session", session.ID), func() { e.Sessions.Changed(session) })
	e.mu.Lock()
	defer e.mu.Unlock()
	e.running[session.ID] = t
	go e.keep(session, t, place.Hold())
	return nil
}

func (e *Terminals) keep(session bench.Session, t *terminal, release func()) {
	defer close(t.done)
	defer e.Sessions.Changed(session)
	defer release()
	outcome := t.run(e.debug)
	defer e.turns.Take(session.ID)()
	t.finish(outcome)
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.running, session.ID)
}

// State is Waiting from a bell or a notification until the next key.
func (e *Terminals) State(id string) bench.State {
	switch t := e.find(id); {
	case t == nil:
		return bench.Ended
	case t.waiting.Load():
		return bench.Waiting
	default:
		return bench.Idle
	}
}

// End stops a session's processes, and returns once its history is closed.
func (e *Terminals) End(id string) {
	if t := e.find(id); t != nil {
		t.process.stop()
		<-t.done
	}
}

// openHistory is for whoever has the session's turn.
func (e *Terminals) openHistory(session bench.Session) (*history, error) {
	return openHistory(func() (bench.Folder, error) { return e.Sessions.Archive(session, bench.Records) })
}

// withHistory lends a session's history, and the rows on its screen if it runs.
func (e *Terminals) withHistory(session bench.Session, use func(past *history, shown []byte) error) error {
	defer e.turns.Take(session.ID)()
	if t := e.find(session.ID); t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		return use(t.history, t.screen.Rows())
	}
	past, err := e.openHistory(session)
	if err != nil {
		return err
	}
	defer past.close() // It is only read.
	return use(past, nil)
}
