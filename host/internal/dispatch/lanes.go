package dispatch

import (
	"context"
	"errors"
	"slices"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/gate"
)

// These end a turn that then gets no reply.
var (
	ErrStopped     = errors.New("it was stopped")
	errInterrupted = errors.New("a newer message replaced it")
)

// errChannelOff puts a task back, since its channel has just been switched off.
var errChannelOff = errors.New("the channel is disabled")

// lanes orders the open tasks. The hub's mutex guards it, and is held in each method here but work and runningIn.
type lanes struct {
	// queues holds each lane's tasks, oldest first. Only the first may be running.
	queues map[string][]*task
	// ready holds what starts each turn that waits for room. The parked lanes wait for their channel to be switched on again.
	ready   []func()
	parked  []string
	running int
}

func (h *Hub) enqueue(t *task) {
	lane := t.lane()
	if channel := h.Config().Channels()[t.From.Channel]; t.Message != nil && channel.On() && channel.InterruptOnNewMessage && !t.urgent() {
		h.stop(lane, errInterrupted, func(older *task) bool {
			return older.Message != nil && older.From.Sender == t.From.Sender && older.command == nil
		})
	}
	h.queues[lane] = append(h.queues[lane], t)
	if len(h.queues[lane]) == 1 {
		h.offer(lane)
	}
}

// offer lines a lane up behind those that have waited longer, so that a busy chat can't starve the others.
func (h *Hub) offer(lane string) {
	if t := h.queues[lane][0]; t.urgent() {
		h.start(t)
	} else {
		h.ready = append(h.ready, func() { h.start(t) })
	}
}

// advance starts as many tasks as there is room for.
func (h *Hub) advance() {
	for len(h.ready) > 0 && h.running < h.Config().ChannelsConfig.MaxConcurrent {
		start := h.ready[0]
		h.ready = h.ready[1:]
		start()
	}
}

func (h *Hub) start(t *task) {
	if t.Message != nil && !h.Config().Channels()[t.From.Channel].On() {
		h.parked = append(h.parked, t.lane())
		return
	}
	var ctx context.Context
	ctx, t.cancel = context.WithCancelCause(h.alive)
	h.running++
	h.working.Go(func() { h.work(ctx, t) })
}

func (h *Hub) work(ctx context.Context, t *task) {
	err := h.perform(ctx, t)

	h.mu.Lock()
	defer h.mu.Unlock()
	t.cancel(nil)
	h.running--
	lane := t.lane()
	if errors.Is(err, errChannelOff) && !h.draining() {
		t.cancel = nil
	} else {
		h.release(t, err)
		h.queues[lane] = slices.Delete(h.queues[lane], 0, 1)
	}
	if len(h.queues[lane]) == 0 {
		delete(h.queues, lane)
	} else {
		h.offer(lane)
	}
	h.advance()
}

func (h *Hub) unpark() {
	parked := h.parked
	h.parked = nil
	for _, lane := range parked {
		h.offer(lane)
	}
}

// dismissWaiting leaves to the next daemon the tasks that haven't started, and those whose questions no chat can answer now.
func (h *Hub) dismissWaiting() {
	h.ready, h.parked = nil, nil
	for lane, queue := range h.queues {
		h.queues[lane] = slices.DeleteFunc(queue, func(t *task) bool {
			if t.cancel == nil {
				h.release(t, ErrDraining)
			} else if t.question.id != "" {
				t.cancel(gate.ErrSuspended)
			}
			return t.cancel == nil
		})
	}
}

// stop ends those of a lane's tasks that match, and gives their ids. One that is interrupted first joins the history.
func (h *Hub) stop(lane string, cause error, matches func(*task) bool) (stopped []int64) {
	for _, t := range h.queues[lane] {
		if t.stopped != nil || !matches(t) {
			continue
		}
		stopped, t.stopped = append(stopped, t.Task), cause
		if t.heard || t.cancel != nil && errors.Is(cause, ErrStopped) {
			t.cancel(cause)
		}
	}
	return stopped
}

// runningIn gives how many tasks a chat has, and the question that the first waits for.
func (h *Hub) runningIn(place chat.Place) (open int, asked question) {
	h.mu.Lock()
	defer h.mu.Unlock()
	queue := h.queues[place.String()]
	if len(queue) == 0 {
		return 0, question{}
	}
	return len(queue), queue[0].question
}
