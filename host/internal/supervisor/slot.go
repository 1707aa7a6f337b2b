package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reef/reef/registry"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
)

var errRetired = errors.New("it is no longer needed")

// slot is a plugin's place in the supervisor. The supervisor's mutex guards it.
type slot struct {
	current *instance
	// failures counts the processes that failed since a call last succeeded.
	failures int
	failedAt time.Time
}

// backoff is how long the next launch must wait. The first restart is immediate.
func (sl *slot) backoff() time.Duration {
	if sl.failures < 2 {
		return 0
	}
	return time.Until(sl.failedAt.Add(min(firstBackoff<<min(sl.failures-2, 10), maxBackoff)))
}

// acquire returns the plugin's instance, which may still be starting. Pair it with release.
func (s *Supervisor) acquire(p *registry.Plugin) (*instance, error) {
	var roots []string
	if p.Permissions.Roots != "" && !p.Staged {
		roots = s.opts.Roots(p)
	}
	devices, err := s.hardwareFor(p)
	if err != nil {
		return nil, &Error{Plugin: p.Name, Cause: fmt.Errorf("could not start: %w", err), Unstarted: true}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	sl := s.slots[p]
	if sl == nil {
		sl = &slot{}
		s.slots[p] = sl
	}
	// Confinement only narrows, so other roots or another device take another process.
	if sl.current != nil && (!slices.Equal(sl.current.roots, roots) || sl.current.hardware.stamp != devices.stamp) {
		s.retireLocked(sl.current)
	}
	if sl.current == nil {
		s.freeBoardLocked(p)
		sl.current = s.launchLocked(p, roots, devices, sl.backoff())
	}
	in := sl.current
	if in.calls++; in.calls == 1 {
		in.timer.Reset(s.opts.Timing.Ping)
	}
	return in, nil
}

func (s *Supervisor) release(in *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch in.calls--; {
	case in.calls > 0:
	case in.slot.current == in:
		in.timer.Reset(s.opts.Timing.Idle)
	default:
		in.stop(errRetired)
	}
}

func (s *Supervisor) launchLocked(p *registry.Plugin, roots []string, devices hardware, delay time.Duration) *instance {
	in := &instance{plugin: p, slot: s.slots[p], roots: roots, hardware: devices, delay: delay, spawned: make(chan struct{}), ready: make(chan struct{}), gone: make(chan struct{})}
	in.life, in.stop = context.WithCancelCause(context.Background())
	in.timer = time.AfterFunc(s.opts.Timing.Ping, func() { s.check(in) })
	s.instances[in] = true
	s.running.Go(func() {
		s.run(in)
		s.bury(in)
	})
	return in
}

// retireLocked sends new calls to a new process, and stops this one when its calls have returned.
func (s *Supervisor) retireLocked(in *instance) {
	if in.slot.current == in {
		in.slot.current = nil
	}
	if in.calls == 0 {
		in.stop(errRetired)
	}
}

// check runs on an instance's timer: it stops an idle one, and pings a busy one.
func (s *Supervisor) check(in *instance) {
	s.mu.Lock()
	idle := in.calls == 0
	if idle && !in.plugin.Transport.Stays {
		s.retireLocked(in)
	}
	s.mu.Unlock()
	if idle {
		return
	}
	in.ping(s.opts.Timing.Ping)

	s.mu.Lock()
	defer s.mu.Unlock()
	if in.calls > 0 && in.life.Err() == nil {
		in.timer.Reset(s.opts.Timing.Ping)
	}
}

// bury records an instance's end, before any caller can learn of it and call again.
func (s *Supervisor) bury(in *instance) {
	cause := context.Cause(in.life)
	failed := !errors.Is(cause, errRetired) && !errors.Is(cause, errClosed)
	if failed {
		s.opts.Log.Error("Plugin failed", "plugin", in.plugin.Name, "cause", cause)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl := in.slot; failed {
		sl.failures, sl.failedAt = sl.failures+1, time.Now()
	}
	s.retireLocked(in)
	in.timer.Stop()
	delete(s.instances, in)
	close(in.gone)
}
