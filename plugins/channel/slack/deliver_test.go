package slack

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestButtonsAndEdits(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	root := s.post(general, self, "first", nil)
	to := &reefv1.Address{Chat: general, Thread: root}
	sent, err := c.Deliver(t.Context(), &reefv1.Outbound{Address: to, Text: "May I?", Buttons: []*reefv1.Button{
		{Label: strings.Repeat("长", 90), Value: "long"}, {Label: "Deny", Value: "/deny a1"},
	}})
	testkit.Must(t, err)
	testkit.Equal(t, s.press(general, ann, "Deny"), true)
	m := c.Next()
	testkit.Equal(t, describe(m)+m.GetSender()+m.GetButton(), `C1/`+root+` group=true mentioned=false "" ""UANN/deny a1`)

	long := strings.Repeat("&", 3000)
	edited, err := c.Deliver(t.Context(), &reefv1.Outbound{Address: to, Text: long, Plain: true, Replaces: sent.GetId()})
	testkit.Must(t, err)
	testkit.Equal(t, edited.GetId(), sent.GetId())
	testkit.Equal(t, strings.Join(s.shown(general), "|"), long)
	testkit.Equal(t, s.press(general, ann, "Deny"), false)

	_, err = c.Deliver(t.Context(), &reefv1.Outbound{Address: to, Text: "gone", Replaces: "1.000001"})
	failtest.Is(t, err, chatapi.NotFound, "message_not_found")
}

func TestTheModelCanMentionNobody(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil)
	const text = "<!channel> <@UANN> @here <https://example.com|a> *2*"
	for _, out := range []*reefv1.Outbound{{Text: escape(text)}, {Text: text, Plain: true}} {
		out.Address = &reefv1.Address{User: ann}
		_, err := c.Deliver(t.Context(), out)
		testkit.Must(t, err)
	}
	testkit.Equal(t, fmt.Sprint(s.shown(annChat)), fmt.Sprint([]string{text, text}))
	for _, args := range s.called("chat.postMessage") {
		testkit.Equal(t, args.Get("text"), "&lt;!channel&gt; &lt;@UANN&gt; @here &lt;https://example.com|a&gt; *2*")
		testkit.Equal(t, args.Get("parse")+args.Get("link_names"), "none")
	}
}

func TestFailuresHaveTheirKinds(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil)
	out := &reefv1.Outbound{Address: &reefv1.Address{User: ann}, Text: "hi"}
	for _, tc := range []struct {
		method      string
		status      int
		body, words string
		kind        reefv1.FailureKind
	}{
		{"chat.postMessage", 200, `{"error":"token_revoked"}`, "bot_token", chatapi.Auth},
		{"chat.postMessage", 200, `{"error":"missing_scope","needed":"chat:write"}`, "chat:write", chatapi.Refused},
		{"chat.postMessage", 200, `{"error":"not_in_channel"}`, "/invite", chatapi.Refused},
		{"chat.postMessage", 200, `{"error":"odd ` + botToken + `"}`, "odd", chatapi.Refused},
		{"chat.postMessage", 200, `{"error":"invalid_blocks"}`, "formatting", chatapi.BadMarkup},
		{"chat.postMessage", 200, `{"error":"internal_error"}`, "internal_error", chatapi.Interrupted},
		{"chat.postMessage", 200, `<html>`, "api_url", chatapi.Interrupted},
		{"chat.postMessage", 404, `404 page not found`, "404", chatapi.Unreachable},
		{"chat.postMessage", 403, `<html>`, "firewall", chatapi.Refused},
		{"chat.postMessage", 503, ``, "503", chatapi.Unreachable},
		{"conversations.open", 502, ``, "502", chatapi.Unreachable},
	} {
		s.fail(tc.method, tc.status, tc.body)
		_, err := c.Deliver(t.Context(), out)
		failtest.Is(t, err, tc.kind, tc.words)
	}
	s.fail("chat.postMessage", http.StatusTooManyRequests, `{"error":"ratelimited"}`)
	_, err := c.Deliver(t.Context(), out)
	failtest.Is(t, err, chatapi.RateLimited, "pause")
	failure, _ := reefv1.AsFailure(err)
	testkit.Equal(t, failure.RetryAfter(), time.Second)
	testkit.Equal(t, len(s.shown(annChat)), 0)
}

func TestFiles(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil)
	const content = `{"ok":false,"error":"only a file"}`
	got, err := c.Fetch(t.Context(), &reefv1.Attachment{Ref: s.addFile([]byte(content), "")["id"].(string)})
	testkit.Must(t, err)
	testkit.Equal(t, string(got.GetData()), content)

	_, err = c.Fetch(t.Context(), &reefv1.Attachment{Ref: s.addFile([]byte("x"), s.URL+"/api/conversations.history")["id"].(string)})
	failtest.Is(t, err, chatapi.Refused, "doesn't keep that file")

	out := &reefv1.Outbound{Address: &reefv1.Address{Chat: general, Thread: "1.000001"}, Attachments: []*reefv1.Attachment{{Data: []byte("x")}}}
	s.fail("files.getUploadURLExternal", http.StatusInternalServerError, "")
	_, err = c.Deliver(t.Context(), out)
	failtest.Is(t, err, chatapi.Unreachable, "500")
	_, err = c.Deliver(t.Context(), out)
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprintf("%s", s.shared(general)), "[x]")
	testkit.Equal(t, s.called("files.completeUploadExternal")[0].Get("thread_ts"), "1.000001")
}

// redirects answers in place of the network. It sends each request on to the next address, and notes which had the token.
type redirects struct {
	to     []string
	tokens []bool
}

func (r *redirects) RoundTrip(request *http.Request) (*http.Response, error) {
	r.tokens = append(r.tokens, request.Header.Get("Authorization") == "Bearer "+botToken)
	w := httptest.NewRecorder()
	if len(r.tokens) < len(r.to) {
		http.Redirect(w, request, r.to[len(r.tokens)], http.StatusFound)
	}
	return w.Result(), nil
}

func TestWhereTheTokenGoes(t *testing.T) {
	const files = "https://files.slack.com/a "
	for addresses, want := range map[string]string{
		files: "[true] true",
		files + "https://files-origin.slack.com/a":                   "[true true] true",
		files + "https://slack-files.com/a https://a.slack-edge.com": "[true false false] true",
		files + "https://slack.com/api/auth.revoke":                  "[true] false",
		files + "https://acme.slack.com/?redir=a":                    "[true] false",
		files + "http://slack-files.com/a":                           "[true] false",
		files + "https://not-slack-files.com/a":                      "[true] false",
		strings.Repeat(files, 9):                                     "[true true true true] false",
		"https://slack.com/api/conversations.history":                "[] false",
		"http://files.slack.com/a":                                   "[] false",
		"https://files.slack.com.example.com/a":                      "[] false",
		"https://files.slack.com@example.com/a":                      "[] false",
		"/a":                                                         "[] false",
	} {
		network := &redirects{to: strings.Fields(addresses)}
		b := &bot{settings: settings{APIURL: "https://slack.com/api"}, service: chatapi.Service{HTTP: &http.Client{Transport: network}}}
		_, err := b.transfer(t.Context(), chatapi.Request{URL: network.to[0], Header: chatapi.Bearer(botToken)})
		if got := fmt.Sprint(network.tokens, err == nil); got != want {
			t.Errorf("%s: got %s (%v), want %s", addresses, got, err, want)
		}
	}
}
