package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/reef/reef/proto/reefv1"
)

const sayHello = `{"type": "message", "content": "hello"}`

type chatter struct {
	*fixture
	conn *websocket.Conn
}

func (f *fixture) dial(query string, opts websocket.DialOptions) (*chatter, int) {
	f.Helper()
	conn, response, err := websocket.Dial(f.Context(), f.url+"/ws/chat"+query, &opts) //nolint:bodyclose // Dial does.
	if response == nil {
		f.Fatal(err)
	}
	if err == nil {
		f.Cleanup(func() { _ = conn.CloseNow() })
	}
	return &chatter{f, conn}, response.StatusCode
}

func (f *fixture) chat(header ...string) *chatter {
	f.Helper()
	c, status := f.dial("", websocket.DialOptions{HTTPHeader: headers(header...)})
	if status != http.StatusSwitchingProtocols {
		f.Fatalf("got %d", status)
	}
	return c
}

func (c *chatter) send(frame string) {
	c.Helper()
	c.must(c.conn.Write(c.Context(), websocket.MessageText, []byte(frame)))
}

// next reads a frame, which must be of a type and hold some text.
func (c *chatter) next(kind, text string) {
	c.Helper()
	_, data, err := c.conn.Read(c.Context())
	var frame struct{ Type string }
	if err != nil || json.Unmarshal(data, &frame) != nil || frame.Type != kind || !strings.Contains(string(data), text) {
		c.Fatalf("got %s, %v; want %s with %s", data, err, kind, text)
	}
}

func (c *chatter) closes(status websocket.StatusCode) {
	c.Helper()
	if _, data, err := c.conn.Read(c.Context()); websocket.CloseStatus(err) != status {
		c.Errorf("got %s, %v; want %s", data, err, status)
	}
}

func TestChatTakesATokenInThreeWays(t *testing.T) {
	f := newFixture(t, "")
	f.chat(bearer)
	for _, c := range []struct {
		query, offered, header, chosen string
		status                         int
	}{
		{query: "?token=" + token, status: 101},
		{offered: "bearer." + token + " zeroclaw.v1", chosen: "zeroclaw.v1", status: 101},
		{offered: "bearer." + token, chosen: "bearer." + token, status: 101},
		{status: 401},
		{query: "?token=wrong", offered: "zeroclaw.v1", status: 401},
		{query: "?token=" + token, header: "Origin: https://other.example", status: 403},
	} {
		opts := websocket.DialOptions{Subprotocols: strings.Fields(c.offered)}
		if c.header != "" {
			opts.HTTPHeader = headers(c.header)
		}
		if got, status := f.dial(c.query, opts); status != c.status || got.conn != nil && got.conn.Subprotocol() != c.chosen {
			t.Errorf("%+v gave %d", c, status)
		}
	}
}

func TestChatKeepsOneConversationInOrder(t *testing.T) {
	f := newFixture(t, "")
	c := f.chat(bearer)
	c.send("hello")
	c.next("error", "send JSON")
	for n := range 3 {
		c.send(fmt.Sprintf(`{"type": "message", "content": "%d"}`, n))
	}
	sessions := map[string]bool{}
	for n := range 3 {
		c.next("chunk", "re: ")
		c.next("chunk", fmt.Sprint(n))
		c.next("done", fmt.Sprintf(`"full_response":"re: %d"`, n))
		sessions[(<-f.asked).GetSession()] = true
	}
	if len(sessions) != 1 || sessions[""] {
		t.Errorf("the sessions are %v", sessions)
	}
	named, _ := f.dial("?session_id=trip&token="+token, websocket.DialOptions{})
	if named.send(sayHello); (<-f.asked).GetSession() != "trip" {
		t.Error("session_id was ignored")
	}
}

func TestOnlyAClientWithATokenAnswers(t *testing.T) {
	f := newFixture(t, "require_pairing = false")
	const answer = `{"type": "answer", "id": "q", "verdict": "once", "code": "1", "at_terminal": true}`
	anyone := f.chat()
	anyone.send(answer)
	anyone.next("error", "only a client with a token")
	if anyone.send(sayHello); (<-f.asked).GetCanAnswer() {
		t.Error("it would be asked")
	}
	f.chat(bearer).send(answer)
	if got := <-f.answers; got.GetId() != "q" || got.GetVerdict() != reefv1.Verdict_VERDICT_ONCE || got.GetCode() != "1" || got.GetAtTerminal() {
		t.Errorf("the answer is %v", got)
	}
}

func TestChatStops(t *testing.T) {
	f := newFixture(t, "webhook_rate_limit_per_minute = 2")
	f.holdTurns()
	c := f.chat(bearer)
	c.send(sayHello)
	c.next("chunk", "wait")
	c.send(sayHello)
	c.next("error", "retry_after")
	c.send(`{"type": "stop"}`)
	c.next("error", "was stopped")
}

func TestLeavingEndsTheTurn(t *testing.T) {
	f := newFixture(t, "")
	ended := make(chan struct{})
	f.turn = func(ctx context.Context, _ string, _ func(*reefv1.Event)) (string, error) {
		<-ctx.Done()
		close(ended)
		return "", ctx.Err()
	}
	c := f.chat(bearer)
	c.send(sayHello)
	<-f.asked
	f.must(c.conn.CloseNow())
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the turn goes on")
	}
}

func TestChatRefusesAHugeFrameAndEndsAtARevocation(t *testing.T) {
	f := newFixture(t, "")
	huge, revoked := f.chat(bearer), f.chat(bearer)
	huge.send(strings.Repeat(" ", 64<<10+1))
	huge.next("error", "larger than 64 KiB")
	huge.send("{}")
	huge.next("error", "whose type is")
	f.configure("paired_tokens = []")
	revoked.send(sayHello)
	revoked.next("error", "revoked")
	revoked.closes(websocket.StatusGoingAway)
}

func TestClosingLetsTheTurnFinish(t *testing.T) {
	f := newFixture(t, "")
	release := f.holdTurns()
	idle, busy := f.chat(bearer), f.chat(bearer)
	busy.send(sayHello)
	busy.next("chunk", "wait")
	busy.send(sayHello)
	busy.send("?")
	busy.next("error", "send JSON") // So the second message is waiting.
	go f.stop(time.Minute)
	idle.closes(websocket.StatusGoingAway)
	close(release)
	busy.next("done", "released")
	busy.next("error", "repeat the message")
	busy.closes(websocket.StatusGoingAway)
}
