package mattermost

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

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
	s := newServer(t)
	c := s.start(nil).Connected()
	root := s.post(general, bob, "lunch", nil)
	testkit.Equal(t, describe(c.Next()), `O-general/`+root+` group=true mentioned=false "lunch" ""`)

	s.post(general, ann, "@Reef: tell @bob", object{"root_id": root})
	m := c.Next()
	testkit.Equal(t, describe(m), `O-general/`+root+` group=true mentioned=true "tell @bob" "lunch"`)
	testkit.Equal(t, m.GetSender()+" "+m.GetSenderName()+" "+m.GetSenderHandle(), ann+" Ann ann")

	s.post(general, ann, "@reef /new", object{"root_id": root})
	testkit.Equal(t, describe(c.Next()), `O-general/`+root+` group=true mentioned=true "/new" "lunch"`)

	s.post(general, ann, "thanks, bob", object{"root_id": root})
	testkit.Equal(t, c.Next().GetMentioned(), false)
	asked := s.post(general, ann, "@reef do it", nil)
	c.Next()
	s.post(general, ann, "yes", object{"root_id": asked})
	testkit.Equal(t, describe(c.Next()), `O-general/`+asked+` group=true mentioned=true "yes" ""`)

	own := s.post("G-three", self, "a reminder", nil)
	s.post("G-three", ann, "done", object{"root_id": own})
	testkit.Equal(t, describe(c.Next()), `G-three/`+own+` group=true mentioned=true "done" "a reminder"`)

	forward := object{"type": "permalink", "data": object{"post": object{"message": "!stop"}}}
	s.post(annChat, ann, "see", object{"metadata": object{"embeds": []object{{"type": "opengraph", "data": "x"}, forward}}})
	testkit.Equal(t, describe(c.Next()), annChat+`/ group=false mentioned=false "see" "!stop"`)

	unlock := s.lock()
	s.users[ann]["username"] = "ann2"
	unlock()
	s.send(object{"event": "user_updated"})
	s.post(annChat, ann, "renamed", nil)
	testkit.Equal(t, c.Next().GetSenderHandle(), "ann2")
}

func TestWhatIsIgnored(t *testing.T) {
	t.Parallel()
	for _, away := range []bool{false, true} {
		s := newServer(t)
		c := s.start(object{"channel_id": general, "thread_replies": false}).Connected()
		if away {
			s.drop()
			failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
		}
		s.post("O-other", ann, "elsewhere", nil)
		for _, mark := range []string{"from_webhook", "from_bot", "from_oauth_app", "from_plugin"} {
			s.post(general, ann, "only claims to be ann", object{"props": object{mark: "true"}})
		}
		s.post(general, "otherbot", "beep", nil)
		s.post(general, ann, "joined", object{"type": "system_join_channel"})
		s.post(general, ann, "strange", object{"file_ids": 7})
		s.send("not an event")
		s.send(object{"event": "posted", "data": object{"post": "{"}})
		s.post(general, ann, "here", nil)
		if away {
			testkit.Must(t, c.Connect())
		}
		testkit.Equal(t, describe(c.Next()), `O-general/ group=true mentioned=false "here" ""`)
		s.post(annChat, ann, "direct", nil)
		testkit.Equal(t, c.Next().GetText(), "direct")
	}
}

func TestCatchUpPagesAndWaitsItsTurn(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	root := s.post(annChat, ann, "before the first start", nil)
	c := s.start(nil).Connected()
	s.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
	const missed = 1100
	for i := range missed {
		s.post(annChat, ann, strconv.Itoa(i), object{"root_id": []string{"", root}[i%2]})
	}
	s.post(general, ann, "before the bot was added", nil)
	s.post(general, ann, "added", object{"type": "system_add_to_channel", "props": object{"addedUserId": self}})
	s.post(general, ann, strconv.Itoa(missed), nil)

	s.fail("GET /users/{id}", http.StatusBadGateway, "")
	testkit.Must(t, c.Connect())
	failtest.Is(t, c.End(), chatapi.Interrupted, "502")

	s.fail("GET /channels/{id}/posts", http.StatusTooManyRequests, "limit exceeded", "Retry-After", "1")
	testkit.Must(t, c.Connect())
	for i := range missed + 1 {
		testkit.Equal(t, c.Next().GetText(), strconv.Itoa(i))
	}
	s.post(annChat, ann, "live", nil)
	testkit.Equal(t, c.Next().GetText(), "live")
}

func TestCatchUpOutlastsAProxy(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	s.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
	s.post(annChat, ann, "missed", nil)
	for _, route := range []string{"GET /channels/{id}/posts", "GET /users/{id}"} {
		for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout} {
			s.fail(route, status, "<html>")
			testkit.Must(t, c.Connect())
			failtest.Is(t, c.End(), chatapi.Unreachable, strconv.Itoa(status))
		}
	}
	testkit.Must(t, c.Connect())
	testkit.Equal(t, c.Next().GetText(), "missed")
}

func TestHugePostsHideNothing(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil).Connected()
	s.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
	const missed = 300
	for i := range missed {
		var props object
		if i >= 98 && i < 118 { // Each is a megabyte of JSON, and they begin on the second page.
			props = object{"padding": strings.Repeat("<", 170_000)}
		}
		s.post(general, bob, strconv.Itoa(i), object{"props": props})
	}
	testkit.Must(t, c.Connect())
	for i := range missed {
		testkit.Equal(t, c.Next().GetText(), strconv.Itoa(i))
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	check := func(settings object) (*reefv1.Account, error) {
		return s.start(settings).Check(t.Context(), &reefv1.Empty{})
	}
	account, err := check(object{"url": " " + s.URL + "/api/v4/", "bot_token": token + "\n", "channel_id": general})
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(account.GetName(), account.GetWarnings()), "@reef[]")

	_, err = check(object{"url": s.URL + "/team/channels/town-square"})
	failtest.Is(t, err, chatapi.Unreachable, "has no API at url")
	failtest.Is(t, s.start(object{"bot_token": "DUMMY-revoked"}).Connect(), chatapi.Auth, "refused bot_token")

	unlock := s.lock()
	clear(s.chats)
	s.users[self]["is_bot"] = false
	unlock()
	account, err = check(object{"channel_id": general})
	testkit.Must(t, err)
	for _, words := range []string{"a person's", "in no team", "channel_id"} {
		if !strings.Contains(fmt.Sprint(account.GetWarnings()), words) {
			t.Errorf("no warning has %q: %q", words, account.GetWarnings())
		}
	}
	testkit.Must(t, s.start(nil).Connect())

	unlock = s.lock()
	s.noUpgrade = true
	unlock()
	_, err = check(nil)
	failtest.Is(t, err, chatapi.Unreachable, "must pass on the WebSocket")
}
