package irc

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	"github.com/ergochat/irc-go/ircreader"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const connectWait = 45 * time.Second

// session is one connection to the server.
type session struct {
	*network
	conn   net.Conn
	reader *ircreader.Reader
	alive  context.Context
	end    context.CancelCauseFunc
	heard  *queue

	// These are settled by the time that it has registered.
	caps     map[string]bool
	supports map[string]string
	began    time.Time
	warnings []string

	asking turn
	mu     sync.Mutex
	nick   string
	joined map[string]bool
	kicked map[string]time.Time
	open   *question
}

// question is a command whose replies are being gathered, up to the PONG that has its token.
type question struct {
	token    string
	replies  []ircmsg.Message
	answered chan struct{}
}

// shared gives the connection on which the bot both listens and sends, since two would compete for the nick.
func (b *bot) shared(ctx context.Context) (*session, error) {
	if !b.dialing.take(ctx) {
		return nil, b.service.Fail(chatapi.Unreachable, "is still connecting", "")
	}
	defer b.dialing.release()
	if b.current.isAlive() {
		return b.current, nil
	}
	if dropped := b.heard.makeRoom(); dropped > 0 {
		b.log.Warn("Messages that the host didn't take are skipped", "count", dropped)
	}
	s, err := b.connect(ctx, b.settings.Nickname, b.heard)
	if err != nil {
		return nil, err
	}
	b.current = s
	go s.keepAlive()
	return s, nil
}

func (s *session) isAlive() bool { return s != nil && s.alive.Err() == nil }

// connect gives a registered session, which outlasts the context.
func (n *network) connect(ctx context.Context, nick string, heard *queue) (*session, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, connectWait, errors.New("it didn't answer in time"))
	defer cancel()
	conn, err := n.dial(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{
		network: n, conn: conn, reader: ircreader.NewIRCReader(conn), heard: heard,
		caps: map[string]bool{}, supports: map[string]string{}, asking: make(turn, 1), nick: nick,
		joined: map[string]bool{}, kicked: map[string]time.Time{},
	}
	s.alive, s.end = context.WithCancelCause(context.Background())
	context.AfterFunc(s.alive, func() { _ = conn.Close() })
	defer context.AfterFunc(ctx, func() { _ = s.lose(context.Cause(ctx)) })()
	if err := s.register(); err != nil {
		s.end(err)
		return nil, chatapi.Unsent(s.cause())
	}
	go s.pump()
	return s, nil
}

func (n *network) dial(ctx context.Context) (conn net.Conn, err error) {
	if n.settings.TLS {
		config := &tls.Config{InsecureSkipVerify: !n.settings.VerifyTLS} //nolint:gosec // The owner's choice.
		conn, err = (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", n.address)
	} else {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", n.address)
	}
	what := "can't be reached"
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		what = "has a certificate that verify_tls refuses"
	} else if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		what = "has no TLS on that port; change port, or set tls = false"
	}
	if err != nil {
		return nil, n.service.Fail(chatapi.Unreachable, what, chatapi.Cause(err))
	}
	return conn, nil
}

// lose ends the session, and returns the first reason for that.
func (s *session) lose(cause error) error {
	s.end(s.service.Fail(chatapi.Interrupted, "lost the connection", chatapi.Cause(cause)))
	return s.cause()
}

// cause says why the session has ended. It is a copy, since callers change its kind.
func (s *session) cause() error {
	failure, _ := reefv1.AsFailure(context.Cause(s.alive))
	return reefv1.Failf(failure.GetKind(), "%v", failure)
}

func (s *session) quit() {
	_ = s.write(command("QUIT"))
	_ = s.lose(errors.New("the bot has left"))
}

// write refuses a parameter that would break out of its line.
func (s *session) write(messages ...ircmsg.Message) error {
	var lines []byte
	for _, m := range messages {
		line, err := m.LineBytesStrict(true, maxLine)
		if err != nil {
			return s.service.Fail(chatapi.Refused, "can't carry a "+m.Command, err.Error())
		}
		lines = append(lines, line...)
	}
	_ = s.conn.SetWriteDeadline(time.Now().Add(connectWait))
	if _, err := s.conn.Write(lines); err != nil {
		return s.lose(err)
	}
	return nil
}

// ask sends commands and gathers the replies. Servers work in order, so the answer to a PING shows that they are done.
// As nothing more is sent until then, the bot never outruns a server that holds it back.
func (s *session) ask(ctx context.Context, commands ...ircmsg.Message) ([]ircmsg.Message, error) {
	if !s.asking.take(ctx) {
		return nil, s.service.Fail(chatapi.Unreachable, "is busy", "")
	}
	defer s.asking.release()
	if !s.isAlive() {
		return nil, chatapi.Unsent(s.cause())
	}
	q := &question{token: rand.Text()[:8], answered: make(chan struct{})}
	s.mu.Lock()
	s.open = q
	s.mu.Unlock()
	if err := s.write(append(commands, command("PING", q.token))...); err != nil {
		return nil, err
	}
	select { // It doesn't heed the context, or the next question would get these replies.
	case <-q.answered:
		return q.replies, nil
	case <-s.alive.Done():
		return nil, s.cause()
	case <-time.After(s.settings.patience()):
		return nil, s.lose(errors.New("it stopped answering pings"))
	}
}

func (s *session) pump() {
	for m, err := s.read(); err == nil; m, err = s.read() {
		s.mu.Lock()
		if q := s.open; q != nil && m.Command == "PONG" && lastParam(m) == q.token {
			s.open = nil
			close(q.answered)
		} else if q != nil {
			q.replies = append(q.replies, m)
		}
		s.mu.Unlock()
	}
}

// read deals with what comes unasked, and returns the next line that may be a reply. After an error, the session has ended.
func (s *session) read() (ircmsg.Message, error) {
	for {
		line, err := s.reader.ReadLine()
		if err != nil {
			return ircmsg.Message{}, s.lose(err)
		}
		switch m, err := ircmsg.ParseLine(string(line)); {
		case err != nil:
			s.log.Info("A line is skipped", "cause", err)
		case m.Command == "PING":
			_ = s.write(command("PONG", m.Params...)) // The next read says why it failed.
		case m.Command == "ERROR":
			s.end(s.farewell(lastParam(m)))
			return m, s.cause()
		case m.Command == "PRIVMSG" && !m.HasTag("batch"): // What comes in a batch is history, which some servers replay at each JOIN.
			s.hear(m)
		default:
			s.track(m)
			return m, nil
		}
	}
}

func (s *session) hear(m ircmsg.Message) {
	if tag(m, "msgid") == "" { // The host must know it again if it is offered twice.
		m.SetTag("msgid", rand.Text())
	}
	if !s.heard.add(said{m, s}) {
		_ = s.lose(errors.New("too many messages are unread"))
	}
}

// farewell reads an ERROR, which is all that some servers say of a wrong password.
func (s *session) farewell(reason string) error {
	if s.began.IsZero() && strings.Contains(fold(reason), "password") {
		return s.service.Fail(chatapi.Auth, "refused server_password", reason)
	}
	return s.service.Fail(chatapi.Interrupted, "closed the connection", reason)
}
