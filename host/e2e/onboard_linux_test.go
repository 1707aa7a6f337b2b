package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
)

// newcomer has a bot and no token for it yet.
func newcomer(t *testing.T) (*standIns, *telegramtest.Server) {
	bot := telegramtest.New(t)
	return newFixture(t, fmt.Sprintf("[channels_config.telegram]\napi_url = %q\n", bot.URL), says("Hello.")).standIns().systemd(), bot
}

func TestTheWizardConnectsTelegram(t *testing.T) {
	s, bot := newcomer(t)
	term := &terminal{fixture: s.fixture, cmd: s.command("onboard", "--channels-only")}
	var err error
	term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	s.must(err)
	s.Cleanup(func() { _, _ = term.cmd.Wait(), term.tty.Close() })
	go func() { _, _ = term.tty.WriteTo(term) }()

	for _, exchange := range [][2]string{
		{"from a chat app", "/telegram\r"},
		{"@BotFather", "123456:" + strings.Repeat("W", 35) + "\r"},
		{"Change the answers", "\r"},
		{"@BotFather", bot.Token + "\r"},
		{"(?s)@reef_bot.*Install Reef as a service", "\r"},
	} {
		term.expect(exchange[0])
		term.send(exchange[1])
	}
	bind := term.expect(`(/bind \S+)\n`)[1]
	s.matches(s.read(filepath.Join(s.home, "calls")), `(?s)enable reef.service.*enable-linger.*start reef.service`)
	s.daemon() // As systemd would.
	bot.Say(101, bind)
	term.expect("You are linked")
	term.succeeds()
	bot.Say(101, "hi")
	bot.AwaitText(101, "Hello.")
}

func TestAScriptConnectsTelegram(t *testing.T) {
	s, bot := newcomer(t)
	onboard := func(channel, input string) string {
		cmd := s.command("onboard", "--channel", channel)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		return fmt.Sprint(string(out), err)
	}
	s.run(false, "pass --channel NAME", "onboard", "--channels-only")
	s.matches(onboard("pigeon", "x"), `no channel is named "pigeon"`)
	s.matches(onboard("telegram", ""), "no settings were given; pipe in bot_token")
	s.matches(onboard("telegram", "Bot token: 1"), "isn't a bot's token")
	s.matches(onboard("telegram", "api_url=x\nx"), "line 2 of the input")
	s.matches(onboard("telegram", "bot_tokn = 'x'"), "bot_token")
	s.run(false, "pipe the secrets in", "channel", "add", "telegram", "bot_token=x")
	s.matches(onboard("telegram", "123456:"+strings.Repeat("W", 35)), `telegram is saved, and doesn't work yet.*\nexit status 1`)
	bind := s.matches(onboard("telegram", "\ufeff"+bot.Token+"\r\n"), `\n(/bind \S+)\n<nil>`)[1]
	s.matches(s.read(filepath.Join(s.home, ".reef", "config.toml")), `bot_token = .enc2:`)

	s.daemon()
	bot.Say(101, bind)
	bot.Say(101, "hi")
	bot.AwaitText(101, "Hello.")
	s.matches(onboard("telegram", bot.Token), "linked as its owner already")
}
