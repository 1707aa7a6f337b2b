package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const (
	kib, mib = 1 << 10, 1 << 20
	// taken is the model's answer to whatever reaches it.
	taken = "it was taken"
)

// waysIn sends through each interface of one daemon. Each method gives what its user is shown.
type waysIn struct {
	*chatFixture
	daemon *daemon
	acp    *acpClient
	socket gatewayChat
}

func filler(size int) string { return strings.Repeat("a few words ", size/12+1)[:size] }

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func (w *waysIn) cli(piped string) string {
	cmd := w.command("agent", "-m", "read this")
	cmd.Stdin = strings.NewReader(piped)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

func (w *waysIn) post(path, format string, args ...any) string {
	return w.daemon.askGateway("POST", path, fmt.Sprintf(format, args...), "Authorization", "Bearer "+acpToken, "Content-Type", "application/json")
}

func (w *waysIn) webhook(text, extra string) string {
	return w.post("/webhook", `{"message": "%s", "extra": %s}`, text, extra)
}

func (w *waysIn) openAI(text, extra string) string {
	return w.post("/v1/chat/completions", `{"messages": [{"role": "user", "content": "%s"}], "extra": %s}`, text, extra)
}

func (w *waysIn) rest(parts, extra string) string {
	return w.post("/api/agent/process", `{"input": [{"content": [%s{"type": "text", "text": "read this"}]}], "extra": %s}`, parts, extra)
}

func fileParts(count, size int) string {
	return strings.Repeat(`{"type": "file", "file_data": "`+base64.StdEncoding.EncodeToString(make([]byte, size))+`"},`, count)
}

func (w *waysIn) frame(text, until string) string {
	w.socket.send(map[string]any{"type": "message", "content": text})
	return fmt.Sprint(w.socket.await(until))
}

// hugeFrame has a socket of its own, since it loses it.
func (w *waysIn) hugeFrame() string {
	conn := w.daemon.gatewayChat(acpToken).conn
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	go func() { _ = conn.Write(ctx, websocket.MessageText, []byte(filler(64*mib+kib))) }() // Read says why it failed.
	for {
		if _, _, err := conn.Read(ctx); err != nil {
			return err.Error()
		}
	}
}

func (w *waysIn) editor(blocks string) string {
	id := w.acp.request("session/prompt", fmt.Sprintf(`{"sessionId": %q, "prompt": [%s{"type": "text", "text": "read this"}]}`, w.acp.newSession(), blocks))
	return w.acp.until("id", id).Raw + w.acp.reply()
}

func textBlock(text string) string { return `{"type": "text", "text": "` + text + `"},` }

func fileBlocks(count, size int) string {
	block := `{"type": "resource", "resource": {"uri": "file:///a.bin", "blob": "` + base64.StdEncoding.EncodeToString(make([]byte, size)) + `"}},`
	return strings.Repeat(block, count)
}

// chat adds what the model was told, since it is the one to tell the person.
func (w *waysIn) chat(fields telegramtest.Object) string {
	before := len(w.shown(theOwner))
	w.telegram.Post(theOwner, theOwner, fields)
	w.telegram.Await(func() bool { return len(w.shown(theOwner)) > before })
	told := w.lastMessage()
	return w.shown(theOwner)[before] + "\n" + told[max(0, len(told)-300):]
}

func (w *waysIn) chatFile(size, declared int) string {
	file := w.telegram.AddFile(make([]byte, size))
	file["file_size"], file["file_name"] = declared, "a.bin"
	return w.chat(telegramtest.Object{"document": file})
}

// replied has the model misbehave, and gives what it is told of that, or else what the client is.
func (w *waysIn) replied(reply modelserver.Reply) string {
	w.model.Add(reply)
	answer := w.webhook("go", "0")
	told := w.lastMessage()
	return answer[:min(len(answer), 300)] + "\n" + told[:min(len(told), 300)]
}

func TestLimitsThroughEachWayIn(t *testing.T) {
	c := newChatFixture(t, "gateway.paired_tokens = ['"+acpToken+"']\ngateway.webhook_rate_limit_per_minute = 0\nacp = {enabled = true, port = 0}", "")
	c.model.Respond(func(modelserver.Request) modelserver.Reply { return says(taken) })
	d := c.daemon()
	w := &waysIn{c, d, d.acpOnSocket(acpToken), d.gatewayChat(acpToken)}
	type row struct {
		name string
		try  func() string
		want string
	}
	rows := []row{
		{"CLI, too long", func() string { return w.cli(filler(9 * mib)) }, "larger than 8 MiB"},
		{"webhook, longest", func() string { return w.webhook(filler(63*kib), "0") }, taken},
		{"webhook, too long", func() string { return w.webhook(filler(200*kib), "0") }, "^413 .*64 KiB.*max_body_kb"},
		{"webhook, deepest", func() string { return w.webhook("hi", nested(9_990)) }, taken},
		{"webhook, too deep", func() string { return w.webhook("hi", nested(30_000)) }, "^400 .*depth"},
		{"socket, too long", func() string { return w.frame(filler(mib), "error") }, "64 KiB.*max_body_kb"},
		{"socket, longest", func() string { return w.frame(filler(63*kib), "done") }, taken},
		{"OpenAI API, deepest", func() string { return w.openAI("hi", nested(9_990)) }, taken},
		{"OpenAI API, too deep", func() string { return w.openAI("hi", nested(30_000)) }, "^400 .*depth"},
		{"REST API, most files", func() string { return w.rest(fileParts(20, 10), "0") }, taken},
		{"REST API, too many files", func() string { return w.rest(fileParts(21, 10), "0") }, `"failed".*20 files`},
		{"REST API, deepest", func() string { return w.rest("", nested(9_990)) }, taken},
		{"REST API, too deep", func() string { return w.rest("", nested(10_000)) }, "^400 .*depth"},
		{"REST API, too large a setting", func() string { return w.post("/api/control/SetConfig", "%q", filler(2*mib)) }, "^413 .*2048 KiB"},
		{"ACP, most files", func() string { return w.editor(fileBlocks(20, 10)) }, taken},
		{"ACP, too many files", func() string { return w.editor(fileBlocks(21, 10)) }, "20 files"},
		{"ACP, too deep", func() string {
			return w.editor(`{"type": "text", "text": "a", "_meta": {"a": ` + nested(30_000) + `}},`)
		}, "10,000 levels"},
		{"chat, too large", func() string { return w.chatFile(1, 2000*mib) }, "larger than 50 MiB"},
		{"model, too deep arguments", func() string {
			return w.replied(modelserver.Reply{Calls: []modelserver.Call{{Name: "file_read", Arguments: []byte(`{"path": ` + nested(20_000) + `}`)}}})
		}, "(?s)^200 .*depth"},
		{"model, too deep a command", func() string {
			return w.replied(calls("shell", "command", strings.Repeat("echo $(", 2000)+strings.Repeat(")", 2000)))
		}, "(?s)^200 .*nest"},
	}
	if os.Getenv("SOAK_MESSAGES") != "" { // These take seconds under the race detector.
		rows = append(rows, []row{
			{"CLI, longest", func() string { return w.cli(filler(8*mib - kib)) }, taken},
			{"CLI, far too long", func() string { return w.cli(filler(200 * mib)) }, "larger than 8 MiB"},
			{"webhook, far too long", func() string { return w.webhook(filler(200*mib), "0") }, "^413 "},
			{"socket, far too long", w.hugeFrame, "StatusMessageTooBig"},
			{"OpenAI API, longest", func() string { return w.openAI(filler(8*mib-kib), "0") }, taken},
			{"OpenAI API, too long", func() string { return w.openAI(filler(8*mib), "0") }, "^413 .*8192 KiB"},
			{"OpenAI API, far too long", func() string { return w.openAI(filler(200*mib), "0") }, "^413 .*8192 KiB"},
			{"REST API, longest", func() string { return w.rest(textBlock(filler(8*mib-kib)), "0") }, taken},
			{"REST API, too long", func() string { return w.rest(textBlock(filler(8*mib)), "0") }, `"failed".*larger than 8 MiB`},
			{"REST API, largest file", func() string { return w.rest(fileParts(1, 24*mib-kib), "0") }, taken},
			{"REST API, too large a file", func() string { return w.rest(fileParts(1, 24*mib), "0") }, "^413 .*32768 KiB"},
			{"ACP, longest", func() string { return w.editor(textBlock(filler(8*mib - kib))) }, taken},
			{"ACP, too long", func() string { return w.editor(textBlock(filler(9 * mib))) }, "larger than 8 MiB"},
			{"ACP, largest file", func() string { return w.editor(fileBlocks(1, 7*mib)) }, taken},
			{"ACP, far too large a file", func() string { return w.editor(fileBlocks(1, 45*mib)) }, "10 MiB"},
			{"chat, largest file", func() string { return w.chatFile(19*mib, 19*mib) }, "Attached: "},
			{"chat, too large for Telegram", func() string { return w.chatFile(21*mib, 21*mib) }, "20 MB"},
			{"chat, too long", func() string { return w.chat(telegramtest.Object{"text": filler(9 * mib)}) }, "larger than 8 MiB"},
			{"model, too long a reply", func() string { return w.replied(says(filler(40 * mib))) }, "^500 .*(large|long)"},
			{"model, too deep a reply", func() string {
				return w.replied(modelserver.Reply{Body: `{"choices": ` + strings.Repeat("[", 4*mib-kib)})
			}, "^(200|500) "},
		}...)
	}
	for _, row := range rows {
		began := time.Now()
		got := row.try()
		if t.Logf("%-30s %6d ms", row.name, time.Since(began).Milliseconds()); !matched(row.want, got) {
			t.Errorf("%s: got %.600q, want %q", row.name, got, row.want)
		}
	}
	if strings.Contains(d.log(), "Plugin failed") {
		t.Error("a plugin failed")
	}
}

func TestAChatMessageBringsTwentyFiles(t *testing.T) {
	c := newChatFixture(t, "", "", says(taken))
	for range 21 { // They wait for the daemon, and so arrive as one.
		c.telegram.Post(theOwner, theOwner, telegramtest.Object{"media_group_id": "1", "document": c.telegram.AddFile([]byte("a"))})
	}
	c.daemon()
	c.shows(theOwner, taken)
	c.matches(c.lastMessage(), `\n(\[Attached: .*\n){20}\[Only the first 20 attachments were taken`)
	if fetched := len(c.telegram.Calls("getFile")); fetched != 20 {
		t.Errorf("%d files were fetched", fetched)
	}
}

func TestAFullDaemonLeavesMessagesWithTheirService(t *testing.T) {
	t.Run("10,000 messages", func(t *testing.T) { fillDaemon(t, 10_000, "slow") })
	if os.Getenv("SOAK_MESSAGES") != "" {
		t.Run("256 MiB", func(t *testing.T) { fillDaemon(t, 256/4, filler(4*mib)+"\nslow") })
	}
}

// fillDaemon sends just as many messages as may wait, and then one more.
func fillDaemon(t *testing.T, count int, text string) {
	c := newChatFixture(t, "gateway.paired_tokens = ['"+acpToken+"']\nchannels_config.max_waiting = 10000", "")
	release := c.echoes()
	w := &waysIn{chatFixture: c, daemon: c.daemon()}
	for n := range count {
		if c.telegram.Post(aMember, aMember, telegramtest.Object{"text": text}); n%500 == 0 || n == count-1 || len(text) > mib {
			c.telegram.Await(func() bool { return c.telegram.Unconfirmed() == 0 })
		}
	}
	c.matches(w.webhook("one more", "0"), "^429 .*too many messages are waiting")
	c.telegram.Say(theOwner, "one more")
	c.status(fmt.Sprintf(`\b%d unanswered`, count))
	if held := c.telegram.Unconfirmed(); held != 1 {
		t.Fatalf("the service holds %d messages", held)
	}
	release()
	c.shows(theOwner, "re: one more")
}

func TestQueuesRefuseWhatTheyCannotHold(t *testing.T) {
	c := newChatFixture(t, "gateway.paired_tokens = ['"+acpToken+"']\ngateway.webhook_rate_limit_per_minute = 0\nacp = {enabled = true, port = 0}\nchannels_config.max_concurrent = 1", "")
	c.echoes()
	d := c.daemon()

	socket, slow := d.gatewayChat(acpToken), map[string]any{"type": "message", "content": "slow"}
	socket.send(slow)
	c.awaitRequests(1)
	for range 16 {
		socket.send(slow)
	}
	socket.send(map[string]any{"type": "unknown"})
	c.matches(fmt.Sprint(socket.await("error")), "whose type is")
	socket.send(slow)
	c.matches(fmt.Sprint(socket.await("error")), "waiting")

	editor := d.acpOnSocket(acpToken)
	sessions := make([]string, 64)
	for i := range sessions {
		sessions[i] = editor.newSession()
	}
	for _, session := range sessions {
		editor.prompt(session, "slow")
	}
	editor.request("session/list", "{}")
	c.matches(editor.until("error.code", "-32600").Raw, "64 requests are open")

	for open := 1; open <= 128; open++ {
		if _, status := d.acpDial("?token=" + acpToken); (status == http.StatusServiceUnavailable) != (open == 128) {
			t.Fatalf("with %d sockets open, another got %d", open, status)
		}
	}
}
