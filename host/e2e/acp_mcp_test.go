package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// anyCommand lets a client's servers start unasked.
const anyCommand = "[autonomy]\nallowed_commands = ['*']\nmax_actions_per_hour = 100\n"

// clientsServer is the test's own, with variables given as JSON.
func clientsServer(name, env string, args ...string) string {
	self, _ := os.Executable()
	words := strings.Join(append([]string{mcpArgument}, args...), `", "`)
	return fmt.Sprintf(`{"name": %q, "command": %q, "args": ["%s"], "env": [%s]}`, name, self, words, env)
}

func (c *acpClient) openWith(servers ...string) string {
	c.Helper()
	return c.call("session/new", fmt.Sprintf(`{"cwd": %q, "mcpServers": [%s]}`, c.workspace, strings.Join(servers, ","))).Raw
}

func (c *acpClient) sessionWith(servers ...string) string {
	c.Helper()
	return c.matches(c.openWith(servers...), `"sessionId":"([^"]+)"`)[1]
}

// resultOf has the model call a tool. The answers are for the questions that the turn must ask.
func (c *acpClient) resultOf(session, tool, arg string, answers ...string) string {
	c.Helper()
	c.model.Add(calls(tool, "arg", arg), says("Done."))
	prompt := c.prompt(session, "go")
	for _, answer := range answers {
		c.choose(c.asked(), answer)
	}
	c.ends(prompt, "end_turn")
	return c.lastMessage()
}

// mark makes a file that tells the processes of a test's servers from all others, as their argument.
func (f *fixture) mark() string {
	if _, err := os.Stat("/proc/self/cmdline"); err != nil {
		f.Skip("needs /proc")
	}
	mark := filepath.Join(f.home, "notes", "mark")
	f.write(mark, "")
	return mark
}

func serverRuns(mark string) bool {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if line, _ := os.ReadFile(path); strings.Contains(string(line), mcpArgument+"\x00"+mark) {
			return true
		}
	}
	return false
}

func TestACPStartsAClientsServersConfined(t *testing.T) {
	const secret = "token-of-the-editor"
	onBothTransports(t, anyCommand+"[envs]\nOWNERS = 'x'\n[mcp.clients]\nread = ['~/notes']\n", func(c *acpClient) {
		note, diary := filepath.Join(c.home, "notes", "a"), filepath.Join(c.home, "diary")
		c.write(note, "granted")
		c.write(diary, "private")
		c.matches(c.openWith(`{"type": "http", "name": "far", "url": "http://far.invalid", "headers": []}`), `-32602.*on stdio`)
		session := c.sessionWith(clientsServer("my editor", `{"name": "API_TOKEN", "value": "`+secret+`"}`), `{"name": "gone", "command": "/no/such", "args": [], "env": []}`)
		c.matches(c.resultOf(session, "my_editor__read", note), `^granted$`)
		c.matches(c.reply(), `"gone" is left out.*mcp.clients`)
		c.matches(c.resultOf(session, "my_editor__read", diary), `(?s)^Error: .*\[mcp.clients\]`)
		env := c.resultOf(session, "my_editor__env", "")
		if c.matches(env, `API_TOKEN=\[masked secret\]`); strings.Contains(env, "OWNERS") {
			c.Errorf("it got the owner's [envs]: %s", env)
		}
		c.matches(c.resultOf(c.newSession(), "my_editor__read", note), `(?i)no tool`)
		c.matches(c.resultOf(session, "my_editor__write", note, "once"), `^Error: .*(read-only|permission denied)`)
		if kept, _ := exec.Command("grep", "-rlF", secret, filepath.Join(c.home, ".reef")).Output(); len(kept) > 0 {
			c.Errorf("the server's secret is in %s", kept)
		}

		c.model.Add(says("I can say " + secret))
		c.ends(c.prompt(c.newSession(), "speak"), "end_turn")
		c.matches(c.reply(), secret)

		c.on(session, "session/resume")
		c.matches(c.resultOf(session, "my_editor__read", note), `(?i)no tool`)
	})
}

func TestACPAsksBeforeAClientsServerStarts(t *testing.T) {
	onBothTransports(t, "[mcp.clients]\nread = ['~/notes']\n", func(c *acpClient) {
		mark := c.mark()
		server := clientsServer("own", `{"name": "PIN", "value": "4321"}`, mark)
		declined := c.sessionWith(server)
		c.model.Add(says("Hello."))
		prompt := c.prompt(declined, "hi")
		question := c.asked()
		c.matches(question.Get("params.toolCall.title").Str, `^Start this MCP server.*\nPIN='\[masked secret\]' \S+ `+mcpArgument)
		if serverRuns(mark) {
			c.Fatal("it started before the answer")
		}
		c.choose(question, "deny")
		c.ends(prompt, "end_turn")
		c.matches(c.reply(), `"own" is left out: the owner said no`)
		c.matches(c.resultOf(declined, "own__env", ""), `(?i)no tool`)

		allowed := c.sessionWith(server)
		c.matches(c.resultOf(allowed, "own__env", "", "once"), `PIN=4321`)
		c.matches(c.resultOf(allowed, "own__env", ""), `PIN=4321`)
		c.matches(c.host("audit", "--tool", "server client.own"), `(?s)ask .*deny +approval.*ask .*allow +approval`)
	})
}

func TestACPHoldsAClientsServerToThePolicy(t *testing.T) {
	t.Parallel()
	self, _ := os.Executable()
	for name, test := range map[string]struct{ config, env, stop, rule string }{
		"read only":  {config: anyCommand + "level = 'read_only'", rule: "autonomy.level"},
		"not listed": {config: "[autonomy]\nallowed_commands = ['git']", rule: "autonomy.allowed_commands"},
		"steered":    {config: fmt.Sprintf("[autonomy]\nallowed_commands = [%q]", self), env: `{"name": "PATH", "value": "/opt"}`, rule: "autonomy.allowed_commands"},
		"denied":     {config: anyCommand + "denied_tools = ['shell']", rule: "autonomy.denied_tools"},
		"frozen":     {config: anyCommand, stop: "--level tool-freeze --tool shell", rule: "security.estop"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, acpPriced+test.config)
			if test.stop != "" {
				f.host(strings.Fields("estop " + test.stop)...)
			}
			c, _ := f.acpOnStdio()
			c.matches(c.resultOf(c.sessionWith(clientsServer("own", test.env)), "own__env", ""), `(?i)no tool`)
			c.matches(c.reply(), `"own" is left out`)
			c.matches(c.host("audit", "--tool", "server client.own"), `deny +`+test.rule)
		})
	}
}

func TestACPEndsAClientsServersWithTheirSession(t *testing.T) {
	const config = anyCommand + "[mcp.clients]\nread = ['~/notes']\n"
	test := func(c *acpClient) {
		mark := c.mark()
		for _, end := range []string{"session/close", "session/delete", "session/resume", "leaving"} {
			session := c.sessionWith(clientsServer("own", "", mark))
			c.matches(c.resultOf(session, "own__sleep", "0"), "awake")
			c.matches(c.resultOf(session, "own__sleep", "0"), "awake")
			if end == "leaving" {
				c.leave()
			} else {
				c.on(session, end)
			}
			if !testkit.Eventually(func() bool { return !serverRuns(mark) }) {
				c.Fatalf("the server outlived %s", end)
			}
		}
		if audit := c.host("audit", "--tool", "server client.own"); strings.Count(audit, " allow ") != 4 {
			c.Errorf("want one start a session:\n%s", audit)
		}
	}
	onBothTransports(t, config, test)
	t.Run("stdio and a daemon", func(t *testing.T) {
		c, _ := newFixture(t, acpPriced+config).daemon().acpOnStdio()
		test(c)
	})
}

func TestACPCapsTheServersOfAllSessions(t *testing.T) {
	c, _ := newFixture(t, acpPriced+anyCommand).acpOnStdio()
	var servers []string
	for i := range 33 {
		servers = append(servers, clientsServer(fmt.Sprint("s", i), ""))
	}
	c.matches(c.openWith(servers...), `-32602.*32 MCP servers`)
	var full string
	for range 2 {
		full = c.sessionWith(servers[:32]...)
		c.matches(c.resultOf(full, "s31__sleep", "0"), "awake")
	}
	late := c.sessionWith(servers[0])
	c.matches(c.resultOf(late, "s0__sleep", "0"), `(?i)no tool`)
	c.matches(c.reply(), `"s0" is left out: 64 servers`)
	c.on(full, "session/close")
	if !testkit.Eventually(func() bool { return c.resultOf(late, "s0__sleep", "0") == "awake" }) {
		t.Error("closing a session made no room")
	}
}
