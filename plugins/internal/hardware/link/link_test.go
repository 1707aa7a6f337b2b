package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// fakeBoard answers each request with the lines that its script gives, one request after another.
type fakeBoard struct {
	requests, lines chan []byte
	closed          context.Context
	close           func()
}

func (b *fakeBoard) Send(_ context.Context, line []byte) error { b.requests <- line; return nil }
func (b *fakeBoard) Close() error                              { b.close(); return nil }

func (b *fakeBoard) Receive() ([]byte, error) {
	select {
	case line := <-b.lines:
		return line, nil
	case <-b.closed.Done():
		return nil, io.EOF
	}
}

// linkTo counts the writes that reach the board.
func linkTo(t *testing.T, script func(*fakeBoard, request) []string) (*Link, *atomic.Int32) {
	writes := &atomic.Int32{}
	l := New(func(context.Context) (Wire, error) {
		b := &fakeBoard{requests: make(chan []byte, 99), lines: make(chan []byte, 99)}
		b.closed, b.close = context.WithCancel(context.Background())
		context.AfterFunc(t.Context(), func() { close(b.requests) })
		go func() {
			for line := range b.requests {
				var r request
				if _ = json.Unmarshal(line, &r); r.Command == "gpio_write" {
					writes.Add(1)
				}
				for _, line := range script(b, r) {
					b.lines <- []byte(line)
				}
			}
		}()
		return b, nil
	}, Patience)
	t.Cleanup(l.Close)
	return l, writes
}

func ok(r request, result any) string {
	return fmt.Sprintf(`{"id":%q,"ok":true,"result":"%v"}`, r.ID, result)
}

func isUnsure(err error) bool {
	_, unsure := errors.AsType[*UnsureError](err)
	return unsure
}

func TestALateReplyIsNotTakenForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var late []string
		l, writes := linkTo(t, func(_ *fakeBoard, r request) []string {
			switch r.Command {
			case "gpio_write":
				late = []string{ok(r, "done")}
				return nil
			case "gpio_read":
				return append(late, ok(r, 1))
			}
			return []string{ok(r, "pong")}
		})
		if _, err := l.Ask(t.Context(), "gpio_write", nil); !isUnsure(err) {
			t.Fatalf("an unanswered write gave %v", err)
		}
		if result, err := l.Ask(t.Context(), "gpio_read", nil); result != "1" || err != nil || writes.Load() != 1 {
			t.Fatalf("the read gave %q and %v, after %d writes", result, err, writes.Load())
		}
	})
}

func TestABoardThatRestartsWhenItIsOpened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opened := time.Now()
		l, writes := linkTo(t, func(_ *fakeBoard, r request) []string {
			echo, _ := json.Marshal(r)
			switch {
			case time.Since(opened) < 2*time.Second:
				return []string{"ets Jul 29 2019 \xff\x00{", string(echo)}
			case r.Command == "ping":
				return []string{`ready{"id":` + r.ID + `,"ok":false,"error":"unknown command"}`}
			}
			return []string{ok(r, "done") + "\r\n"}
		})
		if result, err := l.Ask(t.Context(), "gpio_write", nil); result != "done" || err != nil || writes.Load() != 1 {
			t.Fatalf("the write gave %q and %v, and was sent %d times", result, err, writes.Load())
		}
	})
}

func TestNoCommandGoesToASilentBoard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, writes := linkTo(t, func(*fakeBoard, request) []string { return nil })
		if _, err := l.Ask(t.Context(), "gpio_write", nil); !errors.Is(err, errSilent) || isUnsure(err) || writes.Load() != 0 {
			t.Fatalf("the write gave %v, and was sent %d times", err, writes.Load())
		}
	})
}

func TestABrokenLinkIsMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, writes := linkTo(t, func(b *fakeBoard, r request) []string {
			if r.Command == "gpio_write" {
				b.close()
				return nil
			}
			return []string{ok(r, 0)}
		})
		if _, err := l.Ask(t.Context(), "gpio_write", nil); !errors.Is(err, errGone) || !isUnsure(err) {
			t.Fatalf("the write gave %v", err)
		}
		if result, err := l.Ask(t.Context(), "gpio_read", nil); result != "0" || err != nil || writes.Load() != 1 {
			t.Fatalf("the read gave %q and %v, after %d writes", result, err, writes.Load())
		}
	})
}

func TestAReplyIsFoundAfterAnyChatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chatter := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"{", "}", `"`, `"id":"1"`, ",", "[", "\xff", "\x00", "boot"})).Draw(t, "chatter"), "")
		result := rapid.String().Draw(t, "result")
		encoded, _ := json.Marshal(result)
		if r, found := parseReply(fmt.Appendf(nil, `%s{"id":"42","ok":true,"result":%s}`, chatter, encoded)); !found || r.ID != "42" || string(r.Result) != result {
			t.Fatalf("got %+v", r)
		}
	})
}
