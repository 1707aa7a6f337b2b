package dispatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/outbox"
)

// Past these, no more work is taken until some has been done. A channel's service keeps the messages meanwhile.
const maxOpenTasks, maxOpenBytes = 10_000, 256 << 20

// remembered is how long a chat message is known for a repeat. No service retries, and no channel catches up, for more than a week.
const remembered = 30 * 24 * time.Hour

// accept takes a task on, and gives the first that had its name: itself, unless it is a repeat. Sync the journal before
// confirming that to anyone. The task starts meanwhile, since all that it commits, before a side effect or a reply, comes after.
func (h *Hub) accept(t *task) (first *task, err error) {
	if err := h.Journal.Halted(); err != nil {
		return nil, err
	}
	h.accepting.Lock()
	defer h.accepting.Unlock()
	h.mu.Lock()
	first, waiting, full := h.open[t.name()], len(h.queues[t.lane()]), h.full()
	h.mu.Unlock()
	if first != nil {
		return first, nil
	}
	var (
		outcome []byte
		unsent  uint32
	)
	if err := h.Journal.View(func(tx *journal.Tx) (err error) {
		if outcome, err = tx.Outcome(t.Source, t.Key); err == nil && t.Message != nil {
			unsent, err = tx.CountWaiting(t.To.String(), t.To.String())
		}
		return err
	}); err != nil {
		return nil, err
	}
	limit := h.Config().ChannelsConfig.MaxWaiting
	switch waiting += int(unsent); {
	case outcome != nil:
		first = newTask(t.Work)
		_ = json.Unmarshal(outcome, &first.outcome) // With a damaged one, it is a repeat all the same.
		close(first.done)
		return first, nil
	case t.Message == nil && (full || waiting >= limit):
		return nil, ErrBusy
	case waiting >= limit && (!t.urgent() || waiting >= 2*limit): // A flood mustn't shut out /stop.
		return t, h.turnAway(t, limit)
	}
	return t, h.begin(t)
}

func (h *Hub) full() bool { return len(h.open) >= maxOpenTasks || h.openBytes >= maxOpenBytes }

func (h *Hub) begin(t *task) error {
	encoded, err := json.Marshal(t.Work)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.draining() {
		return ErrDraining
	}
	h.lastTask++
	t.Task, t.size = h.lastTask, len(encoded)
	store := func(tx *journal.Tx) error { return tx.Accept(t.Task, t.Source, t.Key, encoded) }
	if t.Message != nil { // Its sender is told of no failure, and its service may not bring it again.
		h.Journal.Pledge(store)
	} else {
		t.offered = make(chan struct{})
		h.Journal.Offer(store, func(err error) { h.settleOffer(t, err) })
	}
	h.register(t)
	h.advance()
	return nil
}

// settleOffer withdraws a task that the journal didn't take. Whoever handed it in is told that it failed, so none of it may be done.
func (h *Hub) settleOffer(t *task, refusal error) {
	defer close(t.offered)
	if t.refusal = refusal; refusal == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.open, t.name())
	if t.stopped = ErrStopped; t.cancel != nil {
		t.cancel(agent.ErrWithdrawn)
	}
}

// awaitOffer fails if the task has been withdrawn.
func (t *task) awaitOffer() error {
	if t.offered != nil {
		<-t.offered
	}
	return t.refusal
}

// turnAway closes a message that is part of a flood. Its chat is told, at most once a minute.
func (h *Hub) turnAway(t *task, limit int) error {
	notice := outbox.Letter{
		Key: fmt.Sprintf("flood\n%s\n%d", t.To, time.Now().Unix()/60), To: t.To,
		Text: fmt.Sprintf("%d messages were waiting here, so I didn't take your latest ones. Send them again once I have caught up.", limit),
	}
	h.lastTask++
	defer h.Outbox.Wake(notice)
	return h.Journal.Store(func(tx *journal.Tx) error {
		return errors.Join(tx.Accept(h.lastTask, t.Source, t.Key, nil), tx.Finish(h.lastTask, []byte("{}"), remembered), outbox.Store(tx, notice))
	})
}
