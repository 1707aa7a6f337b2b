package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/reef/reef/internal/testkit"
)

const (
	acpToken = "a-token-for-the-acp-tests"
	// acpPriced spares the tests a notice.
	acpPriced = "[cost.prices.'custom/scripted']\ninput = 0.1\noutput = 0.1\n"
	acpConfig = acpPriced + "[gateway]\npaired_tokens = ['" + acpToken + "']\n[acp]\nenabled = true\nport = 0\n"
)

// acpTypes names, for a method, the type in ACP's schema of what the agent sends.
var acpTypes = map[string]string{
	"initialize": "InitializeResponse", "session/new": "NewSessionResponse", "session/load": "LoadSessionResponse",
	"session/resume": "ResumeSessionResponse", "session/list": "ListSessionsResponse", "session/prompt": "PromptResponse",
	"session/close": "CloseSessionResponse", "session/delete": "DeleteSessionResponse", "session/update": "SessionNotification",
	"session/request_permission": "RequestPermissionRequest", "$/cancel_request": "CancelRequestNotification",
}

// acpSchema is ACP's own, which comes with the Go library. It takes {TYPE: VALUE}.
var acpSchema = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/coder/acp-go-sdk").Output()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema", "schema.json"))
	if err != nil {
		return nil, err
	}
	schema := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	if err := json.Unmarshal([]byte(gjson.GetBytes(data, "$defs").Raw), &schema.Defs); err != nil {
		return nil, err
	}
	for _, name := range acpTypes {
		schema.Properties[name] = &jsonschema.Schema{Ref: "#/$defs/" + name}
	}
	return schema.Resolve(nil)
})

// acpClient speaks bare JSON-RPC, and holds all that it hears to the schema.
type acpClient struct {
	*fixture
	out io.Writer
	in  chan []byte
	// closed is why the input ended. It is set before that channel closes.
	closed  error
	leave   func()
	methods map[string]string
	// updates are those since the last request.
	updates []gjson.Result
}

func (f *fixture) acpOver(out io.Writer, read func() ([]byte, error), leave func()) *acpClient {
	f.Helper()
	c := &acpClient{fixture: f, out: out, in: make(chan []byte, 4096), leave: leave, methods: map[string]string{}}
	f.Cleanup(leave)
	go func() {
		defer close(c.in)
		for {
			var message []byte
			if message, c.closed = read(); c.closed != nil {
				return
			}
			c.in <- message
		}
	}()
	c.matches(c.call("initialize", `{"protocolVersion": 1}`).Raw, `"loadSession":true`)
	return c
}

func (f *fixture) acpOnStdio() (*acpClient, *exec.Cmd) {
	f.Helper()
	cmd := f.command("acp")
	stdin, err := cmd.StdinPipe()
	f.must(err)
	stdout, err := cmd.StdoutPipe()
	f.must(err)
	f.must(cmd.Start())
	f.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewReader(stdout)
	return f.acpOver(stdin, func() ([]byte, error) { return lines.ReadBytes('\n') }, func() { _ = stdin.Close() }), cmd
}

func (d *daemon) acpURL() string { return d.logs(`Running acp (ws://\S+)`)[1] }

// acpDial gives the handshake's status. Headers are given as names and values in turn.
func (d *daemon) acpDial(path string, headers ...string) (_ *websocket.Conn, status int) {
	d.Helper()
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	conn, response, err := websocket.Dial(d.Context(), d.acpURL()+path, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial does.
	if conn != nil {
		d.Cleanup(func() { _ = conn.CloseNow() })
	}
	if response != nil {
		status = response.StatusCode
	} else {
		d.Fatal(err)
	}
	return conn, status
}

func (d *daemon) acpOnSocket(token string) *acpClient {
	d.Helper()
	conn, status := d.acpDial("?token=" + token)
	if conn == nil {
		d.Fatalf("the handshake got %d", status)
	}
	conn.SetReadLimit(-1)
	return d.acpOver(websocket.NetConn(d.Context(), conn, websocket.MessageText), func() ([]byte, error) {
		_, frame, err := conn.Read(d.Context())
		return frame, err
	}, func() { _ = conn.CloseNow() })
}

func (c *acpClient) send(format string, args ...any) {
	c.Helper()
	_, err := fmt.Fprintf(c.out, format+"\n", args...)
	c.must(err)
}

func (c *acpClient) request(method, params string) (id string) {
	c.Helper()
	id = fmt.Sprint("r", len(c.methods))
	c.methods[id], c.updates = method, nil
	c.send(`{"jsonrpc": "2.0", "id": %q, "method": %q, "params": %s}`, id, method, params)
	return id
}

func (c *acpClient) next() gjson.Result {
	c.Helper()
	var data []byte
	select {
	case data = <-c.in:
	case <-time.After(patience):
	}
	if !json.Valid(data) {
		c.Fatalf("got %q after %v", data, c.updates)
	}
	message := gjson.ParseBytes(data)
	method, body := message.Get("method").Str, message.Get("params")
	switch method {
	case "":
		method, body = c.methods[message.Get("id").Str], message.Get("result")
	case "session/update":
		c.updates = append(c.updates, body.Get("update"))
	}
	if !message.Get("error").Exists() {
		schema, err := acpSchema()
		c.must(err)
		if err := schema.Validate(map[string]any{acpTypes[method]: body.Value()}); err != nil {
			c.Fatalf("%s breaks the schema: %v", data, err)
		}
	}
	return message
}

// until reads up to the message in which a path has a value. No question may go unseen.
func (c *acpClient) until(path, value string) gjson.Result {
	c.Helper()
	for {
		message := c.next()
		if message.Get(path).String() == value {
			return message
		} else if message.Get("method").Str == "session/request_permission" {
			c.Fatalf("was asked %s", message)
		}
	}
}

func (c *acpClient) call(method, params string) gjson.Result {
	c.Helper()
	return c.until("id", c.request(method, params))
}

func (c *acpClient) newSession() string {
	c.Helper()
	return c.matches(c.call("session/new", fmt.Sprintf(`{"cwd": %q, "mcpServers": []}`, c.workspace)).Raw, `"sessionId":"([^"]+)"`)[1]
}

// on calls a method that takes no more than a session.
func (c *acpClient) on(session, method string) string {
	c.Helper()
	return c.call(method, fmt.Sprintf(`{"sessionId": %q}`, session)).Raw
}

func (c *acpClient) prompt(session, text string) (id string) {
	c.Helper()
	return c.request("session/prompt", fmt.Sprintf(`{"sessionId": %q, "prompt": [{"type": "text", "text": %q}]}`, session, text))
}

func (c *acpClient) ends(prompt, reason string) {
	c.Helper()
	c.matches(c.until("id", prompt).Raw, `"stopReason":"`+reason+`"`)
}

func (c *acpClient) cancel(session string) {
	c.Helper()
	c.send(`{"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": %q}}`, session)
}

func (c *acpClient) asked() gjson.Result {
	c.Helper()
	return c.until("method", "session/request_permission")
}

func (c *acpClient) choose(question gjson.Result, option string) {
	c.Helper()
	c.send(`{"jsonrpc": "2.0", "id": %s, "result": {"outcome": {"outcome": "selected", "optionId": %q}}}`, question.Get("id").Raw, option)
}

// turnOver waits for the end of a turn that no prompt of this client stands for.
func (c *acpClient) turnOver() {
	c.Helper()
	c.until("params.update.sessionUpdate", "session_info_update")
}

// shown joins a field of the updates of one kind.
func (c *acpClient) shown(kind, path string) string {
	var all strings.Builder
	for _, update := range c.updates {
		if update.Get("sessionUpdate").Str == kind {
			all.WriteString(update.Get(path).String())
		}
	}
	return all.String()
}

func (c *acpClient) reply() string { return c.shown("agent_message_chunk", "content.text") }

// closesWith waits for the socket's closing frame.
func (c *acpClient) closesWith(want websocket.StatusCode) {
	c.Helper()
	if !testkit.Eventually(func() bool {
		select {
		case _, open := <-c.in:
			return !open
		default:
			return false
		}
	}) {
		c.Fatal("the socket is still open")
	} else if websocket.CloseStatus(c.closed) != want {
		c.Fatalf("the socket ended with %v, want %v", c.closed, want)
	}
}
