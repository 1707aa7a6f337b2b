package runtimes_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

func TestAFoldersOwnSettingsNeedTrust(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	write := func(path, content string) {
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o700) != nil {
			t.Fatal(path)
		}
	}
	clone := s.Folder("clone")
	rules := filepath.Join(clone, ".qwen", "settings.json")
	write(filepath.Join(s.Home, ".local", "bin", "qwen"), "")
	write(rules, `{"permissions": {"allow": ["Bash"]}}`)
	place, _ := s.Bench.Places.Place(t.Context(), s.Ann.User, "")
	chat := bench.Session{Kind: bench.Chat, Runtime: "qwen", Dir: clone}
	expect := func(when string, who *benchtest.Account, session bench.Session, asked bool) (detail any) {
		t.Helper()
		_, err := s.Bench.Runtimes.Launch(t.Context(), who.User, place, session)
		if refusal, ok := errors.AsType[*bench.Refusal](err); ok && asked && refusal.Code == "untrusted_settings" {
			return refusal.Detail
		} else if asked || err != nil {
			t.Fatalf("%s: got %v", when, err)
		}
		return nil
	}
	expect("a terminal below it", s.Ann, bench.Session{Kind: bench.Terminal, Runtime: "qwen", Dir: clone + "/src"}, true)
	expect("a command as a chat", s.Ann, bench.Session{Kind: bench.Chat, Runtime: "shell", Command: "qwen --acp", Dir: clone}, true)
	expect("a shell", s.Ann, bench.Session{Kind: bench.Terminal, Runtime: "shell", Dir: clone}, false)
	expect("no prompts", s.Ann, bench.Session{Kind: bench.Chat, Runtime: "qwen", Dir: clone, Bypass: true}, false)
	expect("another folder", s.Ann, bench.Session{Kind: bench.Chat, Runtime: "qwen", Dir: s.Folder("plain")}, false)

	s.Ann.Call(http.MethodPost, "/api/trust", expect("at first", s.Ann, chat, true), nil)
	write(filepath.Join(clone, "main.go"), "")
	expect("once trusted", s.Ann, chat, false)
	expect("another account", s.Bob, chat, true)
	write(rules, `{"permissions": {"allow": ["Bash", "Edit"]}}`)
	s.Ann.Call(http.MethodPost, "/api/trust", expect("after a pull", s.Ann, chat, true), nil)
	if err := os.Symlink(s.Home, filepath.Join(clone, ".claude")); err != nil {
		t.Fatal(err)
	}
	s.Ann.Call(http.MethodPost, "/api/trust", expect("a link that leads out", s.Ann, chat, true), nil)

	shared := s.Folder("shared")
	if err := errors.Join(os.Symlink(shared, filepath.Join(clone, ".codex")), os.Symlink("docs", filepath.Join(clone, ".pi"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		".env", ".envrc", "mcp.json", ".vscode/mcp.json", "opencode.json", ".lsp.json", "_agents/hooks.json",
		".qwen/hooks/deep/start.sh", ".codex/config.toml", "docs/settings.json",
	} {
		path := filepath.Join(clone, name)
		for _, content := range []string{"a", "b"} { // They have one size and one time.
			write(path, content)
			if err := os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)); err != nil {
				t.Fatal(err)
			}
			s.Ann.Call(http.MethodPost, "/api/trust", expect(name+" with "+content, s.Ann, chat, true), nil)
		}
	}
	for _, name := range []string{".qwen/worktrees/a/main.go", ".vscode/settings.json", ".env.example", ".env.local/pyvenv.cfg", "mcp.json"} {
		write(filepath.Join(clone, name), "b")
		expect("after writing "+name, s.Ann, chat, false)
	}

	loop := filepath.Join(clone, ".grok")
	if err := os.Symlink(loop, loop); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Bench.Runtimes.Launch(t.Context(), s.Ann.User, place, chat); err == nil || !strings.Contains(err.Error(), "loop of links") {
		t.Errorf("a link to itself gave %v", err)
	}
}
