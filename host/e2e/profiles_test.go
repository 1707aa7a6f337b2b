package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestProfilesInOneDaemon(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.model.Respond(func(r modelserver.Request) modelserver.Reply { return says("from " + r.Model) })
	d := c.daemon()
	auth := []string{"Authorization", "Bearer " + d.gatewayToken()}
	post := func(path, body string, headers ...string) string {
		return d.askGateway("POST", path, body, append(headers, auth...)...)
	}
	const hook, completion = `{"message": "hi"}`, `{"model": "reef", "messages": [{"role": "user", "content": "hi"}]}`

	// It joins a running daemon, with a bot of its own behind a webhook.
	bot := telegramtest.New(t)
	bot.Token += "-WORK"
	c.configure(fmt.Sprintf(`profiles.work.model = 'working'
profiles.work.channels_config.telegram = {bot_token = %q, api_url = %q, allowed_users = [%d], webhook_url = 'https://reef.test/agents/work/telegram'}
profiles.off.enabled = false`, bot.Token, bot.URL, theOwner), "")
	d.logs(`Running channel:telegram.*agent=work`)
	update, err := json.Marshal(bot.Say(theOwner, "hello").Body)
	c.must(err)
	secret := []string{"X-Telegram-Bot-Api-Secret-Token", bot.Calls("setWebhook")[0].Params["secret_token"], "Content-Type", "application/json"}
	c.matches(d.askGateway("POST", "/telegram", string(update), secret...), `^4`)
	c.matches(d.askGateway("POST", "/agents/work/telegram", string(update), secret...), `^200`)
	bot.AwaitText(theOwner, "from working")
	c.ask(theOwner, "hello", "from scripted")
	c.matches(c.host("status"), `work/channel:telegram +ok`)
	c.matches(c.host("--agent-id", "work", "channel", "list"), `telegram +ok`)
	c.host("--agent-id", "work", "channel", "send", "by hand")
	bot.AwaitText(theOwner, "by hand")
	c.matches(c.host("agent", "--agent-id", "work", "-m", "hi"), "from working")
	job := c.matches(c.host("--agent-id", "work", "cron", "add", "0 9 1 1 *", "pwd"), `\b[0-9a-z]{6,}\b`)[0]
	c.matches(c.host("--agent-id", "work", "cron", "run", job), "profiles/work/workspace")

	c.matches(post("/webhook", hook), "from scripted")
	c.matches(post("/webhook", hook, "X-Agent-Id", "work", "X-Idempotency-Key", "k"), "from working")
	c.matches(post("/webhook", hook, "X-Idempotency-Key", "k"), "^422")
	c.matches(post("/v1/chat/completions", completion, "X-Agent-Id", "work"), "from working")
	c.matches(post("/v1/chat/completions", completion, "X-Agent-Id", "nobody"), `^404 {"error":{.*there is no agent`)
	c.matches(post("/agents/off/webhook", hook), `^403 .*is disabled`)
	c.matches(d.askGateway("POST", "/webhook", hook, "X-Agent-Id", "nobody"), `^401`)
	socket := (&daemon{fixture: d.fixture, URL: d.URL + "/agents/work"}).gatewayChat(strings.TrimPrefix(auth[1], "Bearer "))
	socket.send(map[string]any{"type": "message", "content": "hi"})
	c.matches(fmt.Sprint(socket.await("done")), "from working")

	// The active agent answers the gateway, and takes over no other's bot.
	c.host("agents", "use", "work")
	c.matches(post("/webhook", hook), "from working")
	c.matches(d.askGateway("POST", "/telegram", string(update), secret...), `^4`)

	c.host("--agent-id", "default", "channel", "remove", "telegram")
	c.matches(c.host("config", "get", "owner"), "telegram")

	c.host("agents", "remove", "work")
	c.matches(post("/webhook", hook, "X-Agent-Id", "work"), `^404`)
	d.logs(`Stopping.*agent=work`)
	c.host("agents", "add", "work")
	c.matches(post("/webhook", hook, "X-Agent-Id", "work"), "from scripted")
	d.stop()
}

func TestAProfilesMessageSurvivesAKill(t *testing.T) {
	bot := telegramtest.New(t)
	f := newFixture(t, fmt.Sprintf("[profiles.work.channels_config.telegram]\nbot_token = %q\napi_url = %q\nallowed_users = [101]", bot.Token, bot.URL),
		modelserver.Reply{Hang: true}, says("Still here."))
	d := f.daemon()
	bot.Say(101, "hello")
	f.awaitRequests(1)
	d.kill()
	f.daemon()
	bot.AwaitText(101, "Still here.")
}

func (f *fixture) lastPromptBootstraps(want bool) {
	f.Helper()
	requests := f.model.Requests()
	if prompt := requests[len(requests)-1].Messages[0].Content; strings.Contains(prompt, "BOOTSTRAP.md") != want {
		f.Fatalf("want BOOTSTRAP.md in the prompt: %t\n%s", want, prompt)
	}
}

func TestFirstRunInATerminal(t *testing.T) {
	f := newFixture(t, "", says("Once."), says("Who are you?"), calls("file_write", "path", "PROFILE.md", "content", "Has a boat."), says("Noted."), says("Again."))
	f.host("onboard", "--language", "en")
	f.host("agent", "-m", "hi")
	f.lastPromptBootstraps(false)

	term := f.terminal("agent")
	term.expect("scripted")
	term.send("hello\r")
	term.expect(`Who are you\?`)
	f.lastPromptBootstraps(true)
	term.send("I have a boat\r")
	term.expect("Noted.")
	term.send("hello\r")
	term.expect("Again.")
	f.lastPromptBootstraps(false)
	term.send("/quit\r")
	term.succeeds()
	f.host("onboard", "--language", "en")
	f.has("BOOTSTRAP.md", false)
}

func TestFirstRunInAChatCanBeSkipped(t *testing.T) {
	c := newChatFixture(t, "", "", says("To a member."), says("To a program."), modelserver.Reply{Status: 401, Text: "bad key"}, says("Who are you?"), says("Anew."))
	c.write(filepath.Join(c.workspace, "BOOTSTRAP.md"), "The owner's own words.")
	d := c.daemon()
	c.ask(aMember, "hello", "To a member.")
	c.lastPromptBootstraps(false)
	d.webhook(d.gatewayToken(), "", `{"message": "hello"}`)
	c.lastPromptBootstraps(false)

	c.ask(theOwner, "hello", "bad key")
	c.ask(theOwner, "/new", "new conversation")
	c.ask(theOwner, "hello", "Who are you?")
	c.lastPromptBootstraps(true)
	c.telegram.Say(theOwner, "/new")
	c.ask(theOwner, "hello", "Anew.")
	c.lastPromptBootstraps(false)
	c.has("BOOTSTRAP.md", false)
	if kept, _ := filepath.Glob(filepath.Join(c.workspace, "BOOTSTRAP.md.*.done")); len(kept) != 1 {
		t.Errorf("the owner's words are kept in %q", kept)
	}
}
