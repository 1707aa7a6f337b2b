package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// Error says that a plugin's process failed, as opposed to the call that was made to it.
type Error struct {
	Plugin string
	Cause  error
	// Unstarted says that the call never reached it.
	Unstarted bool
}

func (e *Error) Error() string { return fmt.Sprintf("plugin %s %v", e.Plugin, e.Cause) }

// Overdue is the cause to end a call's context with when the plugin has taken too long.
// Like a deadline, it makes the supervisor replace the process, which may be stuck.
type Overdue struct{ Limit time.Duration }

func (o Overdue) Error() string { return fmt.Sprintf("no answer within %s", o.Limit) }

// conn is a connection to whichever process a plugin has at the moment.
type conn struct {
	s      *Supervisor
	plugin *registry.Plugin
}

func (c conn) Invoke(ctx context.Context, method string, args, reply any, opts ...grpc.CallOption) error {
	in, err := c.begin(ctx)
	if err != nil {
		return err
	}
	return c.end(ctx, in, in.conn.Invoke(ctx, method, args, reply, opts...))
}

func (c conn) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	in, err := c.begin(ctx)
	if err != nil {
		return nil, err
	}
	inner, err := in.conn.NewStream(ctx, desc, method, opts...)
	if err != nil {
		return nil, c.end(ctx, in, err)
	}
	s := &stream{ClientStream: inner, end: func(err error) error { return c.end(ctx, in, err) }}
	s.unwatch = context.AfterFunc(ctx, func() { _ = s.finish(ctx.Err()) })
	return s, nil
}

// begin waits until the plugin has a process that is ready.
func (c conn) begin(ctx context.Context) (*instance, error) {
	in, err := c.s.acquire(c.plugin)
	if err != nil {
		return nil, err
	}
	select {
	case <-in.ready:
		return in, nil
	case <-in.gone:
		err = &Error{Plugin: in.plugin.Name, Cause: context.Cause(in.life), Unstarted: true}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	c.s.release(in)
	return nil, err
}

// end releases the instance, and turns the call's outcome into an error that names the cause.
func (c conn) end(ctx context.Context, in *instance, err error) error {
	defer c.s.release(in)
	switch code := status.Code(err); {
	case err == nil || errors.Is(err, io.EOF):
		c.s.mu.Lock()
		in.slot.failures = 0
		c.s.mu.Unlock()
		return err
	case ctx.Err() != nil:
		cause := context.Cause(ctx)
		if _, overdue := errors.AsType[Overdue](cause); overdue || errors.Is(cause, context.DeadlineExceeded) {
			c.s.mu.Lock()
			c.s.retireLocked(in)
			c.s.mu.Unlock()
		}
		return cause
	case code == codes.Unavailable || code == codes.Canceled:
		select {
		case <-in.gone:
			return in.failure()
		case <-time.After(2 * settle):
		}
	}
	if failure, ok := reefv1.AsFailure(err); ok {
		return failure
	}
	return fmt.Errorf("plugin %s: %s", c.plugin.Name, status.Convert(err).Message())
}

func (in *instance) failure() error {
	return &Error{Plugin: in.plugin.Name, Cause: context.Cause(in.life)}
}

// stream holds its instance until it has been read to its end, or its context ends.
type stream struct {
	grpc.ClientStream
	end     func(error) error
	unwatch func() bool
	once    sync.Once
	err     error
}

func (s *stream) RecvMsg(m any) error {
	err := s.ClientStream.RecvMsg(m)
	if err == nil {
		return nil
	}
	s.unwatch()
	return s.finish(err)
}

func (s *stream) finish(err error) error {
	s.once.Do(func() { s.err = s.end(err) })
	return s.err
}
