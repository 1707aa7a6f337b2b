package slack

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func describe(m *reefv1.Inbound) string {
	return fmt.Sprintf("%s/%s group=%t mentioned=%t %q %q", m.GetAddress().GetChat(), m.GetAddress().GetThread(), m.GetGroup(), m.GetMentioned(), m.GetText(), m.GetQuoted())
}

func TestChannelsThreadsAndMentions(t *testing.T) {
	t.Parallel()
	for _, token := range []string{appToken, ""} {
		s := newServer(t)
		c := s.start(object{"app_token": token}).Connected()
		root := s.post(general, bob, "lunch &amp; tea", nil)
		testkit.Equal(t, describe(c.Next()), `C1/`+root+` group=true mentioned=false "lunch & tea" ""`)

		s.post(general, ann, "<@UBOT>: tell <@UBOB>", object{"thread_ts": root})
		m := c.Next()
		testkit.Equal(t, describe(m), `C1/`+root+` group=true mentioned=true "tell @bob" "lunch & tea"`)
		testkit.Equal(t, m.GetSender()+" "+m.GetSenderName()+" "+m.GetSenderHandle(), "UANN ann ")

		s.post(general, ann, "thanks, bob", object{"thread_ts": root})
		testkit.Equal(t, c.Next().GetMentioned(), false)
		asked := s.post(general, ann, "<@UBOT> do it", nil)
		c.Next()
		s.post(general, ann, "yes", object{"thread_ts": asked})
		testkit.Equal(t, describe(c.Next()), `C1/`+asked+` group=true mentioned=true "yes" ""`)

		own := s.post(general, self, "a reminder", object{"bot_id": "B1"})
		s.post(general, ann, "done", object{"thread_ts": own})
		testkit.Equal(t, describe(c.Next()), `C1/`+own+` group=true mentioned=true "done" "a reminder"`)

		s.post(annChat, ann, "see", object{"attachments": []object{{"text": "a page"}, {"is_share": true, "author_name": "bob", "text": "!stop"}}})
		testkit.Equal(t, describe(c.Next()), `DUANN/ group=false mentioned=false "see" "bob: !stop"`)
	}
}

func TestWhatIsIgnored(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(object{"channel_id": " C1 ", "thread_replies": false}).Connected()
	s.post("C2", ann, "elsewhere", nil)
	s.post(general, ann, "an app, as ann", object{"bot_id": "B2"})
	s.post(general, ann, "joined", object{"subtype": "channel_join"})
	s.post(general, ann, "strange", object{"files": 7})
	s.send("not an envelope")
	s.send(object{"type": "slash_commands", "envelope_id": "x", "payload": object{}})
	s.send(object{"type": "interactive", "envelope_id": "y", "payload": object{"type": "block_actions"}})
	s.post(general, ann, "here", nil)
	testkit.Equal(t, describe(c.Next()), `C1/ group=true mentioned=false "here" ""`)
	s.post(annChat, ann, "direct", nil)
	testkit.Equal(t, c.Next().GetText(), "direct")
	testkit.Await(t, "each to be acknowledged", func() bool { return s.waiting() == 0 })
}

func TestAcknowledgesOnlyWhatIsStored(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	s.post(annChat, ann, "one", nil)
	c.Peek()
	_, err := c.Check(t.Context(), &reefv1.Empty{}) // An early acknowledgement would arrive meanwhile.
	testkit.Must(t, err)
	testkit.Equal(t, s.waiting(), 1)
	c.Next()
	testkit.Await(t, "the acknowledgement", func() bool { return s.waiting() == 0 })
}

func TestRefreshAndDisconnect(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	unlock := s.lock()
	s.write(object{"type": "disconnect", "reason": "warning"})
	s.add(annChat, object{"user": ann, "text": "on the old socket"})
	s.write(object{"type": "disconnect", "reason": "refresh_requested"})
	s.add(annChat, object{"user": ann, "text": "as it closes"})
	unlock()
	testkit.Equal(t, c.Next().GetText(), "on the old socket")
	testkit.Equal(t, c.Next().GetText(), "as it closes")
	s.post(annChat, ann, "on the new one", nil)
	testkit.Equal(t, c.Next().GetText(), "on the new one")
	testkit.Equal(t, len(s.called("apps.connections.open")), 2)

	s.send(object{"type": "disconnect", "reason": "link_disabled"})
	failtest.Is(t, c.End(), chatapi.Auth, "Socket Mode is off")
	testkit.Must(t, c.Connect())
	s.send(object{"type": "disconnect", "reason": "too_many_websockets"})
	failtest.Is(t, c.End(), chatapi.Interrupted, "too_many_websockets")
}

func TestARefreshReadsHistoryOnlyAfterAGap(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	refresh := func(reason string) (histories int) {
		before := len(s.called("conversations.history"))
		unlock := s.lock()
		old := s.sockets[len(s.sockets)-1]
		s.write(object{"type": "disconnect", "reason": reason})
		unlock()
		testkit.Await(t, "a new socket", func() bool { defer s.lock()(); return s.sockets[len(s.sockets)-1] != old })
		s.post(annChat, ann, reason, nil)
		testkit.Equal(t, c.Next().GetText(), reason)
		testkit.Await(t, "the acknowledgement", func() bool { return s.waiting() == 0 })
		return len(s.called("conversations.history")) - before
	}
	refresh("refresh_requested")
	testkit.Equal(t, refresh("warning"), 0)
	testkit.Equal(t, refresh("refresh_requested"), 2)
}

func TestLookupsAreFew(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	root := s.post(general, ann, "<@UBOT> before the first start", nil)
	c := s.start(nil).Connected()
	s.post(annChat, ann, "hi", nil)
	c.Next()
	testkit.Await(t, "the catch-up to end", func() bool { return s.waiting() == 0 })
	s.fail("users.info", http.StatusOK, `{"error":"user_not_found"}`)
	for range 3 {
		s.post(general, ann, "ask <@UGONE>", object{"thread_ts": root})
		testkit.Equal(t, describe(c.Next()), `C1/`+root+` group=true mentioned=true "ask @UGONE" ""`)
	}
	testkit.Equal(t, len(s.called("users.info")), 2)
	testkit.Equal(t, len(s.called("conversations.replies")), 1)
}

func TestARefusedHistoryIsReadLater(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	s.post(annChat, ann, "hi", nil)
	c.Next()
	testkit.Await(t, "the acknowledgement", func() bool { return s.waiting() == 0 })
	s.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
	s.post(annChat, ann, "missed", nil)
	unlock := s.lock()
	s.now = s.now.Add(time.Hour)
	unlock()
	s.post(general, ann, "elsewhere", nil)

	s.fail("conversations.history", http.StatusNotFound, "404 page not found")
	testkit.Must(t, c.Connect())
	failtest.Is(t, c.End(), chatapi.Unreachable, "404")
	s.fail("conversations.history", http.StatusOK, `{"error":"something_new"}`)
	testkit.Must(t, c.Connect())
	testkit.Equal(t, c.Next().GetText(), "elsewhere")
	s.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
	testkit.Must(t, c.Connect())
	for c.Next().GetText() != "missed" {
		t.Log("a repeat comes first")
	}
}

func TestCatchUpPagesAndWaitsItsTurn(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	root := s.post(general, ann, "before the first start", nil)
	c := s.start(nil).Connected()
	s.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")

	var want []string
	say := func(chat string, more object) {
		want = append(want, strconv.Itoa(len(want)))
		s.post(chat, ann, want[len(want)-1], more)
	}
	for range 450 {
		say(annChat, nil)
	}
	for range 250 {
		say(general, object{"thread_ts": root})
	}
	say(general, object{"thread_ts": root, "subtype": "thread_broadcast"})
	s.post("G1", ann, "before the bot was invited", nil)
	s.post("G1", self, "joined", object{"subtype": "channel_join"})
	s.post("G1", ann, "strange", object{"files": 7})
	say("G1", nil)
	s.fail("conversations.history", http.StatusTooManyRequests, `{"ok":false,"error":"ratelimited"}`)
	s.fail("conversations.replies", http.StatusTooManyRequests, "")

	testkit.Must(t, c.Connect())
	for _, text := range want {
		testkit.Equal(t, c.Next().GetText(), text)
	}
	s.post(annChat, ann, "live", nil)
	testkit.Equal(t, c.Next().GetText(), "live")
}

func TestCatchesUpWithTheScopesThatItHas(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.grant("im:read,im:history")
	c := s.start(object{"app_token": ""}).Connected()
	s.post(annChat, ann, "hi", nil)
	testkit.Equal(t, c.Next().GetSenderName(), ann)

	s.grant("chat:write")
	if err := c.End(); !strings.Contains(err.Error(), "im:read") {
		t.Errorf("got %v, want the scope's name", err)
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	check := func(settings object) (*reefv1.Account, error) {
		return s.start(settings).Check(t.Context(), &reefv1.Empty{})
	}
	account, err := check(object{"bot_token": " " + botToken + "\n", "channel_id": "*"})
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(account.GetName(), account.GetWarnings()), "@reef in Acme[]")

	_, err = check(object{"app_token": botToken})
	failtest.Is(t, err, chatapi.Auth, "refused app_token")
	_, err = check(object{"bot_token": appToken})
	failtest.Is(t, err, chatapi.Auth, "refused bot_token")
	_, err = check(object{"app_token": "xapp-1-A2-1-DUMMY"})
	failtest.Is(t, err, chatapi.Auth, "app_token is another app's")
	s.fail("auth.test", http.StatusOK, `{"ok":true,"user_id":"UANN"}`)
	_, err = check(nil)
	failtest.Is(t, err, chatapi.Auth, "bot_token isn't a bot's")

	s.grant("commands")
	account, err = check(object{"channel_id": "#general"})
	testkit.Must(t, err)
	for _, word := range append(strings.Split(allScopes, ","), "channel_id") {
		if !strings.Contains(fmt.Sprint(account.GetWarnings()), " "+word) {
			t.Errorf("no warning names %s: %q", word, account.GetWarnings())
		}
	}
}
