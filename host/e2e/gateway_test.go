package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// askGateway gives the status and the body, or else the error. Headers are given as names and values in turn.
func (d *daemon) askGateway(method, path, body string, headers ...string) string {
	request, err := http.NewRequestWithContext(d.Context(), method, d.URL+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func (d *daemon) gatewayToken() string {
	d.Helper()
	code := d.matches(d.host("gateway", "get-paircode", "--new"), `^(\d{6})\n`)[1]
	return d.matches(d.askGateway("POST", "/pair", "", "X-Pairing-Code", code), `^200 .*"token":"(\w+)"`)[1]
}

func (d *daemon) webhook(token, key, body string) string {
	return d.askGateway("POST", "/webhook", body, "Authorization", "Bearer "+token, "X-Idempotency-Key", key)
}

func TestGatewayPairsAndRunsAWebhook(t *testing.T) {
	f := newFixture(t, "", calls("file_write", "path", "note.txt", "content", "hi"), says("written"), says("again"))
	d := f.daemon()
	f.matches(d.askGateway("GET", "/health", ""), `^200 {"paired":false,.*"gateway":{[^}]*"status":"ok"`)
	token := d.gatewayToken()
	const body = `{"message": "write a note", "session": "notes"}`
	f.matches(d.webhook(token, "k", body), `^200 {"model":"scripted","response":"written","session":"notes"`)
	f.has("note.txt", true)
	f.matches(d.webhook(token, "k", body), `^200 .*"response":"written".*"status":"duplicate"`)
	f.matches(d.askGateway("POST", "/webhook", body, "Authorization", "Bearer "+token, "Accept", "text/event-stream"),
		`(?s)^200 data: {"content":"\w+","type":"chunk"}.*"full_response":"again"`)
	f.matches(string(f.model.Requests()[2].Body), "written")

	f.host("gateway", "revoke", f.matches(f.host("gateway", "clients"), `\n(\w{12}) .* 127.0.0.1 +Go-http-client`)[1])
	f.matches(d.webhook(token, "", body), "^401 ")
	if strings.Contains(d.log(), token) {
		t.Error("the log holds the token")
	}
}

func TestAWebhookSurvivesAKill(t *testing.T) {
	f := newFixture(t, "", modelserver.Reply{Hang: true}, says("resumed"))
	const body = `{"message": "go"}`
	first := f.daemon()
	token := first.gatewayToken()
	go first.webhook(token, "k", body)
	f.awaitRequests(1)
	first.kill()

	second := f.daemon()
	f.awaitRequests(2)
	f.matches(second.webhook(token, "k", body), `^200 .*"response":"resumed".*"status":"duplicate"`)
	f.matches(second.webhook(token, "k", `{"message": "other"}`), "^422 ")
}

// gatewayChat is a client of /ws/chat.
type gatewayChat struct {
	*fixture
	conn *websocket.Conn
}

func (d *daemon) gatewayChat(token string) gatewayChat {
	d.Helper()
	conn, _, err := websocket.Dial(d.Context(), d.URL+"/ws/chat?token="+token, nil) //nolint:bodyclose // Dial does.
	d.must(err)
	d.Cleanup(func() { _ = conn.CloseNow() })
	return gatewayChat{d.fixture, conn}
}

func (c gatewayChat) send(frame map[string]any) {
	c.Helper()
	c.must(wsjson.Write(c.Context(), c.conn, frame))
}

func (c gatewayChat) await(kind string) map[string]any {
	c.Helper()
	for {
		var frame map[string]any
		if c.must(wsjson.Read(c.Context(), c.conn, &frame)); frame["type"] == kind {
			return frame
		} else if frame["type"] == "error" || frame["type"] == "done" {
			c.Fatalf("got %v before any %s", frame, kind)
		}
	}
}

func TestGatewayChatAsksForApprovalAndDrains(t *testing.T) {
	f := newFixture(t, "", append([]modelserver.Reply{says("first reply")}, shell("touch made")...)...)
	d := f.daemon()
	token := d.gatewayToken()
	chat, idle := d.gatewayChat(token), d.gatewayChat(token)
	chat.send(map[string]any{"type": "message", "content": "hello"})
	chat.await("chunk")
	chat.await("done")
	chat.send(map[string]any{"type": "message", "content": "make it"})
	approval := chat.await("approval")
	f.matches(fmt.Sprint(approval), `choices:\[once conversation always deny\] detail:touch made`)
	f.matches(string(f.model.Requests()[1].Body), "first reply")

	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		d.stop()
	}()
	if _, _, err := idle.conn.Read(t.Context()); websocket.CloseStatus(err) != websocket.StatusGoingAway {
		t.Errorf("an idle connection got %v", err)
	}
	chat.send(map[string]any{"type": "answer", "id": approval["id"], "verdict": "once"})
	f.matches(fmt.Sprint(chat.await("tool_result")), "failed:false .*name:shell")
	f.matches(fmt.Sprint(chat.await("done")), "full_response:done")
	f.has("made", true)
	chat.conn.CloseRead(t.Context())
	<-stopped
}

func TestGatewayFollowsTheConfig(t *testing.T) {
	f := newFixture(t, "", shell("touch made")...)
	d := f.daemon()
	chat := d.gatewayChat(d.gatewayToken())
	chat.send(map[string]any{"type": "message", "content": "make it"})
	approval := chat.await("approval")

	f.host("config", "set", "gateway.allowed_origins", "https://app.example")
	if !testkit.Eventually(func() bool {
		return strings.HasPrefix(d.askGateway("GET", "/health", "", "Origin", "https://app.example"), "200")
	}) {
		t.Error("the origin is still refused")
	}
	out, _ := f.command("config", "set", "gateway.host", "192.0.2.1").CombinedOutput()
	f.matches(string(out), "error: .*other machines could reach")
	f.host("config", "set", "gateway.host", "127.0.0.1")
	file := filepath.Join(f.home, ".reef", "config.toml")
	text, err := os.ReadFile(file)
	f.must(err)
	f.write(file, regexp.MustCompile(`(host = .)127\.0\.0\.1`).ReplaceAllString(string(text), "${1}192.0.2.1"))
	d.logs("The gateway stays where it is.*other machines could reach")
	f.matches(d.askGateway("GET", "/health", ""), "^200 ")

	f.host("config", "set", "gateway.host", "localhost")
	d.URL = d.logs(`(?s)Running gateway.*Running gateway (http://\S+)`)[1]
	f.matches(d.askGateway("GET", "/health", ""), "^200 ")
	chat.send(map[string]any{"type": "answer", "id": approval["id"], "verdict": "deny"})
	chat.await("done")
}

func TestGatewayRefusesToStart(t *testing.T) {
	f := newFixture(t, "")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	defer taken.Close()
	for args, want := range map[string]string{
		"gateway --host 0.0.0.0 -p 0":                                         "other machines could reach .*allow_public_bind",
		fmt.Sprint("gateway start --port ", taken.Addr().(*net.TCPAddr).Port): "another program listens on .*gateway.port",
	} {
		out, err := f.command(strings.Fields(args)...).CombinedOutput()
		if f.matches(string(out), "error: the gateway can't start: "+want); err == nil {
			t.Errorf("%s succeeded", args)
		}
	}
}
