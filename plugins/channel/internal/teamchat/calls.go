package teamchat

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// Paced makes a read as soon as the rate limit allows. A catch-up that gave up there would start over, and might never end.
func Paced(ctx context.Context, read func() error) error {
	for {
		err := read()
		failure, ok := reefv1.AsFailure(err)
		if !ok || failure.GetKind() != chatapi.RateLimited {
			return err
		}
		if err := pause.For(ctx, cmp.Or(failure.RetryAfter(), 5*time.Second)); err != nil {
			return err
		}
	}
}

// Lasting reports whether a call would fail the same way again.
func Lasting(err error) bool {
	return chatapi.Is(err, chatapi.Refused) || chatapi.Is(err, chatapi.NotFound)
}

// forbidden is a proxy's 403.
type forbidden struct{ error }

func (f forbidden) Unwrap() error { return f.error }

// Intercepted judges a status that came without an error of the platform's own, as from a proxy whose server is restarting.
// It gives nil for one that means the same from anyone.
func Intercepted(s chatapi.Service, status int) error {
	failure := s.Fail(chatapi.Unreachable, "can't be reached", "something in its place answered "+strconv.Itoa(status))
	switch status {
	case http.StatusForbidden:
		return forbidden{failure}
	case http.StatusNotFound, http.StatusRequestTimeout:
		return failure
	}
	return nil
}

// Filtered gives a message up if a proxy forbids it but lets another call through. It objects to the words, and always will.
func Filtered(err error, another func() error) error {
	if _, barred := errors.AsType[forbidden](err); barred && another() == nil {
		return reefv1.Failf(chatapi.Refused, "a proxy or a firewall answered 403 to this message")
	}
	return err
}
