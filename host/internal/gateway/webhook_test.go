package gateway

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

const acceptEvents = "Accept: text/event-stream"

func TestWebhookReadsItsBody(t *testing.T) {
	f := newFixture(t, "")
	f.expect(200, `"model":"m","response":"re: 你好","session":"trip"`, "POST /webhook", "\uFEFF{\"message\": \"你好\",\r\n\"session\": \"trip\"}", bearer)
	for body, want := range map[string]string{
		"":                           "must be JSON",
		"message=hi":                 "must be JSON",
		`{"message": 1}`:             "must be JSON",
		"{\"message\": \"caf\xe9\"}": "UTF-8",
		`{"text": "hi"}`:             "the message is empty",
		`{"message": "hi", "session": "\u0000chat"}`: "one line",
	} {
		f.expect(400, want, "POST /webhook", body, bearer)
	}
	f.expect(429, "retry_after", "POST /webhook", `{"message": "busy"}`, bearer)
}

func TestWebhookNeedsItsSecretToo(t *testing.T) {
	f := newFixture(t, "[channels_config.webhook]\nsecret = 'open sesame'")
	f.expect(401, secretHeader, "POST /webhook", hello, bearer)
	f.expect(401, secretHeader, "POST /webhook", hello, bearer, "X-Webhook-Secret: open")
	f.expect(401, "needs a token", "POST /webhook", hello, "X-Webhook-Secret: open sesame")
	f.expect(200, "", "POST /webhook", hello, bearer, "X-Webhook-Secret: open sesame")
}

func TestARepeatRunsNothing(t *testing.T) {
	f := newFixture(t, "idempotency_max_keys = 2")
	const key = "X-Idempotency-Key: k"
	first := f.expect(200, "re: hello", "POST /webhook", hello, bearer, key)
	again := f.expect(200, "re: hello", "POST /webhook", `{"message":"hello"}`, bearer, key)
	if first.json["status"] != nil || again.json["status"] != "duplicate" || again.json["idempotent"] != true || again.json["message"] == nil {
		t.Errorf("got %s and then %s", first.text, again.text)
	}
	f.expect(200, `"status":"duplicate"`, "POST /webhook", hello, bearer, key, acceptEvents)
	f.expect(422, "another message", "POST /webhook", `{"message": "bye"}`, bearer, key)
	f.expect(422, "another message", "POST /webhook", `{"message": "hello", "session": "s"}`, bearer, key)
	if f.turns.Load() != 1 {
		t.Errorf("it ran %d turns", f.turns.Load())
	}
	f.expect(200, "re: bye", "POST /webhook", `{"message": "bye"}`, f.pair(), key)
	f.expect(429, "idempotency_max_keys", "POST /webhook", hello, bearer, key+"2")
	f.expect(200, "duplicate", "POST /webhook", hello, bearer, key)
}

func TestAKeyIsKeptFromTheEndOfItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newHome(t, "")
		f.turn = func(context.Context, string, func(*reefv1.Event)) (string, error) {
			time.Sleep(time.Hour)
			return "done", nil
		}
		g := &Gateway{Door: &Door{}, Host: f, Journal: f.journal, bound: netip.MustParseAddrPort("127.0.0.1:80")}
		post := func(body string, want int) {
			w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/webhook", strings.NewReader(body))
			r.Header = headers(bearer, "X-Idempotency-Key: k")
			if g.ServeHTTP(w, r); w.Code != want {
				t.Errorf("%s gave %d %s, want %d", body, w.Code, w.Body, want)
			}
		}
		const other = `{"message": "bye"}`
		go post(hello, 200)
		for _, wait := range []time.Duration{30 * time.Minute, 34 * time.Minute} {
			time.Sleep(wait)
			post(other, 422)
		}
		time.Sleep(2 * time.Minute)
		post(other, 200)
	})
}

func TestWebhookReportsAFailure(t *testing.T) {
	f := newFixture(t, "")
	f.turn = func(context.Context, string, func(*reefv1.Event)) (string, error) { return "", errors.New("no model") }
	f.expect(500, `"error":"no model"`, "POST /webhook", hello, bearer, "X-Idempotency-Key: k")
	f.expect(500, `"error":"no model","idempotent":true`, "POST /webhook", hello, bearer, "X-Idempotency-Key: k")
	f.expect(200, `data: {"message":"no model","model":"m","type":"error"}`, "POST /webhook", hello, bearer, acceptEvents)
}

// holdTurns has each turn say "wait", and then wait.
func (f *fixture) holdTurns() (release chan struct{}) {
	release = make(chan struct{})
	f.turn = func(ctx context.Context, _ string, emit func(*reefv1.Event)) (string, error) {
		emit(says("wait"))
		select {
		case <-release:
			return "released", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	return release
}

func TestAStreamOutlastsTheClosingOfTheGateway(t *testing.T) {
	f := newFixture(t, "")
	release := f.holdTurns()
	response := f.open("POST /webhook", strings.NewReader(hello), bearer, acceptEvents)
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	if line, err := events.ReadString('\n'); line != `data: {"content":"wait","type":"chunk"}`+"\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	time.AfterFunc(50*time.Millisecond, func() { close(release) })
	f.stop(time.Minute)
	if rest, err := io.ReadAll(events); err != nil || !strings.Contains(string(rest), `"full_response":"released"`) {
		t.Errorf("got %q, %v", rest, err)
	}
}

func TestASlowClientHoldsUpNoTurn(t *testing.T) {
	f := newFixture(t, "")
	const pieces, size = 1000, 32 << 10
	finished := make(chan struct{})
	f.turn = func(_ context.Context, _ string, emit func(*reefv1.Event)) (string, error) {
		defer close(finished)
		for range pieces {
			emit(says(strings.Repeat("x", size)))
		}
		return "all", nil
	}
	response := f.open("POST /webhook", strings.NewReader(hello), bearer, acceptEvents)
	defer response.Body.Close()
	<-finished
	if got, _ := io.ReadAll(response.Body); len(got) >= pieces*size || strings.Contains(string(got), `"done"`) {
		t.Errorf("%d bytes were kept for the client", len(got))
	}
}
