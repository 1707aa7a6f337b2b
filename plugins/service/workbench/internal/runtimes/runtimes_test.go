package runtimes_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

type object = map[string]any

func TestWhatASessionRuns(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t, func(o *app.Options) { o.Host = filepath.Join(o.Home, "reef", "host") })
	for _, program := range []string{".grok/bin/grok", ".claude/local/claude", ".local/bin/claude", ".local/bin/claude-agent-acp", "reef/host"} {
		path := filepath.Join(s.Home, program)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o700) != nil {
			t.Fatal(path)
		}
	}
	for _, model := range []string{"replaced", "opus"} {
		s.Ann.Call(http.MethodPost, "/api/profiles", object{"name": model, "runtime": "claude", "active": true, "model": model, "args": []string{"-v"}, "env": []string{"A=b=c"}}, nil)
	}
	place, _ := s.Bench.Places.Place(t.Context(), s.Ann.User, "")
	for _, test := range []struct {
		who           bench.User
		kind          bench.Kind
		runtime, want string
	}{
		{s.Bob.User, bench.Terminal, "claude", "[~/.claude/local/claude --dangerously-skip-permissions --model opus -v] [A=b=c]"},
		{s.Bob.User, bench.Chat, "claude", "[~/.local/bin/claude-agent-acp] [A=b=c]"},
		{s.Bob.User, bench.Chat, "grok", "[~/.grok/bin/grok agent --no-leader stdio] []"},
		{s.Ann.User, bench.Terminal, "reef", "[~/reef/host agent] []"},
		{s.Ann.User, bench.Chat, "reef", "[~/reef/host acp] []"},
		{s.Bob.User, bench.Terminal, "reef", "not_installer"},
		{s.Bob.User, bench.Chat, "reef", "not_installer"},
		{s.Ann.User, bench.Chat, "pi", "runtime_missing: a chat with Pi needs an adapter: `npm install -g pi-acp`"},
		{s.Ann.User, bench.Chat, "shell", "validation"},
		{s.Ann.User, bench.Terminal, "sh", "unknown_runtime"},
	} {
		launch, err := s.Bench.Runtimes.Launch(t.Context(), test.who, place, bench.Session{Kind: test.kind, Runtime: test.runtime, Bypass: true})
		got := strings.ReplaceAll(fmt.Sprint(launch.Argv, launch.Env), s.Home, "~")
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s's %s %s: got %s, want %s", test.who.Login, test.runtime, test.kind, got, test.want)
		}
	}
	if list := s.Bob.Do(http.MethodGet, "/api/runtimes", nil).Body; !strings.Contains(list, `"name":"Grok","terminal":{"available":true`) ||
		!strings.Contains(list, `"name":"Reef","terminal":{"available":false`) {
		t.Errorf("got %s", list)
	}
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	for _, pair := range []string{"ld_preload=x", "DYLD_X=x", "Path=x", "NODE_OPTIONS=", "1A=x", "A B=x", "secret", "A=x\ny"} {
		answer := s.Ann.Do(http.MethodPost, "/api/profiles", object{"name": "p", "runtime": "qwen", "env": []string{pair}})
		if answer.Code() != "validation" || strings.Contains(answer.Body, "secret") {
			t.Errorf("%q: %s", pair, answer.Body)
		}
	}
	var saved struct{ ID string }
	profile := object{"name": "p", "runtime": "qwen", "args": []string{"--key=secret"}, "env": []string{"KEY=secret"}}
	s.Ann.Call(http.MethodPost, "/api/profiles", profile, &saved)
	profile["name"] = "renamed"
	s.Ann.Call(http.MethodPut, "/api/profiles/"+saved.ID, profile, nil)
	if seen := s.Bob.Do(http.MethodGet, "/api/profiles", nil).Body; strings.Contains(seen, "secret") || !strings.Contains(seen, `"renamed"`) || !strings.Contains(seen, `["KEY"]`) {
		t.Errorf("another account sees %s", seen)
	}
	s.Ann.Call(http.MethodDelete, "/api/profiles/"+saved.ID, nil, nil)
	if answer := s.Ann.Do(http.MethodPut, "/api/profiles/"+saved.ID, profile); answer.Code() != "not_found" {
		t.Errorf("a deleted profile can be changed: %s", answer.Body)
	}
}
