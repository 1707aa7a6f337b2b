package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
)

// maxLine is the longest reply.
const maxLine = 4096

var errGone = errors.New("it was unplugged, or the connection broke")

type request struct {
	ID      string         `json:"id"`
	Command string         `json:"cmd"`
	Args    map[string]int `json:"args"`
}

type reply struct {
	ID     text  `json:"id"`
	OK     *bool `json:"ok"`
	Result text  `json:"result"`
	Error  text  `json:"error"`
}

// text is a string or, from firmware that leaves out the quotes, any other value as it is written.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = text(data)
	}
	return nil
}

// parseReply passes over what else a board prints: boot messages, even on the same line, and an echo of the request.
func parseReply(line []byte) (reply, bool) {
	for ; ; line = line[1:] {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			return reply{}, false
		}
		line = line[start:]
		var r reply
		if json.NewDecoder(bytes.NewReader(line)).Decode(&r) == nil && r.OK != nil {
			return r, true
		}
	}
}

// session is one opening of a wire. It reads all the time, so that chatter can't fill the wire.
type session struct {
	wire    Wire
	awaited atomic.Pointer[awaited]
	broken  chan struct{}
}

type awaited struct {
	id    text
	reply chan reply
}

func listen(wire Wire) *session {
	s := &session{wire: wire, broken: make(chan struct{})}
	go func() {
		defer close(s.broken)
		for line, err := wire.Receive(); err == nil; line, err = wire.Receive() {
			s.hear(line)
		}
	}()
	return s
}

// hear drops a reply to anything but the running request.
func (s *session) hear(line []byte) {
	r, isReply := parseReply(line)
	if waiting := s.awaited.Load(); isReply && waiting != nil && waiting.id == r.ID && s.awaited.CompareAndSwap(waiting, nil) {
		waiting.reply <- r
	}
}

func (s *session) exchange(ctx context.Context, id string, line []byte) (reply, error) {
	waiting := &awaited{text(id), make(chan reply, 1)}
	s.awaited.Store(waiting)
	defer s.awaited.Store(nil)
	if err := s.wire.Send(ctx, line); err != nil {
		return reply{}, fmt.Errorf("%w (%w)", errGone, err)
	}
	select {
	case r := <-waiting.reply:
		return r, nil
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	case <-s.broken:
		if len(waiting.reply) > 0 { // It answered, and then hung up.
			return <-waiting.reply, nil
		}
		return reply{}, errGone
	}
}
