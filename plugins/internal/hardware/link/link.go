// Package link speaks to a board's firmware: one JSON request at a time, and one JSON reply.
package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"
)

// Patience is how long a board has to answer.
const Patience = 5 * time.Second

var errSilent = errors.New("it doesn't answer")

// Wire carries requests and replies.
type Wire interface {
	Send(ctx context.Context, line []byte) error
	// Receive waits for a line or a message. Close ends the wait.
	Receive() ([]byte, error)
	Close() error
}

// Dial opens a wire.
type Dial func(context.Context) (Wire, error)

// UnsureError is the failure of a request that the board may have carried out.
type UnsureError struct{ Cause error }

func (e *UnsureError) Error() string { return e.Cause.Error() }
func (e *UnsureError) Unwrap() error { return e.Cause }

// Link is a connection to a board, which is made again whenever it is found broken. It is safe for concurrent use.
type Link struct {
	dial     Dial
	patience time.Duration
	// turn is held for a request, and guards the rest.
	turn    *semaphore.Weighted
	session *session
	lastID  int
}

// New returns a link that has opened nothing yet.
func New(dial Dial, patience time.Duration) *Link {
	// A reply to an earlier process may still be on its way, so the ids don't start at 1. They fit in 32 bits.
	return &Link{dial: dial, patience: patience, turn: semaphore.NewWeighted(1), lastID: rand.IntN(1e9)} //nolint:gosec // No secret.
}

// Ask sends a command once, and gives its result. Unless the error is an [UnsureError], a failed one did nothing.
func (l *Link) Ask(ctx context.Context, command string, args map[string]int) (string, error) {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer l.turn.Release(1)
	if err := cmp.Or(l.connect(ctx), ctx.Err()); err != nil {
		return "", err
	}
	answer, err := l.exchange(ctx, command, args, l.patience)
	switch {
	case err != nil:
		return "", &UnsureError{err}
	case !*answer.OK:
		return "", fmt.Errorf("it refused %s: %.200s", command, cmp.Or(answer.Error, answer.Result, "no reason given"))
	}
	return string(answer.Result), nil
}

// Check says why the board can't be reached, if it can't.
func (l *Link) Check(ctx context.Context) error {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turn.Release(1)
	return l.connect(ctx)
}

// Close ends the connection. No request may be running.
func (l *Link) Close() {
	if l.session != nil {
		_ = l.session.wire.Close()
		l.session = nil
	}
}

// connect ends with a board that has just answered, so that a command is never sent into a link that broke earlier.
func (l *Link) connect(ctx context.Context) error {
	if l.session != nil {
		if err := l.greet(ctx); err == nil || ctx.Err() != nil {
			return err
		}
		l.Close()
	}
	dialing, cancel := context.WithTimeout(ctx, l.patience)
	defer cancel()
	wire, err := l.dial(dialing)
	if err != nil {
		return err
	}
	l.session = listen(wire)
	if err = l.greet(ctx); err != nil && ctx.Err() == nil {
		l.Close()
	}
	if errors.Is(err, errSilent) {
		return fmt.Errorf("%w; check its firmware (`host peripheral flash`) and, on a serial port, its baud", err)
	}
	return err
}

// greet pings until the board answers, if only to refuse. Many boards restart when their port is opened, and
// hear nothing for a second or two. The pauses grow, because a bootloader stays for as long as bytes keep coming.
func (l *Link) greet(ctx context.Context) (err error) {
	for _, percent := range []time.Duration{5, 15, 30, 50} {
		if _, err = l.exchange(ctx, "ping", nil, l.patience*percent/100); !errors.Is(err, errSilent) {
			break
		}
	}
	return err
}

func (l *Link) exchange(ctx context.Context, command string, args map[string]int, patience time.Duration) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	if args == nil {
		args = map[string]int{}
	}
	l.lastID++
	id := strconv.Itoa(l.lastID)
	line, _ := json.Marshal(request{ID: id, Command: command, Args: args}) // It holds nothing that could fail.
	return l.session.exchange(ctx, id, append(line, '\n'))
}

// Capabilities are a board's pins.
type Capabilities struct {
	Pins []int `json:"gpio"`
	LED  *int  `json:"led_pin,omitempty"`
}

// Capabilities asks the board for them.
func (l *Link) Capabilities(ctx context.Context) (c Capabilities, err error) {
	result, err := l.Ask(ctx, "capabilities", nil)
	if err == nil && json.Unmarshal([]byte(result), &c) != nil {
		err = fmt.Errorf("it gave %.200q for its capabilities, which isn't a list of pins", result)
	}
	return c, err
}

func (c Capabilities) String() string {
	if c.LED != nil {
		return fmt.Sprintf("Pins: %v\nLED: pin %d", c.Pins, *c.LED)
	}
	return fmt.Sprintf("Pins: %v", c.Pins)
}
