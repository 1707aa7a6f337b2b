package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// fixture is a user's home folder, with a config that names a scripted model.
type fixture struct {
	testing.TB
	home, workspace string
	// dir is where commands start.
	dir   string
	model *modelserver.Server
}

func newFixture(tb testing.TB, config string, replies ...modelserver.Reply) *fixture {
	if t, isTest := tb.(*testing.T); isTest {
		t.Parallel()
	}
	home, err := filepath.EvalSymlinks(tb.TempDir())
	f := &fixture{TB: tb, home: home, dir: home, workspace: filepath.Join(home, ".reef", "workspace"), model: modelserver.New(tb, replies...)}
	f.must(err)
	f.write(filepath.Join(home, ".reef", "config.toml"), fmt.Sprintf("default_provider = 'custom:%s'\ndefault_model = 'scripted'\n%s", f.model.URL, config))
	return f
}

func says(text string) modelserver.Reply { return modelserver.Reply{Text: text} }

// calls is a reply with one tool call, whose arguments are given as names and values in turn.
func calls(tool string, pairs ...string) modelserver.Reply {
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	encoded, _ := json.Marshal(args)
	return modelserver.Reply{Calls: []modelserver.Call{{Name: tool, Arguments: encoded}}}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(path, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(content), 0o600))
}

// has checks whether a file is in the workspace.
func (f *fixture) has(name string, want bool) {
	f.Helper()
	if _, err := os.Stat(filepath.Join(f.workspace, name)); (err == nil) != want {
		f.Fatalf("%s exists: %t, want %t", name, err == nil, want)
	}
}

func (f *fixture) matches(text, pattern string) []string {
	f.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		f.Fatalf("no match for %q in:\n%s", pattern, text)
	}
	return match
}

// lastMessage is the newest one that the model was sent.
func (f *fixture) lastMessage() string {
	requests := f.model.Requests()
	messages := requests[len(requests)-1].Messages
	return messages[len(messages)-1].Content
}

func (f *fixture) awaitRequests(n int) {
	f.Helper()
	if !testkit.Eventually(func() bool { return len(f.model.Requests()) >= n }) {
		f.Fatalf("the model got %d requests, want %d", len(f.model.Requests()), n)
	}
}

func (f *fixture) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(f.Context(), 2*patience)
	f.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "host"), args...)
	cmd.Dir, cmd.Env = f.dir, environment(f.home)
	return cmd
}

// host runs a command that must succeed, with no terminal.
func (f *fixture) host(args ...string) string {
	f.Helper()
	out, err := f.command(args...).CombinedOutput()
	if err != nil {
		f.Fatalf("host %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// terminal is a command in a pseudo-terminal.
type terminal struct {
	*fixture
	cmd *exec.Cmd
	tty *os.File

	mu     sync.Mutex
	output []byte
	// read is how much of the output, as plain text, earlier expectations have used.
	read int
}

func (f *fixture) terminal(args ...string) *terminal {
	f.Helper()
	term := &terminal{fixture: f, cmd: f.command(args...)}
	var err error
	term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	f.must(err)
	f.Cleanup(func() { _, _ = term.cmd.Wait(), term.tty.Close() })
	go func() { _, _ = term.tty.WriteTo(term) }()
	return term
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.output = append(t.output, p...)
	return len(p), nil
}

// expect waits for output after the last match, and returns the groups.
func (t *terminal) expect(pattern string) (groups []string) {
	t.Helper()
	re, unread := regexp.MustCompile(pattern), ""
	if !testkit.Eventually(func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		plain := strings.ReplaceAll(ansi.Strip(string(t.output)), "\r", "")
		unread = plain[min(t.read, len(plain)):]
		return re.MatchString(unread)
	}) {
		t.Fatalf("no match for %q in:\n%s", pattern, unread)
	}
	t.read += re.FindStringIndex(unread)[1]
	return re.FindStringSubmatch(unread)
}

func (t *terminal) send(keys string) {
	t.Helper()
	_, err := t.tty.WriteString(keys)
	t.must(err)
}

// answer waits for a line prompt, and types a line.
func (t *terminal) answer(line string) {
	t.Helper()
	t.expect(`(\(default no\)|code): `)
	t.send(line + "\n")
}

func (t *terminal) succeeds() {
	t.Helper()
	t.must(t.cmd.Wait())
}
