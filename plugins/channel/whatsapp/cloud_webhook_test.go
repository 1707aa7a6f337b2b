package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/sdk/chatapi"
)

func hello(more ...object) object { return from(ann, "text", object{"body": "hello"}, more...) }

func daysAgo(days int) object {
	return object{"timestamp": fmt.Sprint(time.Now().AddDate(0, 0, -days).Unix())}
}

func TestTheChallengeNeedsTheVerifyToken(t *testing.T) {
	t.Parallel()
	settings := newGraph(t).settings()
	get := func(query string) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		conformance.Hook(t, plugin(), settings, "").Web.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/whatsapp?"+query, nil))
		return reply
	}
	reply := get("hub.mode=subscribe&hub.verify_token=open+sesame&hub.challenge=<b>1")
	testkit.Equal(t, fmt.Sprint(reply.Code, " ", reply.Body, " ", reply.Header().Get("Content-Type")), "200 <b>1 text/plain; charset=utf-8")
	testkit.Equal(t, get("hub.mode=subscribe&hub.verify_token=open&hub.challenge=1").Code, http.StatusForbidden)
	testkit.Equal(t, get("hub.mode=other&hub.verify_token=open+sesame&hub.challenge=1").Code, http.StatusForbidden)
	testkit.Equal(t, get("hub.mode=subscribe&hub.verify_token=open+sesame").Code, http.StatusBadRequest)
	delete(settings, "verify_token")
	testkit.Equal(t, get("hub.mode=subscribe&hub.verify_token=&hub.challenge=1").Code, http.StatusForbidden)
}

func TestWhatAWebhookGives(t *testing.T) {
	t.Parallel()
	hook := conformance.Hook(t, plugin(), newGraph(t).settings(), "")
	const annSays = ann + " in " + ann + ": "
	for _, test := range []struct {
		name, secret string
		body         []byte
		status       int
		want         string
	}{
		{"forged", "guess", carrying(hello()), 401, ""},
		{"malformed", appSecret, []byte(`{"entry":`), 400, ""},
		{"something else", appSecret, []byte(`{}`), 400, ""},
		{"stale", appSecret, carrying(hello(daysAgo(8))), 400, ""},
		{"undated", appSecret, carrying(hello(object{"timestamp": nil})), 400, ""},
		{"retried for days", appSecret, carrying(hello(daysAgo(6))), 200, annSays + `"hello"`},
		{"for another number", appSecret, notify(object{"metadata": object{"phone_number_id": "7"}, "messages": []any{hello()}}), 200, ""},
		{"in a group", appSecret, carrying(hello(object{"group_id": "abc"})), 200, ""},
		{"behind odd ones", appSecret, carrying(7, from(ann, "text", 7), from(ann, "reaction", object{}), hello(daysAgo(8)), hello()), 200, annSays + `"hello"`},
		{"forwarded", appSecret, carrying(hello(object{"context": object{"forwarded": true}})), 200, annSays + `"" on "hello"`},
		{"a hidden number", appSecret, carrying(hello(object{"from": nil, "from_user_id": "US.77"})), 200, `US.77 in US.77: "hello"`},
		{"a place", appSecret, carrying(from(ann, "location", object{"latitude": 1.5, "longitude": -2, "name": "Pier"})), 200, annSays + `"Location: 1.5, -2 Pier"`},
		{"a document", appSecret, carrying(from(ann, "document", object{"id": "1", "filename": "a.pdf", "caption": "read"})), 200, annSays + `"read" with a.pdf`},
	} {
		status, stored := hook.Post(signed("", test.secret, test.body))
		if got := conformance.Gist(stored...); status != test.status || got != test.want {
			t.Errorf("%s: got %d %s; want %d %s", test.name, status, got, test.status, test.want)
		}
	}
}

func TestAVoiceNoteComesWithItsSendersNames(t *testing.T) {
	t.Parallel()
	_, stored := conformance.Hook(t, plugin(), newGraph(t).settings(), "").Post(signed("", appSecret, notify(object{
		"contacts": []object{{"wa_id": ann[1:], "profile": object{"name": "Ann"}}, {"wa_id": bob[1:], "profile": object{"name": "Bob"}}},
		"messages": []any{from(ann, "audio", object{"id": "5", "voice": true}, object{"from_user_id": "US.77"})},
	})))
	m := stored[0]
	testkit.Equal(t, fmt.Sprint(m.GetSenderName(), " ", m.GetSenderAlias(), " ", m.GetAttachments()[0].GetVoice()), "Ann US.77 true")
}

func TestAForwardedVoiceNoteIsNotItsSendersWords(t *testing.T) {
	t.Parallel()
	hook := conformance.Hook(t, plugin(), newGraph(t).settings(), "")
	for _, mark := range []string{"forwarded", "frequently_forwarded"} {
		_, stored := hook.Post(signed("", appSecret, carrying(from(ann, "audio", object{"id": "5", "voice": true}, object{"context": object{mark: true}}))))
		testkit.Equal(t, voices(stored[0]), "[false] Forwarded")
	}
}

func TestAWebhookWithoutASecretHasToBeAllowed(t *testing.T) {
	t.Parallel()
	settings := newGraph(t).settings()
	delete(settings, "app_secret")
	failtest.Is(t, start(t, settings, "").Connect(), chatapi.Auth, "app_secret")
	status, _ := conformance.Hook(t, plugin(), settings, "").Post(signed("", "", carrying(hello())))
	testkit.Equal(t, status, http.StatusUnauthorized)
	settings["allow_unsigned"] = true
	_, stored := conformance.Hook(t, plugin(), settings, "").Post(signed("", "", carrying(hello())))
	testkit.Equal(t, len(stored), 1)
}

func TestALateFailureIsLogged(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	c, err := newCloud(settings{PhoneNumberID: numberID, AccessToken: accessToken}, hclog.New(&hclog.LoggerOptions{Output: &log}))
	testkit.Must(t, err)
	_, _, err = c.parse(notify(object{"statuses": []object{{"status": "failed", "recipient_user_id": "US.77", "errors": []object{{"code": 131047}}}}}))
	if err != nil || !strings.Contains(log.String(), "24 hours") || !strings.Contains(log.String(), "to=US.77") {
		t.Errorf("got %v, and the log %q", err, log.String())
	}
}

func TestAnOddMessageCostsNoOther(t *testing.T) {
	t.Parallel()
	c, err := newCloud(settings{PhoneNumberID: numberID, AccessToken: accessToken}, hclog.NewNullLogger())
	testkit.Must(t, err)
	keys := rapid.SampledFrom([]string{"id", "from", "from_user_id", "timestamp", "type", "text", "image", "interactive", "location", "context"})
	values := rapid.SampledFrom([]any{nil, "", "a/b", "12", 1e30, -1, true, []any{1}, object{}, object{"id": 1}, object{"id": "1", "body": "x"}})
	rapid.Check(t, func(t *rapid.T) {
		messages, _, err := c.parse(carrying(hello(rapid.MapOf(keys, values).Draw(t, "fields")), hello(object{"id": "good"})))
		if err != nil || messages[len(messages)-1].GetId() != "good" {
			t.Fatalf("got %v, %v", messages, err)
		}
		for _, m := range messages {
			if chat := m.GetAddress().GetChat(); m.GetId() == "" || m.GetSender() == "" || chat != m.GetSender() || strings.Contains(chat, "/") {
				t.Fatalf("got %v", m)
			}
		}
	})
}
