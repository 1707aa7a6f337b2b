// Package chat holds chats with runtimes that speak ACP. A turn is the server's, and pages only watch it.
package chat

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// maxRunning is how many of an account's chats may have a process.
const maxRunning = 50

// Chats is the [bench.Engine] of chats, and a [bench.Chats].
type Chats struct {
	*bench.Bench
	patience patience
	// maxWritten is what one turn may add to a log.
	maxWritten int
	listener   func(bench.Session, bench.News)

	mu sync.Mutex
	// open are those that have a process, a page or a request.
	open map[string]*chat
}

// patience is how long a runtime may take to start, be silent before that is pointed out, and take to stop a turn.
type patience struct{ start, silence, stop time.Duration }

// New has no chat running.
func New(b *bench.Bench) *Chats {
	return &Chats{
		Bench: b, open: map[string]*chat{}, listener: func(bench.Session, bench.News) {},
		patience: patience{start: 2 * time.Minute, silence: 5 * time.Minute, stop: 10 * time.Second}, maxWritten: 64 << 20,
	}
}

// Listen names who hears of what Say queues.
func (cs *Chats) Listen(listener func(bench.Session, bench.News)) { cs.listener = listener }

// hold gives a session's chat, which stays in memory until it is released.
func (cs *Chats) hold(ctx context.Context, session bench.Session) (*chat, error) {
	if session.Kind != bench.Chat {
		return nil, bench.ErrNotFound
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.open[session.ID]
	if c == nil {
		c = &chat{chats: cs, session: session, name: cs.Runtimes.Name(session.Runtime), changed: make(chan struct{})}
		if err := c.load(ctx); err != nil {
			return nil, err
		}
		cs.open[session.ID] = c
	}
	c.holders++
	return c, nil
}

func (c *chat) release() {
	c.chats.mu.Lock()
	defer c.chats.mu.Unlock()
	if c.holders--; c.holders == 0 {
		delete(c.chats.open, c.session.ID)
	}
}

// peek calls look under the lock of a chat that has a process.
func (cs *Chats) peek(id string, look func(*agent)) {
	cs.mu.Lock()
	c := cs.open[id]
	cs.mu.Unlock()
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.agent != nil {
		look(c.agent)
	}
}

func (cs *Chats) running(owner int64) (count int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.open {
		if c.session.Owner == owner && c.alive.Load() {
			count++
		}
	}
	return count
}

// Start returns once the process runs. How its start goes from there is told in the chat.
func (cs *Chats) Start(ctx context.Context, user bench.User, session bench.Session) error {
	if cs.State(session.ID) != bench.Ended {
		return nil
	}
	if cs.running(user.ID) >= maxRunning {
		return bench.Refuse(http.StatusConflict, "run_limit", "you have %d chats running, which is the most; end one, and resume it when you need it", maxRunning)
	}
	place, err := cs.Places.Place(ctx, user, session.Project)
	if err != nil {
		return err
	}
	launch, err := cs.Runtimes.Launch(ctx, user, place, session)
	if err != nil {
		return err
	}
	c, err := cs.hold(ctx, session)
	if err != nil {
		return err
	}
	if err = c.start(place, launch); err != nil {
		c.release()
	}
	return err
}

// State is a chat's.
func (cs *Chats) State(id string) bench.State {
	state := bench.Ended
	cs.peek(id, func(a *agent) { state = a.state() })
	return state
}

// End stops a chat's process. What waits in its queue stays there.
func (cs *Chats) End(id string) {
	var ending *agent
	cs.peek(id, func(a *agent) { ending = a })
	if ending != nil {
		ending.kill(context.Canceled)
		<-ending.gone
	}
}

// Say queues a message.
func (cs *Chats) Say(ctx context.Context, session bench.Session, text string) error {
	c, err := cs.hold(ctx, session)
	if err != nil {
		return err
	}
	defer c.release()
	return c.enqueue(message{Text: text, Watched: true})
}

// Unsay drops what Say has queued.
func (cs *Chats) Unsay(ctx context.Context, session bench.Session) error {
	c, err := cs.hold(ctx, session)
	if err != nil {
		return err
	}
	defer c.release()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.dropWatched()
}
