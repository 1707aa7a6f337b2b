package gate

import (
	"context"
	"time"

	"github.com/reef/reef/proto/pause"
)

// startWaiting notes that a question is open, until the function is called. The caller holds c.asking.
func (c *Caller) startWaiting() (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingSince = time.Now()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.waited, c.waitingSince = c.waited+time.Since(c.waitingSince), time.Time{}
	}
}

// workClock is the time, less all that the turn has spent waiting for answers.
func (c *Caller) workClock() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waitingSince.IsZero() {
		return time.Now().Add(-c.waited)
	}
	return c.waitingSince.Add(-c.waited)
}

// WithTimeout is [context.WithTimeoutCause] on a clock that stands still while the turn has a question open.
func (c *Caller) WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func(deadline time.Time) {
		for left := limit; left > 0; left = deadline.Sub(c.workClock()) {
			if pause.For(ctx, max(left, pollInterval)) != nil {
				return
			}
		}
		cancel(cause)
	}(c.workClock().Add(limit))
	return ctx, func() { cancel(nil) }
}
