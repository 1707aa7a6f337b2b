package chat_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

// fixture is a chat of the installer's, with the stand-in as Kimi.
type fixture struct {
	*testing.T
	server  *benchtest.Server
	dir, id string
}

func setUp(t *testing.T, changes ...func(*app.Options)) *fixture {
	t.Parallel()
	f := &fixture{T: t, server: benchtest.Start(t, changes...)}
	f.dir = f.server.Folder("harbour")
	self, err := os.Executable()
	f.must(err)
	f.write(filepath.Join(f.server.Home, ".local", "bin", "kimi"), "#!/bin/sh\nGORACE=atexit_sleep_ms=0 exec '"+self+"' \"$@\"\n")
	return f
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
	f.must(os.WriteFile(path, []byte(content), 0o700))
}

func (f *fixture) start(bypass bool) *fixture {
	f.id = f.server.Ann.Create(bench.Session{Kind: bench.Chat, Runtime: "kimi", Dir: f.dir, Bypass: bypass}).ID
	return f
}

func (f *fixture) path(rest string) string { return "/api/sessions/" + f.id + rest }

func (f *fixture) post(rest string, body any) {
	f.Helper()
	f.server.Ann.Call(http.MethodPost, f.path(rest), body, nil)
}

func (f *fixture) refuses(code, method, rest string, body any) {
	f.Helper()
	if answer := f.server.Ann.Do(method, f.path(rest), body); answer.Code() != code {
		f.Errorf("%s %s: got %d %s, want %s", method, rest, answer.Status, answer.Body, code)
	}
}

type event struct {
	At         int64
	Kind, Text string
	Tool       *bench.ToolCall
}

type view struct {
	Events []event
	From   int64
	Status struct {
		State     bench.State
		Starting  bool
		Mode      string
		Queue     []struct{ ID, Text string }
		Draft     struct{ Text string }
		Questions []bench.Question
		Pickers   []struct{ Category, Value string }
	}
}

func (f *fixture) view(query string) (v view) {
	f.Helper()
	f.server.Ann.Call(http.MethodGet, f.path("/chat"+query), nil, &v)
	return v
}

// String is a line for each event.
func (v view) String() string {
	var text strings.Builder
	for _, e := range v.Events {
		text.WriteString(strings.TrimSpace(e.Kind+": "+e.Text) + "\n")
	}
	return text.String()
}

func (f *fixture) reaches(state bench.State) view {
	f.Helper()
	testkit.Await(f, "the chat is "+string(state), func() bool { return f.server.Bench.Chats.State(f.id) == state })
	return f.view("")
}

func (f *fixture) send(text string) {
	f.Helper()
	f.post("/chat/messages", object{"text": text})
}

// says sends a message, and gives the chat once it is idle.
func (f *fixture) says(text string) string {
	f.Helper()
	f.send(text)
	return f.reaches(bench.Idle).String()
}

func (f *fixture) shows(text string) {
	f.Helper()
	testkit.Await(f, "the chat shows "+text, func() bool { return strings.Contains(f.view("").String(), text) })
}

func (f *fixture) matches(text, pattern string) []string {
	f.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		f.Fatalf("%s doesn't match:\n%s", pattern, text[max(0, len(text)-2000):])
	}
	return found
}

func (f *fixture) log() string {
	found, err := filepath.Glob(filepath.Join(f.dir, ".cc-web", "sessions", "*", f.id, "chat.jsonl"))
	if err != nil || len(found) != 1 {
		f.Fatal(found, err)
	}
	return found[0]
}

// turns are the rows of usage, from the newest.
func (f *fixture) turns() (turns []bench.Turn) {
	f.Helper()
	f.must(json.Unmarshal([]byte(f.server.Ann.Do(http.MethodGet, "/api/usage/export?format=json", nil).Body), &turns))
	return turns
}
