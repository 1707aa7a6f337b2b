package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/coder/websocket"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

const (
	subprotocol    = "zeroclaw.v1"
	tokenProtocol  = "bearer."
	maxWaitingText = 16
	// maxSkippedFrame is how much of a frame that is too large is skipped. Past it, the socket closes.
	maxSkippedFrame = 64 << 20
)

var errStopped = errors.New("the turn was stopped")

// socket is a conversation over a WebSocket. One goroutine reads, one writes, and one runs the turns in order.
type socket struct {
	*call
	conn           *websocket.Conn
	token, session string
	out            *backlog
	waiting        chan *reefv1.SendRequest
	// stop ends the turn that is running.
	stop atomic.Pointer[context.CancelCauseFunc]
}

func (c *call) chat() error {
	offered, token := c.offeredToken()
	s := &socket{
		call: c, token: cmp.Or(c.bearer(), token, c.r.URL.Query().Get("token")),
		session: cmp.Or(c.r.URL.Query().Get("session_id"), "ws-"+strings.ToLower(rand.Text()[:12])),
		out:     newBacklog(), waiting: make(chan *reefv1.SendRequest, maxWaitingText),
	}
	if _, err := c.admit(s.token); err != nil {
		return err
	}
	if err := c.findAgent(config.ActiveAgent); err != nil {
		return err
	}
	c.sockets.Add(1)
	defer c.sockets.Done()
	// A browser fails unless one of its subprotocols is chosen. The origin has been checked already.
	conn, err := websocket.Accept(c.w, c.r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol, offered}, InsecureSkipVerify: true})
	if err != nil {
		return nil // Accept has answered.
	}
	s.conn = conn
	s.run(c.r.Context())
	return nil
}

// offeredToken finds a token among the subprotocols, where a browser can put it.
func (c *call) offeredToken() (protocol, token string) {
	for protocol := range strings.SplitSeq(strings.Join(c.r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), tokenProtocol); ok {
			return tokenProtocol + token, token
		}
	}
	return "", ""
}

func (s *socket) run(connected context.Context) {
	connected, hangUp := context.WithCancel(connected)
	defer hangUp()
	// Ending the context of a read drops the connection, so the turns have one of their own, and the last frames can be sent.
	talking, endTalk := context.WithCancel(connected)
	s.conn.SetReadLimit(maxSkippedFrame)
	go func() {
		defer endTalk()
		s.read(connected)
	}()
	go func() {
		defer s.out.close()
		s.converse(talking)
	}()
	if err := s.out.deliver(func(frames [][]byte) error { return s.write(connected, frames) }); errors.Is(err, errEnded) {
		_ = s.conn.Close(websocket.StatusGoingAway, "")
	}
	_ = s.conn.CloseNow()
}

// write sends frames or, for none, a ping.
func (s *socket) write(ctx context.Context, frames [][]byte) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if len(frames) == 0 {
		go s.ping(context.WithoutCancel(ctx))
	}
	for _, frame := range frames {
		if err := s.conn.Write(ctx, websocket.MessageText, frame); err != nil {
			return err
		}
	}
	return nil
}

// ping only keeps a proxy from hanging up. Many clients answer none while they aren't reading, and TCP finds those that are gone.
func (s *socket) ping(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, keepAlive)
	defer cancel()
	_ = s.conn.Ping(ctx)
}

// read takes frames until the client leaves, or is no longer let in.
func (s *socket) read(ctx context.Context) {
	for {
		_, frame, err := s.conn.Reader(ctx)
		if err != nil {
			return
		}
		now := *s.call
		now.config, now.catalog = s.Host.Current()
		kb := now.config.Gateway.MaxBodyKB
		data, err := io.ReadAll(io.LimitReader(frame, int64(kb)<<10))
		skipped, broken := io.Copy(io.Discard, frame)
		if err != nil || broken != nil {
			return
		}
		id, err := now.identify(s.token)
		if err != nil {
			s.out.put(errorFrame(s.explain(err)))
			return
		}
		if skipped > 0 {
			s.out.put(errorFrame(s.explain(tooLarge(kb))))
		} else if err := s.obey(ctx, &now, id, data); err != nil {
			s.out.put(errorFrame(s.explain(err)))
		}
	}
}

func (s *socket) obey(ctx context.Context, now *call, id string, data []byte) error {
	var frame struct{ Type, Content, ID, Verdict, Code string }
	readable := decode(data, &frame) == nil
	if frame.Type == "stop" { // No limit stands in the way of this.
		if stop := s.stop.Load(); stop != nil {
			(*stop)(errStopped)
		}
		return nil
	}
	if err := now.limitRate(now.config, id); err != nil {
		return err
	}
	// A command that the model runs can reach this machine's ports, and must not approve its own calls.
	canAnswer := id != anonymous
	switch {
	case readable && frame.Type == "message":
		return s.enqueue(&reefv1.SendRequest{Text: frame.Content, Session: s.session, CanAnswer: canAnswer})
	case !readable || frame.Type != "answer":
		return refuse(http.StatusBadRequest, `send JSON whose type is message, answer or stop, like {"type": "message", "content": "Hello"}`)
	case !canAnswer:
		return refuse(http.StatusForbidden, "only a client with a token may answer; pair with `host gateway get-paircode`")
	}
	verdict := reefv1.Verdict(reefv1.Verdict_value[verdictPrefix+strings.ToUpper(frame.Verdict)])
	if _, err := s.agent.Answer(ctx, &reefv1.AnswerRequest{Id: frame.ID, Verdict: verdict, Code: frame.Code}); err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	return nil
}

func (s *socket) enqueue(message *reefv1.SendRequest) error {
	select {
	case s.waiting <- message:
		return nil
	default:
		return dispatch.ErrBusy
	}
}

// converse runs the turns. When the gateway closes, the one that is running may finish, and those that wait are refused.
func (s *socket) converse(ctx context.Context) {
	for ctx.Err() == nil && s.open.Err() == nil {
		select {
		case <-ctx.Done():
		case <-s.open.Done():
		case message := <-s.waiting:
			s.out.put(s.turn(ctx, message))
		}
	}
	for range len(s.waiting) {
		s.out.put(errorFrame(refuse(http.StatusServiceUnavailable, "the connection is closing; connect again, and repeat the message")))
	}
}

func (s *socket) turn(ctx context.Context, message *reefv1.SendRequest) (last object) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.stop.Store(&stop)
	done, err := s.agent.Ask(ctx, policy.Remote, message, s.out.emit)
	if err != nil {
		return errorFrame(&refusal{message: cmp.Or(context.Cause(ctx), err).Error()})
	}
	return doneFrame(done.GetReply(), done.GetSession(), done.GetUsage())
}
