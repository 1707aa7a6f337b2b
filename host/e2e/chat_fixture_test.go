package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// The senders that a chatFixture's config knows, and a group.
const (
	theOwner, aMember, aStranger = 101, 102, 999
	aGroup                       = -500
)

// chatFixture is a home whose config has a Telegram bot.
type chatFixture struct {
	*fixture
	telegram *telegramtest.Server
}

// newChatFixture takes top-level keys, and keys of the channel's table. Unless those say otherwise, it admits the owner and a member.
func newChatFixture(tb testing.TB, top, channel string, replies ...modelserver.Reply) *chatFixture {
	c := &chatFixture{fixture: newFixture(tb, "", replies...), telegram: telegramtest.New(tb)}
	c.configure(top, channel)
	return c
}

func (c *chatFixture) configPath() string { return filepath.Join(c.home, ".reef", "config.toml") }

func (c *chatFixture) configure(top, channel string) {
	if !strings.Contains(channel, "allowed_users") {
		channel += fmt.Sprintf("\nallowed_users = [%d, '%d']", theOwner, aMember)
	}
	if !strings.Contains(top, "owner =") {
		top += fmt.Sprintf("\nowner = ['telegram:%d']", theOwner)
	}
	c.write(c.configPath(), fmt.Sprintf(`default_provider = 'custom:%s'
default_model = 'scripted'
reliability.channel_initial_backoff_secs = 1
cost.prices.scripted = {input = 0, output = 0}
%s
[channels_config.telegram]
bot_token = '%s'
api_url = '%s'
%s
`, c.model.URL, top, c.telegram.Token, c.telegram.URL, channel))
}

// ask has someone write in private, and waits for a reply with some text.
func (c *chatFixture) ask(user int64, text, want string) telegramtest.Message {
	c.Helper()
	c.telegram.Say(user, text)
	return c.telegram.AwaitText(user, want)
}

// shown lists the texts that a chat shows.
func (c *chatFixture) shown(chat int64) (texts []string) {
	for _, m := range c.telegram.Messages(chat) {
		texts = append(texts, m.Shown)
	}
	return texts
}

// shows checks a chat's messages, all of them.
func (c *chatFixture) shows(chat int64, want ...string) {
	c.Helper()
	if !testkit.Eventually(func() bool { return slices.Equal(c.shown(chat), want) }) {
		c.Fatalf("chat %d shows %q, want %q", chat, c.shown(chat), want)
	}
}

// settles waits until the daemon has answered and sent all that it has taken.
func (c *chatFixture) settles() {
	c.Helper()
	c.telegram.Await(func() bool { return c.telegram.Unconfirmed() == 0 })
	c.status(`0 unanswered, 0 unsent`)
}

func (c *chatFixture) status(pattern string) {
	c.Helper()
	var out string
	testkit.Eventually(func() bool {
		out = c.host("status")
		return matched(pattern, out)
	})
	c.matches(out, pattern)
}

// said is the last line of the newest user's message in a request.
func said(r modelserver.Request) string {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" {
			return m.Content[strings.LastIndex(m.Content, "\n")+1:]
		}
	}
	return ""
}

// echoes has the model answer "re: TEXT". A text that starts with "slow" is answered only after release.
func (c *chatFixture) echoes() (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	c.Cleanup(release)
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		if strings.HasPrefix(said(r), "slow") {
			<-released
		}
		return says("re: " + said(r))
	})
	return release
}

func matched(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func tally(texts []string) map[string]int {
	counts := map[string]int{}
	for _, text := range texts {
		counts[text]++
	}
	return counts
}
