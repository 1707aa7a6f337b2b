package dispatch

import (
	"context"
	"sync"

	"github.com/reef/reef/proto/reefv1"
)

// Broadcasts holds the turns that this process is running, by conversation, so that any client can follow or stop one.
type Broadcasts struct {
	running sync.Map
	// enlisted maps the *context.CancelCauseFunc of each message that isn't stored to its conversation.
	enlisted sync.Map
}

// broadcast keeps all of a turn's events, since a follower may come at any time, and the turn must not wait for one.
type broadcast struct {
	stop context.CancelCauseFunc

	mu     sync.Mutex
	events []*reefv1.Event
	// changed exists while a follower waits.
	changed chan struct{}
	ended   bool
	done    *reefv1.Done
	err     error
}

// begin needs the conversation's lock, which is to be held until end has been called.
func (b *Broadcasts) begin(conversation string, began *reefv1.Began, stop context.CancelCauseFunc) (add func(*reefv1.Event), end func(*reefv1.Done, error)) {
	turn := &broadcast{stop: stop, events: []*reefv1.Event{{Event: &reefv1.Event_Began{Began: began}}}}
	b.running.Store(conversation, turn)
	add = func(event *reefv1.Event) {
		if event.GetFile() == nil { // A file is for the chat that asked.
			turn.change(func() { turn.events = append(turn.events, event) })
		}
	}
	return add, func(done *reefv1.Done, err error) {
		b.running.Delete(conversation)
		turn.change(func() { turn.ended, turn.done, turn.err = true, done, err })
	}
}

func (t *broadcast) change(apply func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	apply()
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

// since gives the events after the first n. If there may be more, changed is closed when there are.
func (t *broadcast) since(n int) (events []*reefv1.Event, changed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil && !t.ended {
		t.changed = make(chan struct{})
	}
	return t.events[n:], t.changed
}

// Running reports whether a conversation has a turn to follow.
func (b *Broadcasts) Running(conversation string) bool {
	_, running := b.running.Load(conversation)
	return running
}

// Follow passes on a running turn's events from its start, and gives its outcome. That is nil, nil if none is running.
func (b *Broadcasts) Follow(ctx context.Context, conversation string, emit func(*reefv1.Event)) (*reefv1.Done, error) {
	found, running := b.running.Load(conversation)
	if !running {
		return nil, nil
	}
	for turn, seen := found.(*broadcast), 0; ; {
		events, changed := turn.since(seen)
		for _, event := range events {
			emit(event)
		}
		if seen += len(events); changed == nil {
			return turn.done, turn.err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Enlist lets Stop end a message that may yet have to wait for its turn.
func (b *Broadcasts) Enlist(ctx context.Context, conversation string) (_ context.Context, leave func()) {
	ctx, stop := context.WithCancelCause(ctx)
	if conversation != "" {
		b.enlisted.Store(&stop, conversation)
	}
	return ctx, func() {
		b.enlisted.Delete(&stop)
		stop(nil)
	}
}

// Stop ends a conversation's enlisted messages and its running turn.
func (b *Broadcasts) Stop(conversation string) {
	for stop, in := range b.enlisted.Range {
		if in == conversation {
			(*stop.(*context.CancelCauseFunc))(ErrStopped)
		}
	}
	if turn, running := b.running.Load(conversation); running {
		turn.(*broadcast).stop(ErrStopped)
	}
}
