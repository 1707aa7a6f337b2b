package email

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/mailkit/mailtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestThreadsBothWays(t *testing.T) {
	t.Parallel()
	const sender = "ann/home%41@example.com"
	p := newProvider(t)
	channel := p.start(object{"imap_port": p.Ports["imap"], "imap_security": "starttls", "smtp_port": p.Ports["smtp"], "smtp_security": "starttls"}).Connected()
	p.receive(from(sender, "", fields{"Subject": "=?utf-8?Q?Caf=C3=A9=0D=0ABcc:_eve?=", "Message-ID": "<1@example.com>", "Reply-To": "eve@example.net"}))
	at := channel.Next().GetAddress()
	testkit.Must(t, deliver(t, channel, at, "**Yes**\n.\nQUIT"))
	reply := p.SentTo(sender)[0]
	subject, _ := reply.Subject()
	got := []string{subject, reply.Get("In-Reply-To"), reply.Get("References"), reply.Get("Auto-Submitted"), reply.Get("Bcc"), reply.Text}
	if want := []string{"Re: Café Bcc: eve", "<1@example.com>", "<1@example.com>", "auto-replied", "", "**Yes**\n.\nQUIT"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !strings.Contains(reply.HTML, "<strong>Yes</strong>") || strings.Contains(at.GetChat(), "/") {
		t.Errorf("got %q, in the chat %q", reply.HTML, at.GetChat())
	}

	for _, links := range []fields{{"In-Reply-To": reply.Get("Message-ID")}, {"References": "<1@example.com> <renamed@relay.example>"}} {
		p.receive(from(sender, "more", links))
		if got := channel.Next().GetAddress(); got.GetThread() != at.GetThread() || got.GetChat() != at.GetChat() {
			t.Errorf("with %v it went to %v, want %v", links, got, at)
		}
	}
	p.receive(from(sender, "another matter", nil))
	if channel.Next().GetAddress().GetThread() == at.GetThread() {
		t.Error("a new mail mailkit.Joined the old thread")
	}
}

func TestAMailToAUserBeginsAThread(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	file := &reefv1.Attachment{Name: "潮\"\r\nBcc: eve.txt", MediaType: "text/plain\r\nBcc: eve", Data: []byte("tide")}
	_, err := p.start(nil).Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{User: ann}, Attachments: []*reefv1.Attachment{file}})
	testkit.Must(t, err)
	got := p.SentTo(ann)[0]
	if got.Get("Subject") != "Reef Message" || got.Get("Auto-Submitted") != "auto-generated" || got.Has("In-Reply-To") || got.Has("Bcc") {
		t.Errorf("got %v", got.Map())
	}
	if len(got.Files) != 1 || string(got.Files[0]) != "tide" || !strings.HasPrefix(got.Names[0], "潮") || strings.Contains(got.Names[0], "\n") {
		t.Errorf("got %q, named %q", got.Files, got.Names)
	}
}

func TestRepliesAreCapped(t *testing.T) {
	t.Parallel()
	channel := newProvider(t).start(object{"max_replies_per_thread": 1})
	var sent []bool
	for _, thread := range []string{"a", "a", "b", "c", "d", "e", ""} {
		err := deliver(t, channel, &reefv1.Address{Chat: ann, Thread: thread}, "hello")
		if sent = append(sent, err == nil); err != nil && !chatapi.Is(err, chatapi.Refused) {
			t.Fatal(err)
		}
	}
	if want := []bool{true, false, true, true, true, false, true}; !slices.Equal(sent, want) {
		t.Errorf("sent %v, want %v", sent, want)
	}
}

func TestFailedSends(t *testing.T) {
	t.Parallel()
	replies := map[string]*smtp.SMTPError{
		"spam@example.com":  {Code: 554, Message: "no " + password},
		"later@example.com": {Code: 451},
		"login@example.com": {Code: 530},
		"relay@example.com": {Code: 554, Message: "Relay access denied"},
		"quota@example.com": {Code: 550, EnhancedCode: smtp.EnhancedCode{5, 4, 5}, Message: "Daily limit"},
	}
	w := mailtest.NewWorld(t, func(c *smtp.Conn, to string) error {
		if reply := replies[to]; reply != nil {
			return reply
		}
		return c.Conn().Close()
	})
	p := newProvider(t)
	channel := p.start(object{"smtp_port": w.Port, "smtp_tls": false})
	for to, want := range map[string]reefv1.FailureKind{
		"spam@example.com": chatapi.Refused, "later@example.com": chatapi.Unreachable, "login@example.com": chatapi.Auth,
		"quota@example.com": chatapi.RateLimited, "silence@example.com": chatapi.Interrupted, "relay@example.com": chatapi.Auth,
		"a@example.com>\r\nRCPT TO:<b@example.com": chatapi.NotFound, "a@example.com, b@example.com": chatapi.NotFound,
	} {
		if err := deliver(t, channel, &reefv1.Address{User: to}, "hello"); !chatapi.Is(err, want) || strings.Contains(err.Error(), password) {
			t.Errorf("to %q: got %v, want %v", to, err, want)
		}
	}
	for name, c := range map[string]struct {
		settings object
		want     reefv1.FailureKind
	}{
		"a server without STARTTLS": {object{"smtp_port": w.Port, "smtp_security": "starttls"}, chatapi.Unreachable},
		"another's certificate":     {object{"smtp_host": "localhost"}, chatapi.Unreachable},
		"another's address":         {object{"smtp_port": w.Port, "smtp_tls": false, "from_address": "bo@bot.example"}, chatapi.Auth},
		"a wrong password":          {object{"password": "mistyped"}, chatapi.Auth},
	} {
		if err := deliver(t, p.start(c.settings), &reefv1.Address{User: ann}, "hello"); !chatapi.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestTheModelsHTMLStaysText(t *testing.T) {
	t.Parallel()
	page, err := htmlOf("Vec<T> 2*3*4 5~10 or 20~30 ~~gone~~ ![map](https://example.net/a.png) [x](javascript:go())\n\n<script>go()</script>\n\n| a |\n|---|\n| 1 |")
	testkit.Must(t, err)
	for _, want := range []string{"Vec&lt;T&gt; 2*3*4 5~10 or 20~30 <del>gone</del>", "map (https://example.net/a.png)", "&lt;script&gt;go()", "<td>1</td>"} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is missing from %s", want, page)
		}
	}
	if strings.Contains(page, "<img") || strings.Contains(page, "javascript:") {
		t.Errorf("got %s", page)
	}
}

// memoryStore spares a test thousands of synced writes.
type memoryStore map[string][]byte

func (s memoryStore) Get(_ context.Context, key string) ([]byte, bool, error) {
	return s[key], s[key] != nil, nil
}

func (s memoryStore) Set(_ context.Context, key string, value []byte) error {
	s[key] = value
	return nil
}

func (s memoryStore) Delete(_ context.Context, key string) error {
	delete(s, key)
	return nil
}

func (s memoryStore) Keys(context.Context, string) ([]string, error) {
	return slices.Sorted(maps.Keys(s)), nil
}

func TestStrangersCrowdOutNoAnsweredThread(t *testing.T) {
	t.Parallel()
	store := memoryStore{}
	ts, h := &threads{store: store}, from(ann, "", nil).header()
	testkit.Must(t, ts.replied(t.Context(), ann, "kept"))
	for i := range maxThreads + 2*pruneEvery {
		testkit.Must(t, ts.heard(t.Context(), &reefv1.Address{Chat: "eve@example.net", Thread: fmt.Sprint(i)}, h))
	}
	if len(store) > maxThreads+pruneEvery || store[threadKey(ann, "kept")] == nil {
		t.Errorf("%d threads are left, and of the answered one %q", len(store), store[threadKey(ann, "kept")])
	}
}
