package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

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
	return w.daemon.askGateway("POST", path, fmt.Sprintf(format, args...), "Authorization", "Bearer "+acpToken)
}

func (w *waysIn) webhook(text, extra string) string {
	return w.post("/webhook", `{"message": "%s", "extra": %s}`, text, extra)
}

func (w *waysIn) openAI(text, extra string) string {
	return w.post("/v1/chat/completions", `{"messages": [{"role": "user", "content": "%s"}], "extra": %s}`, text, extra)
}

func (w *waysIn) frame(text, until string) string {
	w.socket.send(map[string]any{"type": "message", "content": text})
	return fmt.Sprint(w.socket.await(until))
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
		{"ACP, most files", func() string { return w.editor(fileBlocks(20, 10)) }, taken},
		{"ACP, too many files", func() string { return w.editor(fileBlocks(200, 10)) }, "20 files"},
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
			{"OpenAI API, longest", func() string { return w.openAI(filler(8*mib-kib), "0") }, taken},
			{"OpenAI API, far too long", func() string { return w.openAI(filler(200*mib), "0") }, "^413 .*8192 KiB"},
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
