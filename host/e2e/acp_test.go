package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// onBothTransports runs a test on stdio with no daemon, and over the daemon's WebSocket.
func onBothTransports(t *testing.T, config string, test func(c *acpClient)) {
	t.Parallel()
	t.Run("stdio", func(t *testing.T) {
		c, _ := newFixture(t, acpPriced+config).acpOnStdio()
		test(c)
	})
	t.Run("socket", func(t *testing.T) { test(newFixture(t, config+"\n"+acpConfig).daemon().acpOnSocket(acpToken)) })
}

func TestACPShowsATurnAndReplaysIt(t *testing.T) {
	onBothTransports(t, "", func(c *acpClient) {
		write := calls("file_write", "path", "a.txt", "content", "hi")
		write.Text, write.Reasoning = "Writing it.", "a file is wanted"
		c.model.Add(write, calls("file_read", "path", "none.txt"), says("All done."))
		session := c.newSession()
		c.until("params.update.availableCommands.0.name", "compact")
		c.ends(c.prompt(session, "write a file"), "end_turn")
		c.matches(c.reply(), `^Writing it.\n\nAll done.$`)
		c.matches(c.shown("agent_thought_chunk", "content.text"), `^a file is wanted$`)
		c.matches(c.shown("tool_call", "[kind,title,status,rawInput.content,locations.0.path]"),
			`^\["edit","file_write a.txt","in_progress","hi","`+filepath.Join(c.workspace, "a.txt")+`"\]\["read",`)
		c.matches(c.shown("tool_call_update", "[status,rawOutput]"), `^\["completed",".+"\]\["failed",".*none.txt`)
		c.matches(c.shown("session_info_update", "title"), `^write a file$`)
		callIDs := c.shown("tool_call", "toolCallId")

		for range 2 {
			c.matches(c.on(session, "session/load"), `"result":{}`)
			c.matches(c.shown("user_message_chunk", "[messageId,content.text]"), `^\["`+session+`/1","write a file"\]$`)
			c.matches(c.shown("agent_message_chunk", "[messageId,content.text]"), `^\["\S+/2","Writing it."\]\["\S+/6","All done."\]$`)
			c.matches(c.shown("tool_call", "toolCallId"), "^"+callIDs+"$")
			c.matches(c.shown("tool_call", "title"), "^file_write a.txt")
			c.matches(c.shown("tool_call", "[status,rawOutput]"), `^\["completed",".+"\]\["failed",".*none.txt`)
			c.matches(c.shown("tool_call_update", "status"), "^$")
		}
		c.matches(c.on(session, "session/resume"), `"result":{}`)
		c.matches(c.reply(), "^$")
	})
}

func TestACPPermissionRequests(t *testing.T) {
	onBothTransports(t, "", func(c *acpClient) {
		session := c.newSession()
		ask := func(line string) string {
			c.model.Add(shell(line)...)
			return c.prompt(session, "go")
		}
		prompt, question := ask("touch a # ``` \u202e\ntouch b"), c.asked()
		c.matches(question.Get("params.toolCall.title").Str, "^Run this command in .*\ntouch a # ``` <U\\+202E>⏎\ntouch b\n— Why: ")
		c.matches(question.Get("params.toolCall.content.0.content.text").Str, "^````\ntouch a # ``` <U\\+202E>\ntouch b\n````$")
		c.matches(question.Get("params.options.#.optionId").Raw, `^\["once","conversation","always","deny"\]$`)
		c.matches(question.Get("params.toolCall.toolCallId").Str, "^"+c.shown("tool_call", "toolCallId")+"$")
		c.choose(question, "once")
		c.ends(prompt, "end_turn")
		c.has("b", true)

		for _, no := range []string{`"error": {"code": -32000, "message": "no"}`, `"result": {"outcome": {"outcome": "selected", "optionId": "other"}}`, `"result": null`} {
			prompt = ask("touch refused")
			c.send(`{"jsonrpc": "2.0", "id": %s, %s}`, c.asked().Get("id").Raw, no)
			c.ends(prompt, "end_turn")
			c.matches(c.lastMessage(), "the owner said no")
		}

		prompt, question = ask("touch elsewhere"), c.asked()
		c.host("approvals", "allow", c.matches(c.host("approvals", "list"), `Open question (\w+)`)[1])
		c.until("params.requestId", question.Get("id").Raw)
		c.ends(prompt, "end_turn")
		c.has("elsewhere", true)

		prompt, question = ask("touch cancelled"), c.asked()
		c.cancel(session)
		c.send(`{"jsonrpc": "2.0", "id": %s, "result": {"outcome": {"outcome": "cancelled"}}}`, question.Get("id").Raw)
		c.ends(prompt, "cancelled")
		c.matches(c.shown("tool_call_update", "status"), "failed$")
		c.has("cancelled", false)
	})
}

func TestACPSaysHowToGiveACode(t *testing.T) {
	onBothTransports(t, "[security.otp]\nenabled = true\nmethod = 'pairing'", func(c *acpClient) {
		c.model.Add(shell("echo a > a")...)
		prompt, question := c.prompt(c.newSession(), "go"), c.asked()
		c.matches(question.Get("params.options.#.optionId").Raw, `^\["deny"\]$`)
		id := c.matches(question.Get("params.toolCall.title").Str, `host approvals allow (\w+) --otp CODE`)[1]
		c.host("approvals", "allow", id, "--otp", c.host("otp", "code"))
		c.ends(prompt, "end_turn")
		c.has("a", true)
	})
}

func TestACPStopReasonsAndCommands(t *testing.T) {
	onBothTransports(t, "[agent]\nmax_tool_iterations = 2\n[reliability]\nprovider_backoff_ms = 1", func(c *acpClient) {
		session := c.newSession()
		c.model.Add(modelserver.Reply{Text: "```go\nfunc", Cut: true}, says("Whole."))
		c.ends(c.prompt(session, "retry"), "end_turn")
		c.matches(c.reply(), "^```go\nfunc\n```\n\n> The reply broke off here, and starts again.\n\nWhole.$")

		c.model.Add(modelserver.Reply{Text: "Too lo", Finish: "length"})
		c.ends(c.prompt(session, "long"), "max_tokens")
		c.matches(c.reply(), "^Too lo\n\n> The model's reply was cut off")

		c.model.Add(modelserver.Reply{Text: "Thinking", Hang: true})
		prompt := c.prompt(session, "hang")
		c.until("params.update.sessionUpdate", "agent_message_chunk")
		c.cancel(session)
		c.ends(prompt, "cancelled")

		c.model.Add(says("A summary."))
		c.ends(c.prompt(session, "/compact"), "end_turn")
		c.matches(c.reply(), "A summary.")
		c.ends(c.prompt(session, "/status"), "end_turn")
		c.matches(c.reply(), "Model: +scripted")

		c.model.Respond(func(r modelserver.Request) modelserver.Reply {
			return calls("file_read", "path", fmt.Sprint(len(r.Messages)))
		})
		c.ends(c.prompt(session, "loop"), "max_turn_requests")

		c.model.Respond(func(modelserver.Request) modelserver.Reply { return modelserver.Reply{Hang: true} })
		prompt = c.prompt(session, "cancelled at once")
		c.cancel(session)
		c.ends(prompt, "cancelled")
	})
}

func TestACPTakesAttachmentsAndAFolder(t *testing.T) {
	onBothTransports(t, "", func(c *acpClient) {
		var picture bytes.Buffer
		c.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
		project := filepath.Join(c.home, "project")
		c.write(filepath.Join(project, "my notes.txt"), "kept")
		c.model.Add(calls("file_read", "path", "my notes.txt"), says("Seen."), says("Again."))
		session := c.call("session/new", fmt.Sprintf(`{"cwd": %q, "mcpServers": []}`, project)).Get("result.sessionId").Str
		prompt := c.request("session/prompt", fmt.Sprintf(`{"sessionId": %q, "prompt": [{"type": "text", "text": "compare "}, `+
			`{"type": "resource_link", "name": "notes", "uri": "file://%s/my%%20notes.txt"}, {"type": "text", "text": " with "}, `+
			`{"type": "resource", "resource": {"uri": "https://example.com/b", "text": "embedded words"}}, `+
			`{"type": "image", "mimeType": "image/png", "data": %q}]}`, session, project, base64.StdEncoding.EncodeToString(picture.Bytes())))
		question := c.asked()
		c.matches(question.Get("params.toolCall.[kind,title]").Raw, `^\["other","Let Reef read and change.*`+project)
		c.choose(question, "conversation")
		c.ends(prompt, "end_turn")
		c.matches(c.reply(), `^Seen.$`)
		c.matches(c.shown("tool_call", "locations.0.path"), "^"+project+"/my notes.txt$")
		c.matches(c.lastMessage(), "kept")
		sent := string(c.model.Requests()[0].Body)
		c.matches(sent, "embedded words")
		c.matches(sent, "data:image/png;base64")

		c.ends(c.prompt(session, "more"), "end_turn")
		c.matches(c.reply(), `^Again.$`)
		c.on(session, "session/load")
		c.matches(c.shown("user_message_chunk", "content.text"), "^compare <"+project+`/my notes.txt> with <https://example.com/b>\n\[Attached: [^\]]*\]more$`)
	})
}

func TestACPNoToAFolderHoldsForOneConversation(t *testing.T) {
	onBothTransports(t, "", func(c *acpClient) {
		project := filepath.Join(c.home, "project")
		c.write(filepath.Join(project, "main.go"), "")
		for _, no := range []string{`"error": {"code": -32000, "message": "no"}`, `"result": {"outcome": {"outcome": "selected", "optionId": "deny"}}`} {
			c.model.Add(says("One."), says("Two."))
			session := c.call("session/new", fmt.Sprintf(`{"cwd": %q}`, project)).Get("result.sessionId").Str
			prompt := c.prompt(session, "go")
			c.send(`{"jsonrpc": "2.0", "id": %s, %s}`, c.asked().Get("id").Raw, no)
			c.ends(prompt, "end_turn")
			c.matches(c.shown("tool_call_update", "status"), "^failed$")
			c.matches(c.reply(), `^> Reef works in `+c.workspace+`, not in `+project+`\..*revoke.*\n\nOne.$`)
			c.ends(c.prompt(session, "more"), "end_turn")
			c.matches(c.reply(), "^Two.$")
		}
	})
}

func TestACPNeverCallsAQuestionARead(t *testing.T) {
	f := newFixture(t, "[autonomy]\nalways_ask = ['file_read']", calls("file_read", "path", "a"))
	c, _ := f.acpOnStdio()
	c.prompt(c.newSession(), "go")
	f.matches(c.asked().Get("params.toolCall.kind").Str, "^other$")
}

func TestACPSessionsAndBadInput(t *testing.T) {
	onBothTransports(t, "", func(c *acpClient) {
		kept, other := c.newSession(), c.call("session/new", `{"cwd": "/no/such/folder/", "mcpServers": []}`).Get("result.sessionId").Str
		list := func(params string) string {
			return c.call("session/list", params).Get("result.sessions.#.sessionId").Raw
		}
		c.matches(list(`{}`), `^\[\]$`)
		c.model.Add(says("Kept."), says("Still here."))
		c.ends(c.prompt(kept, "hello"), "end_turn")
		c.ends(c.prompt(other, "hello"), "end_turn")
		c.matches(c.reply(), `^> Reef works in .*, not in /no/such/folder\..*\n\nStill here.$`)
		c.matches(list(`{"cwd": "/no/such/folder"}`), `^\["`+other+`"\]$`)
		for _, method := range []string{"session/close", "session/delete", "session/delete"} {
			c.matches(c.on(other, method), `"result":{}`)
		}
		c.matches(list(`{}`), `^\["`+kept+`"\]$`)
		for _, session := range []string{other, ""} {
			c.matches(c.on(session, "session/load"), `"code":-32002`)
			c.matches(c.until("id", c.prompt(session, "hello")).Raw, `"code":-32002`)
		}

		c.matches(c.call("session/new", `{"cwd": "here", "mcpServers": []}`).Raw, `-32602.*absolute`)
		c.matches(c.call("session/set_mode", `{"sessionId": "s", "modeId": "m"}`).Raw, `-32601`)
		c.matches(c.until("id", c.prompt(kept, " ")).Raw, `-32602.*empty`)
		c.matches(c.until("id", c.prompt(kept, strings.Repeat("x", 11<<20))).Raw, `-32600.*10 MiB`)
		c.send(`{"id": `)
		c.until("error.code", "-32700")
		c.send(`[{"jsonrpc": "2.0", "id": 1, "method": "initialize"}]`)
		c.until("error.code", "-32600")
		c.matches(list(`{}`), kept)
	})
}

func TestACPOnStdioGoesThroughADaemonAndEndsCleanly(t *testing.T) {
	f := newFixture(t, "", append(shell("touch a"), modelserver.Reply{Hang: true}, modelserver.Reply{Hang: true}, says("Free again."))...)
	f.daemon()
	c, cmd := f.acpOnStdio()
	session := c.newSession()
	prompt := c.prompt(session, "go")
	c.choose(c.asked(), "once")
	c.ends(prompt, "end_turn")
	f.has("a", true)

	prompt = c.prompt(session, "hang")
	f.awaitRequests(3)
	c.leave()
	c.ends(prompt, "cancelled")
	f.must(cmd.Wait())

	c, cmd = f.acpOnStdio()
	prompt = c.prompt(session, "hang")
	f.awaitRequests(4)
	f.must(cmd.Process.Signal(syscall.SIGTERM))
	c.ends(prompt, "cancelled")
	_ = cmd.Wait() // The host's status after a signal is its own affair.
	f.matches(f.host("agent", "--session", session, "-m", "go"), "Free again.")
}

func TestACPWithoutAProvider(t *testing.T) {
	f := newFixture(t, "")
	f.write(filepath.Join(f.home, ".reef", "config.toml"), "")
	c, _ := f.acpOnStdio()
	f.matches(c.until("id", c.prompt(c.newSession(), "hello")).Get("error.message").Str, "host onboard")
}
