package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestLongReplyArrivesWholeAndInOrder(t *testing.T) {
	var code strings.Builder
	for i := 0; code.Len() < 5500; i++ {
		fmt.Fprintf(&code, "if a < %d && b { return }\n", i)
	}
	c := newChatFixture(t, "", "", says("Here:\n\n```go\n"+code.String()+"```\n\nThe end."))
	c.daemon()
	c.telegram.Fail("sendMessage", 1, telegramtest.Fault{Status: 503})
	c.ask(theOwner, "code", "The end.")
	var arrived strings.Builder
	for _, m := range c.telegram.Messages(theOwner) {
		for line := range strings.SplitSeq(m.Shown, "\n") {
			if strings.HasPrefix(line, "if ") {
				arrived.WriteString(line + "\n")
				c.matches(m.Text, `(?s)<pre>.*</pre>`)
			}
		}
	}
	if arrived.String() != code.String() {
		t.Errorf("the code arrived as %q", c.shown(theOwner))
	}
}

func TestRefusedMarkupFallsBackToTheOriginalText(t *testing.T) {
	const reply = "**From: Ann <ann@example.com>** & others"
	c := newChatFixture(t, "", "", says(reply), says(reply))
	c.daemon()
	c.matches(c.ask(theOwner, "who?", "From: Ann <ann@example.com> & others").Text, `^<b>From`)
	c.telegram.RefuseMarkup()
	c.telegram.SayIn(aGroup, 7, theOwner, "who?")
	if m := c.telegram.AwaitText(aGroup, reply); m.ParseMode != "" || m.Thread != 7 {
		t.Errorf("got %+v; want plain text in topic 7", m)
	}
	c.settles()
	c.shows(aGroup, reply)
}

func TestSendsThatGoWrong(t *testing.T) {
	for name, test := range map[string]struct {
		fault           telegramtest.Fault
		times, arrivals int
		status          string
	}{
		"never arrived":    {telegramtest.Fault{Status: 503}, 2, 1, `0 unsent\n$`},
		"arrived unheard":  {telegramtest.Dropped(), 1, 2, `telegram:101 .* may have arrived twice`},
		"always unheard":   {telegramtest.Dropped(), -1, 2, `0 unsent\n.*telegram:101 .* is uncertain`},
		"bad gateway":      {telegramtest.Fault{Status: 502, Act: true}, -1, 2, `is uncertain`},
		"refused for good": {telegramtest.Blocked(), -1, 0, `0 unsent\n.*telegram:101 .* failed .*blocked`},
		"service is down":  {telegramtest.Fault{Status: 503}, -1, 0, `1 unsent\n.*telegram:101 .* will be tried again`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChatFixture(t, "", "", says("hello"))
			c.telegram.Fail("sendMessage", test.times, test.fault)
			d := c.daemon()
			c.telegram.Say(theOwner, "hi")
			c.shows(theOwner, slices.Repeat([]string{"hello"}, test.arrivals)...)
			c.status(test.status)
			if test.arrivals > 0 {
				c.shows(theOwner, slices.Repeat([]string{"hello"}, test.arrivals)...)
				return
			}
			d.kill()
			c.telegram.Hook("sendMessage", nil)
			c.daemon()
			c.host("channel", "resend")
			c.shows(theOwner, "hello")
		})
	}
}

func TestOutageDoesNotUseUpTheResend(t *testing.T) {
	c := newChatFixture(t, "", "", says("hello"))
	c.daemon()
	c.telegram.Await(func() bool { return len(c.telegram.Calls("setMyCommands")) > 0 })
	for _, method := range []string{"sendMessage", "getMe"} {
		c.telegram.Fail(method, -1, telegramtest.Fault{Status: 502})
	}
	c.telegram.Say(theOwner, "hi")
	c.status(`will be tried again: .*getMe`)
	for _, method := range []string{"sendMessage", "getMe"} {
		c.telegram.Hook(method, nil)
	}
	c.shows(theOwner, "hello")
}

func TestRetryAfterIsHonouredAcrossARestart(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.telegram.Fail("sendMessage", 1, telegramtest.Flood(3))
	d := c.daemon()
	c.telegram.Say(theOwner, "one")
	c.telegram.Say(theOwner, "two")
	c.status("will be tried again")
	d.kill()
	c.daemon()
	c.shows(theOwner, "re: one", "re: two")
	if sends := c.telegram.Calls("sendMessage"); sends[1].At.Sub(sends[0].At) < 3*time.Second {
		t.Errorf("it tried again after %s", sends[1].At.Sub(sends[0].At))
	}
}

func TestRepeatedUpdateIsAnsweredOnce(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	d := c.daemon()
	update := c.telegram.Say(theOwner, "one")
	c.settles()
	d.kill()
	c.telegram.Reoffer(update)
	c.telegram.Say(theOwner, "two")
	c.daemon()
	c.settles()
	c.shows(theOwner, "re: one", "re: two")
	if n := len(c.model.Requests()); n != 2 {
		t.Errorf("the model was called %d times", n)
	}
}

func TestPollConflictIsShownAndPasses(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.telegram.Fail("getUpdates", 2, telegramtest.Conflict())
	d := c.daemon()
	c.status(`channel:telegram +error: .*(another|second)`)
	c.ask(theOwner, "hi", "re: hi")
	c.status(`channel:telegram +ok`)
	polls := c.telegram.Calls("getUpdates")
	if first, second := polls[1].At.Sub(polls[0].At), polls[2].At.Sub(polls[1].At); first < time.Second || second < 2*time.Second {
		t.Errorf("it waited %s and then %s", first, second)
	}
	if n := strings.Count(d.log(), "[WARN]"); n != 1 {
		t.Errorf("it warned %d times", n)
	}
}

func TestTokenStaysOutOfLogsAndStatus(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.telegram.Fail("getUpdates", -1, telegramtest.Fault{})
	d := c.daemon("--log-level", "trace")
	c.status(`channel:telegram +error: .*getUpdates`)
	_, secret, _ := strings.Cut(c.telegram.Token, ":")
	if seen := c.host("status") + c.host("channel", "list") + d.log(); strings.Contains(seen, secret) {
		t.Errorf("the token is in:\n%s", seen)
	}
	c.telegram.Hook("getUpdates", nil)
	c.ask(theOwner, "hi", "re: hi")
}

func TestChatsRunTogetherUpToTheLimitAndEachInOrder(t *testing.T) {
	const chats, limit = 6, 3
	c := newChatFixture(t, fmt.Sprint("channels_config.max_concurrent = ", limit), "allowed_users = ['*']")
	var running, most atomic.Int32
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		defer running.Add(-1)
		for n := running.Add(1); most.Load() < n; {
			most.Store(n)
		}
		testkit.Eventually(func() bool { return most.Load() >= limit })
		return says(said(r))
	})
	for _, text := range []string{"a", "b", "c"} {
		for chat := range int64(chats) {
			c.telegram.Say(200+chat, text)
		}
	}
	c.daemon()
	for chat := range int64(chats) {
		c.shows(200+chat, "a", "b", "c")
	}
	if most.Load() != limit {
		t.Errorf("%d turns ran at once, want %d", most.Load(), limit)
	}
}

func TestFloodIsBoundedAndItsSenderIsTold(t *testing.T) {
	c := newChatFixture(t, "channels_config.max_waiting = 2", "")
	release := c.echoes()
	for i := range 30 {
		c.telegram.Say(aMember, fmt.Sprint("slow ", i))
	}
	c.daemon()
	c.telegram.AwaitText(aMember, "didn't take your latest")
	c.ask(theOwner, "others go on", "re: others go on")
	release()
	c.settles()
	if got := slices.Compact(c.shown(aMember))[1:]; !slices.Equal(got, []string{"re: slow 0", "re: slow 1"}) {
		t.Errorf("after the notice came %q", got)
	}
}
