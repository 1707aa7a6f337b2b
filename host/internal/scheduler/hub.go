package scheduler

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

// remembered is how long the hub is asked to know a key. A run that has been open for longer can't be handed in again.
const remembered = 3 * 24 * time.Hour

// Hub does work exactly once, as [dispatch.Hub] does.
type Hub interface {
	Do(ctx context.Context, work dispatch.Work, emit func(*reefv1.Event)) (dispatch.Outcome, error)
	Delivered(ctx context.Context, source, key string) error
}

// result is an outcome, and how many tool calls were seen on the way to it.
type result struct {
	dispatch.Outcome
	toolCalls int
}

// do is Hub.Do with patience. Its error means that the work is to be handed in again, with the same key.
func (s *Scheduler) do(ctx context.Context, work dispatch.Work) (result, error) {
	const busyWait = 5 * time.Second
	work.Unattended, work.Keep = true, remembered
	var calls atomic.Int32
	for {
		outcome, err := s.Hub.Do(ctx, work, func(event *reefv1.Event) {
			if event.GetToolStarted() != nil {
				calls.Add(1)
			}
		})
		if !errors.Is(err, dispatch.ErrBusy) {
			return result{outcome, int(calls.Load())}, err
		}
		if err := pause.For(ctx, busyWait); err != nil {
			return result{}, err
		}
	}
}
