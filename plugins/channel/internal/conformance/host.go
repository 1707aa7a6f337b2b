package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// scripts ends each of the model's answers.
const scripts = "é 你好 😀"

func answerTo(word string) string { return "heard " + word }

func says(text string) modelserver.Reply { return modelserver.Reply{Text: text} }

func calls(tool, arguments string) modelserver.Reply {
	return modelserver.Reply{Calls: []modelserver.Call{{Name: tool, Arguments: json.RawMessage(arguments)}}}
}

// host is an installation, a home, a model, and the daemon while one runs.
type host struct {
	program, home string
	plugin        sdk.Plugin
	platform      Platform
	model         *modelserver.Server
	daemon        *exec.Cmd
	relay         *relay

	mu     sync.Mutex
	output bytes.Buffer
	// read is how much of the output is past.
	read     int
	scripted []modelserver.Reply
	held     map[string]chan struct{}
}

func newHost(t *testing.T, plugin sdk.Plugin, platform Platform) *host {
	h := &host{program: install(t, plugin), home: t.TempDir(), plugin: plugin, platform: platform, model: modelserver.New(t), held: map[string]chan struct{}{}}
	h.model.Respond(h.respond)
	h.relay = newRelay(t)
	h.configure(t, platform.Settings)
	t.Cleanup(func() {
		if h.kill(); regexp.MustCompile(`DATA RACE|panic`).MatchString(h.log()) {
			t.Errorf("the daemon's log:\n%s", h.log())
		}
	})
	return h
}

func (h *host) workspace() string { return filepath.Join(h.home, ".reef", "workspace") }

// configure allows the owner, and any others.
func (h *host) configure(t *testing.T, settings map[string]any, others ...string) {
	table := maps.Clone(settings)
	table[cmp.Or(h.platform.AllowKey, "allowed_users")] = append(others, h.platform.Owner)
	table["filter_tool_messages"] = true
	type object = map[string]any
	text, err := toml.Marshal(object{
		"default_provider": "custom:" + h.model.URL, "default_model": modelserver.Model,
		"owner":           []string{h.plugin.Name + ":" + h.platform.Owner},
		"reliability":     object{"channel_initial_backoff_secs": 1},
		"autonomy":        object{"always_ask": []string{"file_write"}, "auto_approve": []string{"send_file_to_user"}},
		"memory":          object{"backend": "none"},
		"channels_config": object{h.plugin.Name: table},
	})
	testkit.Must(t, err)
	testkit.Must(t, os.MkdirAll(h.workspace(), 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(h.home, ".reef", "config.toml"), text, 0o600))
}

func (h *host) command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.program, args...)
	cmd.Dir, cmd.Env = h.home, append([]string{"HOME=" + h.home, "PATH=" + os.Getenv("PATH")}, h.platform.Env...)
	return cmd
}

func (h *host) run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	out, err := h.command(args...).CombinedOutput()
	return string(out), err
}

// start returns once the channel is connected.
func (h *host) start(t *testing.T) {
	h.skipLog()
	h.daemon = h.command("daemon", "--port", "0")
	h.daemon.Stdout, h.daemon.Stderr = h, h
	if h.platform.Stdin != nil {
		h.daemon.Stdin, h.daemon.Stdout = h.platform.Stdin, h.platform.Stdout
	}
	testkit.Must(t, h.daemon.Start())
	if gateway := h.logs(t, `Running gateway (http://\S+)`)[1]; h.platform.PostTo != nil {
		h.relay.leadTo(t, gateway)
		h.platform.PostTo(h.relay.URL)
	}
	h.logs(t, `Running channel:`+h.plugin.Name)
}

func (h *host) kill() {
	if h.daemon != nil {
		_, _ = h.daemon.Process.Kill(), h.daemon.Wait()
		h.daemon = nil
	}
}

func (h *host) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.output.Write(p)
}

func (h *host) log() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.output.String()
}

func (h *host) skipLog() { h.read = len(h.log()) }

// logs waits for a line that is not past, and returns the groups.
func (h *host) logs(t *testing.T, pattern string) (groups []string) {
	t.Helper()
	re := regexp.MustCompile(pattern)
	if !testkit.Eventually(func() bool { groups = re.FindStringSubmatch(h.log()[h.read:]); return groups != nil }) {
		t.Fatalf("no match for %q in the daemon's log:\n%s", pattern, h.log())
	}
	return groups
}

func (h *host) settles(t *testing.T) {
	t.Helper()
	h.holds(t, "0 unanswered, 0 unsent")
}

// holds waits until the journal's queues match a pattern, as the status words them.
func (h *host) holds(t *testing.T, queues string) {
	t.Helper()
	testkit.Await(t, queues, func() bool {
		out, _ := h.run(t, "status")
		return regexp.MustCompile(" " + queues).MatchString(out)
	})
}

func (h *host) attachments(t *testing.T) (contents [][]byte) {
	folder := os.DirFS(filepath.Join(h.workspace(), "memory", "attachments"))
	testkit.Must(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		contents = append(contents, data)
		return err
	}))
	return contents
}

// script gives the model's next replies. After them, it goes back to answering each word.
func (h *host) script(replies ...modelserver.Reply) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.scripted = replies
}

// hold has the model keep back its answer to a word.
func (h *host) hold(word string) (release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	released := make(chan struct{})
	h.held[word] = released
	return func() { close(released) }
}

func (h *host) respond(r modelserver.Request) modelserver.Reply {
	word := regexp.MustCompile(`word\d+x`).FindString(newest(r))
	reply := says(answerTo(word) + " " + scripts)
	h.mu.Lock()
	if len(h.scripted) > 0 {
		reply, h.scripted = h.scripted[0], h.scripted[1:]
	}
	released := h.held[word]
	h.mu.Unlock()
	if released != nil {
		testkit.Eventually(func() bool { return isClosed(released) })
	}
	return reply
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func newest(r modelserver.Request) string { return r.Messages[len(r.Messages)-1].Content }

// asked lists the newest message of each request in which that has a word.
func (h *host) asked(word string) (messages []string) {
	for _, r := range h.model.Requests() {
		messages = append(messages, newest(r))
	}
	return slices.DeleteFunc(messages, func(m string) bool { return !strings.Contains(m, word) })
}
