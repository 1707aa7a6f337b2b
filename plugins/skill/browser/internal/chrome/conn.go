// Package chrome drives Chromium over its DevTools protocol.
package chrome

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

var errGone = errors.New("the browser has exited; open the page again")

// Wire carries whole messages.
type Wire struct {
	Read  func() ([]byte, error)
	Write func([]byte) error
}

// Pipe is the wire of --remote-debugging-pipe.
func Pipe(pipe io.ReadWriter) Wire {
	messages := bufio.NewReaderSize(pipe, 64<<10)
	return Wire{
		Read: func() ([]byte, error) {
			data, err := messages.ReadBytes(0)
			return data[:max(0, len(data)-1)], err
		},
		Write: func(data []byte) error {
			_, err := pipe.Write(append(data, 0))
			return err
		},
	}
}

// incoming is a reply or an event.
type incoming struct {
	ID      int64            `json:"id"`
	Session target.SessionID `json:"sessionId"`
	Method  string           `json:"method"`
	Params  jsonv2.Value     `json:"params"`
	Result  jsonv2.Value     `json:"result"`
	Error   *struct {
		Message string `json:"message"`
	} `json:"error"`
}

// conn matches replies to commands.
type conn struct {
	wire    Wire
	writing sync.Mutex
	lastID  int64
	// waiting holds a chan *incoming for each command's id.
	waiting sync.Map
	gone    chan struct{}
}

// decode takes what a page can put in a string, such as half of a surrogate pair.
func decode(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonv2.AllowInvalidUTF8(true))
}

// read hands events to a function that must not wait for a reply.
func (c *conn) read(handle func(*incoming)) {
	defer close(c.gone)
	for {
		data, err := c.wire.Read()
		message := &incoming{}
		if err != nil || decode(data, message) != nil {
			return
		}
		if message.Method != "" {
			handle(message)
		} else if reply, ok := c.waiting.LoadAndDelete(message.ID); ok {
			reply.(chan *incoming) <- message
		}
	}
}

// session reaches the browser itself, a tab, or a frame that has a process of its own.
type session struct {
	*conn
	id  target.SessionID
	tab *tab
	// detached is closed when its target is.
	detached chan struct{}
}

// send takes a nil reply for a command whose outcome doesn't matter.
func (s *session) send(method string, params any, reply chan *incoming) int64 {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.lastID++; reply != nil {
		s.waiting.Store(s.lastID, reply)
	}
	data, _ := jsonv2.Marshal(struct {
		ID      int64            `json:"id"`
		Session target.SessionID `json:"sessionId,omitempty"`
		Method  string           `json:"method"`
		Params  any              `json:"params"`
	}{s.lastID, s.id, method, params}, jsonv2.AllowInvalidUTF8(true))
	_ = s.wire.Write(data) // A broken wire also ends the reading.
	return s.lastID
}

func tell[P, R any](s *session, command cdp.Command[P, R], params P) {
	s.send(command.Method, params, nil)
}

func call[P, R any](ctx context.Context, s *session, command cdp.Command[P, R], params P) (result R, err error) {
	reply := make(chan *incoming, 1)
	defer s.waiting.Delete(s.send(command.Method, params, reply))
	select {
	case message := <-reply:
		if message.Error != nil {
			return result, errors.New(message.Error.Message)
		}
		return result, decode(message.Result, &result)
	case <-s.detached:
		return result, errDetached
	case <-s.gone:
		return result, errGone
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

var errDetached = errors.New("its tab or frame has closed")

// do is call, for a command whose result doesn't matter.
func do[P, R any](ctx context.Context, s *session, command cdp.Command[P, R], params P) error {
	_, err := call(ctx, s, command, params)
	return err
}
