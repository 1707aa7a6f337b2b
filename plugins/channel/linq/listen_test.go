package linq_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/channel/linq"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

func listen(t *testing.T, settings object, cursor string) *conformance.Channel {
	channel := conformance.Start(t, linq.Plugin(), plugintest.Options{Config: settings})
	channel.Cursor = cursor
	if err := channel.Connect(); err != nil {
		t.Fatal(err)
	}
	return channel
}

func TestWhatWasMissedIsReadInOrder(t *testing.T) {
	t.Parallel()
	for _, ascending := range []bool{false, true} {
		server := newStandIn(t)
		server.ascending = ascending
		for age := 5; age > 0; age-- {
			server.keep(chatOf(ann), ann, text("history"), object{"created_at": time.Now().Add(-time.Duration(age) * time.Second)})
		}
		first := listen(t, server.settings(), "")
		first.Kill()
		server.keep(group, bob, text("all"), object{"service": "SMS"})
		server.keep(chatOf(ann), own, text("its own"), nil)
		server.keep(chatOf(ann), "", text("from nobody"), nil)
		server.keep(chatOf(ann), ann, nil, object{"parts": 1})
		want := []string{`sms:+12025550102 in group sms:chat-group: "all"`}
		for i := range 5 {
			server.keep(chatOf(ann), ann, text(fmt.Sprint(i)), nil)
			want = append(want, fmt.Sprintf(`+12025550101 in chat-12025550101: "%d"`, i))
		}
		if got := conformance.Gist(listen(t, server.settings(), first.Cursor).Peek()...); got != strings.Join(want, "\n") {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestAMessageWithoutAWebhookIsFound(t *testing.T) {
	t.Parallel()
	server := newStandIn(t)
	server.keep(chatOf(ann), ann, text("history"), nil)
	ofAnother := fmt.Sprintf(`{"Number":%q,"Since":"2020-01-01T00:00:00Z"}`, bob)
	channel := listen(t, with(server.settings(), object{"poll_sec": 0.02}), ofAnother)
	for _, words := range []string{"one", "two"} {
		server.keep(chatOf(ann), ann, text(words), nil)
		for got := channel.Next().GetText(); got != words; got = channel.Next().GetText() {
			if got != "one" {
				t.Fatalf("got %q", got)
			}
		}
	}
}

func TestWebhooksWorkWhileTheChatsCannotBeRead(t *testing.T) {
	t.Parallel()
	_, channel := start(t, object{"api_token": "mistyped"})
	if status, messages := channel.Post(signed("", event(received, current(ann, text("hi"))), time.Now())); status != 200 || len(messages) != 1 {
		t.Errorf("got %d and %v", status, messages)
	}
}

func TestALateFailureIsAWarning(t *testing.T) {
	t.Parallel()
	plugin, log := linq.Plugin(), &strings.Builder{}
	settings, _ := json.Marshal(newStandIn(t).settings())
	env := sdk.Env{Log: hclog.New(&hclog.LoggerOptions{Output: log, Level: hclog.Warn})}
	if err := errors.Join(json.Unmarshal(settings, plugin.Config), plugin.Start(t.Context(), env)); err != nil {
		t.Fatal(err)
	}
	answer := httptest.NewRecorder()
	plugin.Web.ServeHTTP(answer, signed("", event("message.failed", object{"code": 4001, "reason": "Not delivered"}), time.Now()))
	if answer.Code != 200 || !strings.Contains(log.String(), `code=4001 cause="Not delivered"`) {
		t.Errorf("got %d and %q", answer.Code, log)
	}
}
