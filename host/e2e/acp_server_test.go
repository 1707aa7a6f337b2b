package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func acpWithGateway(keys string) string {
	return strings.Replace(acpConfig, "[acp]", keys+"\n[acp]", 1)
}

func TestACPTurnOutlastsItsSocket(t *testing.T) {
	first := calls("shell", "command", "touch a")
	first.Text = "First a."
	f := newFixture(t, acpConfig+"trusted_peers = ['127.0.0.1']", says("Hello."), first, calls("shell", "command", "touch b"), says("Both made."))
	d := f.daemon()
	c := d.acpOnSocket("")
	session := c.newSession()
	c.leave()

	c = d.acpOnSocket("")
	f.matches(c.on(session, "session/load"), `"result":{}`)
	c.ends(c.prompt(session, "hi"), "end_turn")
	c.prompt(session, "make two")
	c.choose(c.asked(), "once")
	c.asked()
	c.leave()

	c = d.acpOnSocket("")
	c.on(session, "session/load")
	f.matches(c.shown("user_message_chunk", "[messageId,content.text]"), `^\["\S+/1","hi"\]\["\S+/3","make two"\]$`)
	question := c.asked()
	f.matches(question.Get("params.toolCall.title").Str, "touch b")
	c.choose(question, "once")
	c.turnOver()
	f.matches(c.reply(), `^Hello.First a.\n\nBoth made.$`)
	f.has("b", true)

	f.model.Add(modelserver.Reply{Text: "Slowly", Hang: true}, says("Next."))
	c.prompt(session, "hang")
	c.until("params.update.sessionUpdate", "agent_message_chunk")
	other := d.acpOnSocket("")
	other.on(session, "session/resume")
	other.cancel(session)
	next := other.prompt(session, "instead")
	c.until("result.stopReason", "cancelled")
	other.ends(next, "end_turn")
	f.matches(other.reply(), `(?s)Slowly.*The turn has ended.*Next.$`)

	d.stop()
	c.closesWith(websocket.StatusGoingAway)
}

func TestACPTakesAPromptBehindATurnAndClosesARunningSession(t *testing.T) {
	f := newFixture(t, acpConfig, append(shell("touch a"), modelserver.Reply{Text: "Second", Hang: true})...)
	d := f.daemon()
	c := d.acpOnSocket(acpToken)
	session := c.newSession()
	c.prompt(session, "first")
	c.asked()
	c.leave()

	c = d.acpOnSocket(acpToken)
	c.on(session, "session/load")
	question := c.asked()
	c.prompt(session, "second")
	c.choose(question, "once")
	f.awaitRequests(3)
	f.matches(c.on(session, "session/close"), `"result":{}`)
	c.on(session, "session/load")
	f.matches(c.shown("user_message_chunk", "content.text"), "^firstsecond$")
	f.has("a", true)
}

func TestACPOnlookersLeaveATurnAlone(t *testing.T) {
	first := calls("shell", "command", "touch a")
	first.Text = "First a."
	f := newFixture(t, acpConfig, first, says("Made."), says("Second."))
	d := f.daemon()
	c := d.acpOnSocket(acpToken)
	session := c.newSession()
	prompt, question := c.prompt(session, "go"), c.asked()

	editor, _ := f.acpOnStdio()
	editor.on(session, "session/load")
	f.matches(editor.shown("tool_call", "[status,rawOutput]"), `^\["pending",".*running elsewhere`)

	other := d.acpOnSocket(acpToken)
	other.on(session, "session/load")
	other.asked()
	other.ends(other.prompt(session, "/help"), "end_turn")
	f.matches(other.reply(), "(?s)^\n\n- `/compact`.*\n\n$")
	other.on(session, "session/load")
	other.send(`{"jsonrpc": "2.0", "id": %s, "error": {"code": -32000, "message": "nobody to ask"}}`, other.asked().Get("id").Raw)
	other.call("session/list", "{}")
	second := other.prompt(session, "more")
	f.matches(f.host("approvals", "list"), "Open question")

	c.choose(question, "once")
	c.ends(prompt, "end_turn")
	f.has("a", true)
	other.ends(second, "end_turn")
	f.matches(other.reply(), `^\n\nMade.\n\nSecond.$`)
}

func TestACPQuestionOutlastsTheDaemon(t *testing.T) {
	f := newFixture(t, acpConfig, shell("touch a")...)
	d := f.daemon()
	c := d.acpOnSocket(acpToken)
	session := c.newSession()
	c.prompt(session, "go")
	c.asked()
	d.stop()
	c.closesWith(websocket.StatusGoingAway)

	c = f.daemon().acpOnSocket(acpToken)
	c.on(session, "session/load")
	c.choose(c.asked(), "once")
	c.turnOver()
	f.matches(c.shown("user_message_chunk", "content.text")+c.reply(), "^godone$")
	f.has("a", true)
}

func TestACPServerAdmitsOnlyItsOwn(t *testing.T) {
	f := newFixture(t, acpWithGateway("require_pairing = false\nallowed_origins = ['https://ours.example']")+
		"trusted_peers = ['0.0.0.0/0', '10.0.0.1']", shell("touch a")...)
	d := f.daemon()
	for _, handshake := range []struct {
		want    int
		path    string
		headers []string
	}{
		{101, "", []string{"Authorization", "bearer " + acpToken}},
		{101, "i/ann", []string{"X-Reef-Token", acpToken, "Origin", "https://ours.example"}},
		{101, "i/ann/", []string{"Sec-WebSocket-Protocol", "acp, bearer." + acpToken}},
		{401, "", nil},
		{401, "", []string{"X-Forwarded-For", "10.0.0.1"}},
		{401, "?token=wrong", nil},
		{403, "?token=" + acpToken, []string{"Origin", "https://theirs.example"}},
		{404, "other?token=" + acpToken, nil},
	} {
		if _, got := d.acpDial(handshake.path, handshake.headers...); got != handshake.want {
			t.Errorf("%v got %d", handshake, got)
		}
	}
	web := &daemon{fixture: f, URL: "http" + strings.TrimPrefix(d.acpURL(), "ws")}
	for path, want := range map[string]string{
		"healthz": `^200 {"ok":true}`, "i/ann/healthz": "^200 ", "": "^426 ", "other": "^404 ",
		".well-known/spritz-acp": `^200 {"agentCapabilities":{"loadSession":true,"mcp":{"http":false,.*"name":"reef".*"authMethods":\[\],"protocolVersion":1}`,
	} {
		f.matches(web.askGateway(http.MethodGet, path, ""), want)
	}

	token := d.gatewayToken()
	c, idle := d.acpOnSocket(token), d.acpOnSocket(token)
	session := c.newSession()
	c.prompt(session, "go")
	question := c.asked()
	f.host("gateway", "revoke", f.matches(f.host("gateway", "clients"), `\n(\w{12}) .* 127.0.0.1 +Go-http-client`)[1])
	c.choose(question, "once")
	c.closesWith(websocket.StatusPolicyViolation)
	f.matches(idle.on(session, "session/load"), `"code":-32000`)
	f.matches(f.host("approvals", "list"), "Open question")
	f.has("a", false)
}

func TestACPClientCanCancelPastItsRate(t *testing.T) {
	f := newFixture(t, acpWithGateway("webhook_rate_limit_per_minute = 3"), modelserver.Reply{Hang: true})
	d := f.daemon()
	c := d.acpOnSocket(acpToken)
	session := c.newSession()
	prompt := c.prompt(session, "hang")
	f.awaitRequests(1)
	f.matches(c.call("session/list", "{}").Raw, "too many requests")
	if _, got := d.acpDial("?token=" + acpToken); got != http.StatusTooManyRequests {
		t.Errorf("a handshake past the rate got %d", got)
	}
	c.cancel(session)
	c.ends(prompt, "cancelled")
}

func TestACPServerHoldsItsLimitOfSockets(t *testing.T) {
	d := newFixture(t, acpWithGateway("webhook_rate_limit_per_minute = 0")).daemon()
	first := d.acpOnSocket(acpToken)
	dial := func() int {
		_, status := d.acpDial("?token=" + acpToken)
		return status
	}
	var statuses strings.Builder
	for range 128 {
		fmt.Fprint(&statuses, dial(), " ")
	}
	d.matches(statuses.String(), `^(101 ){127}503 $`)
	first.leave()
	if !testkit.Eventually(func() bool { return dial() == http.StatusSwitchingProtocols }) {
		t.Error("a closed socket still counts")
	}
}

func TestACPServerFollowsTheConfig(t *testing.T) {
	f := newFixture(t, acpConfig+"trusted_peers = ['127.0.0.0/8']")
	d := f.daemon()
	c := d.acpOnSocket("")
	f.host("config", "set", "acp.trusted_peers", "192.0.2.0/24")
	c.closesWith(websocket.StatusGoingAway)
	d.logs(`(?s)Running acp.*Running acp`)
}
