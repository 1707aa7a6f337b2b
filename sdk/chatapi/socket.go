//go:build !wasm

package chatapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/reef/reef/proto/reefv1"
)

const (
	pingEvery, pongWait = 30 * time.Second, 20 * time.Second
	maxFrame            = 8 << 20
)

// Socket is a WebSocket that notices a dead connection. One goroutine may read while others write.
type Socket struct {
	service Service
	conn    *websocket.Conn
	// alive ends with the connection.
	alive context.Context
	end   context.CancelCauseFunc
	// reading says that a pong would be seen.
	reading atomic.Bool
}

// Closed is the failure of a [Socket] that its service closed with a code.
type Closed struct {
	Code    int
	Failure *reefv1.Failure
}

func (c Closed) Error() string { return c.Failure.Error() }
func (c Closed) Unwrap() error { return c.Failure }

// Dial connects through the service's proxy. The socket lasts until the context ends, or it is closed.
func (s Service) Dial(ctx context.Context, url string, header http.Header) (*Socket, error) {
	dialing, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, response, err := websocket.Dial(dialing, url, &websocket.DialOptions{HTTPClient: s.HTTP, HTTPHeader: header}) //nolint:bodyclose // Dial does.
	if err != nil && response != nil && response.StatusCode >= http.StatusBadRequest {
		return nil, Unsent(s.judge(Reply{Status: response.StatusCode, Header: response.Header}))
	} else if err != nil {
		return nil, s.Fail(Unreachable, "can't be reached", Cause(err))
	}
	conn.SetReadLimit(maxFrame)
	socket := &Socket{service: s, conn: conn}
	socket.alive, socket.end = context.WithCancelCause(ctx)
	go socket.keepAlive()
	return socket, nil
}

func (s *Socket) keepAlive() {
	defer func() { _ = s.conn.CloseNow() }()
	for {
		select {
		case <-s.alive.Done():
			return
		case <-time.After(pingEvery):
		}
		ctx, cancel := context.WithTimeout(s.alive, pongWait)
		if s.reading.Load() && s.conn.Ping(ctx) != nil && s.reading.Load() {
			s.end(errors.New("it stopped answering pings"))
		}
		cancel()
	}
}

// Read waits for a message. Its error may be a [Closed].
func (s *Socket) Read() ([]byte, error) {
	s.reading.Store(true)
	defer s.reading.Store(false)
	_, data, err := s.conn.Read(s.alive)
	return data, s.explain(err)
}

// Write sends bytes as a binary message, and anything else as JSON.
func (s *Socket) Write(message any) (err error) {
	kind := websocket.MessageBinary
	data, binary := message.([]byte)
	if !binary {
		if data, err = json.Marshal(message); err != nil {
			return err
		}
		kind = websocket.MessageText
	}
	ctx, cancel := context.WithTimeout(s.alive, callTimeout)
	defer cancel()
	return s.explain(s.conn.Write(ctx, kind, data))
}

// Close ends the connection at once.
func (s *Socket) Close() { s.end(nil) }

func (s *Socket) explain(err error) error {
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		code := int(closed.Code)
		return Closed{code, s.service.Fail(Interrupted, "closed the connection with code "+strconv.Itoa(code), closed.Reason)}
	} else if err == nil {
		return nil
	} else if cause := context.Cause(s.alive); cause != nil {
		err = cause
	}
	return s.service.Fail(Interrupted, "lost the connection", Cause(err))
}
