package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestACPStartsAClientsServersConfined(t *testing.T) {
	const secret = "token-of-the-editor"
	self, _ := os.Executable()
	named := fmt.Sprintf(`"command": %q, "args": [%q], "env": [{"name": "API_TOKEN", "value": %q}]`, self, mcpArgument, secret)
	onBothTransports(t, "[mcp.clients]\nread = ['~/notes']\n", func(c *acpClient) {
		note, diary := filepath.Join(c.home, "notes", "a"), filepath.Join(c.home, "diary")
		c.write(note, "granted")
		c.write(diary, "private")
		open := func(servers string) string {
			return c.call("session/new", fmt.Sprintf(`{"cwd": %q, "mcpServers": [%s]}`, c.workspace, servers)).Raw
		}
		c.matches(open(`{"type": "http", "name": "far", "url": "http://far.invalid", "headers": []}`), `-32602.*on stdio`)
		session := c.matches(open(`{"name": "my editor", `+named+`}, {"name": "gone", "command": "/no/such", "args": [], "env": []}`), `"sessionId":"([^"]+)"`)[1]
		result := func(session, tool, arg string) string {
			c.model.Add(calls(tool, "arg", arg), says("Done."))
			c.ends(c.prompt(session, "go"), "end_turn")
			return c.lastMessage()
		}
		c.matches(result(session, "my_editor__read", note), `^granted$`)
		c.matches(c.reply(), `"gone" is left out.*mcp.clients`)
		c.matches(result(session, "my_editor__read", diary), `(?s)^Error: .*\[mcp.clients\]`)
		c.matches(result(session, "my_editor__env", ""), `API_TOKEN=\[masked secret\]`)
		c.matches(result(c.newSession(), "my_editor__read", note), `(?i)no tool`)

		c.model.Add(calls("my_editor__write", "arg", note), says("Done."))
		prompt := c.prompt(session, "go")
		c.choose(c.asked(), "once")
		c.ends(prompt, "end_turn")
		c.matches(c.lastMessage(), `^Error: .*(read-only|permission denied)`)
		if kept, _ := exec.Command("grep", "-rlF", secret, filepath.Join(c.home, ".reef")).Output(); len(kept) > 0 {
			c.Errorf("the server's secret is in %s", kept)
		}
		c.on(session, "session/resume")
		c.matches(strings.ToLower(result(session, "my_editor__read", note)), `no tool`)
	})
}
