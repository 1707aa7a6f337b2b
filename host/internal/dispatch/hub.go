package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/outbox"
	"github.com/reef/reef/proto/reefv1"
)

// Hub does the daemon's work: it stores it, runs it in order for each conversation, and posts the replies.
type Hub struct {
	outbox.Options
	Outbox *outbox.Outbox
	// current looks at the config file, which Config doesn't, and gives the dispatcher under it.
	current func() *Dispatcher
	// allow adds a sender to the config.
	allow func(*reefv1.ChannelSender) error

	// closing is closed when the drain begins, and alive ends when the turns are to be suspended.
	closing chan struct{}
	alive   context.Context
	suspend context.CancelCauseFunc
	working sync.WaitGroup

	// accepting is held while work is being told from a repeat. It guards lastTask.
	accepting sync.Mutex
	lastTask  int64
	// owner is where the owner last wrote in private.
	owner atomic.Pointer[chat.Origin]

	mu sync.Mutex
	lanes
	// open holds, by name, the tasks that have no outcome yet, and openBytes is their size.
	open      map[string]*task
	openBytes int
	// freed is closed and replaced when a task ends.
	freed chan struct{}
}

// NewHub returns a hub that does nothing until it is started.
func NewHub(out *outbox.Outbox, current func() *Dispatcher, allow func(*reefv1.ChannelSender) error) *Hub {
	h := &Hub{
		Options: out.Options, Outbox: out, current: current, allow: allow,
		closing: make(chan struct{}), freed: make(chan struct{}), open: map[string]*task{}, lanes: lanes{queues: map[string][]*task{}},
	}
	h.alive, h.suspend = context.WithCancelCause(context.Background())
	return h
}

func (h *Hub) draining() bool {
	select {
	case <-h.closing:
		return true
	default:
		return false
	}
}

// task is work that has been handed in.
type task struct {
	Work
	journal.Bookmark
	draft string
	size  int
	// restarts counts the daemons that have taken it up, after the one that accepted it.
	restarts int
	// command is nil unless the message is one.
	command *command
	args    []string
	// watch gets its events, if whoever handed it in wants them.
	watch func(*reefv1.Event)

	// offered, unless it is nil, is closed once the journal has taken it, or refusal says why not.
	offered chan struct{}
	refusal error

	// done is closed once outcome or err is set. An err means that it will go on after a restart.
	done    chan struct{}
	outcome Outcome
	err     error

	// The hub's mutex guards the rest.
	cancel context.CancelCauseFunc
	// heard says that its message is in the history, and stopped why it is to end.
	heard   bool
	stopped error
	// question is the approval that it waits for, if any.
	question question
}

func newTask(work Work) *task {
	t := &task{Work: work, done: make(chan struct{})}
	t.command, t.args = findCommand(work.Message.GetText())
	return t
}

// lane is what orders the work: no two of one lane run at once.
func (t *task) lane() string {
	switch {
	case t.urgent():
		return "!" + t.To.String()
	case t.Message != nil || t.Work.Conversation == ChatConversation:
		return t.To.String()
	}
	return cmp.Or(t.Work.Conversation, t.name())
}

// urgent work doesn't wait for its chat's turn to end, which it may be about.
func (t *task) urgent() bool { return t.command != nil && t.command.urgent }

// Start takes up the work and the letters that an earlier daemon left.
func (h *Hub) Start() error {
	var stored []journal.Task
	if err := h.Journal.View(func(tx *journal.Tx) (err error) {
		if h.lastTask, err = tx.LastTask(); err == nil {
			stored, err = tx.OpenTasks()
		}
		return err
	}); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, entry := range stored {
		var work Work
		if err := json.Unmarshal(entry.Work, &work); err != nil {
			h.Log.Error("A stored message is damaged, and is skipped", "entry", entry.Task, "cause", err)
			continue
		}
		t := newTask(work)
		t.Bookmark, t.draft, t.size, t.restarts = entry.Bookmark, entry.Draft, len(entry.Work), entry.Restarts+1
		h.register(t)
	}
	if len(stored) > 0 {
		h.Log.Info("Taking up unanswered messages", "count", len(stored))
	}
	h.advance()
	return h.Outbox.Resume()
}

// Do stores work and waits for its end. If its key is known, nothing is done again, and the outcome is that of the first.
// The work goes on if the context ends, or after a restart if the error is [ErrDraining] or [ErrHeld]. After any other error, it isn't done. emit may be nil.
func (h *Hub) Do(ctx context.Context, work Work, emit func(*reefv1.Event)) (Outcome, error) {
	if work.Prompt != "" {
		if err := Admit(&reefv1.SendRequest{Text: work.Prompt, Session: strings.TrimPrefix(work.Conversation, ChatConversation)}); err != nil {
			return Outcome{}, err
		}
	}
	t := newTask(work)
	if emit != nil {
		var watching sync.Mutex
		t.watch = func(event *reefv1.Event) {
			watching.Lock()
			defer watching.Unlock()
			emit(event)
		}
		defer func() {
			watching.Lock()
			defer watching.Unlock()
			emit = func(*reefv1.Event) {}
		}()
	}
	first, err := h.accept(t)
	if err != nil {
		return Outcome{}, err
	}
	_ = h.Journal.Sync() // The offer's own answer counts: an earlier commit may have taken it.
	if err := first.awaitOffer(); err != nil {
		return Outcome{}, err
	}
	select {
	case <-first.done:
		outcome := first.outcome
		outcome.Repeat = outcome.Repeat || first != t
		return outcome, first.err
	case <-ctx.Done():
		return Outcome{}, context.Cause(ctx)
	}
}

// Delivered waits until all that some finished work had to send has been sent, or given up on.
func (h *Hub) Delivered(ctx context.Context, source, key string) error {
	return h.Outbox.Await(ctx, (&Work{Source: source, Key: key}).name())
}

func (h *Hub) register(t *task) {
	h.open[t.name()] = t
	h.openBytes += t.size
	h.enqueue(t)
}

// release ends a task, as far as this process goes.
func (h *Hub) release(t *task, err error) {
	if h.open[t.name()] == t { // One that was withdrawn may have been handed in again.
		delete(h.open, t.name())
	}
	h.openBytes -= t.size
	t.err = err
	close(t.done)
	close(h.freed)
	h.freed = make(chan struct{})
}

// Reconfigured takes up what a change of the config may have freed.
func (h *Hub) Reconfigured() {
	h.Outbox.Reconfigured()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unpark()
	h.advance()
}

// Prune forgets the finished work and letters that are past their time.
func (h *Hub) Prune() error {
	return h.Journal.Update(func(tx *journal.Tx) error { return errors.Join(tx.PruneInbox(), tx.PruneFacts(), h.Outbox.Prune(tx)) })
}

// Drain starts nothing more, and lets the running turns end and their replies go out.
// When the context ends, it suspends them instead. All that isn't done stays in the journal.
func (h *Hub) Drain(ctx context.Context) {
	const lastSends = 5 * time.Second
	h.mu.Lock()
	close(h.closing)
	h.dismissWaiting()
	h.Log.Info("Stopping", "running_turns", h.running)
	h.mu.Unlock()

	defer context.AfterFunc(ctx, func() { h.suspend(gate.ErrSuspended) })()
	h.working.Wait()
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSends)
	defer cancel()
	h.Outbox.Close(sending)
}
