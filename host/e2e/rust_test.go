package e2e

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

const rustSDK = "../../sdk/rust"

// cargoTarget returns the folder in which all the Rust builds share their libraries.
func cargoTarget(t *testing.T) string {
	t.Helper()
	libraries, _ := exec.Command("rustc", "--print", "target-libdir", "--target", "wasm32-wasip1").Output()
	if _, err := os.Stat(strings.TrimSpace(string(libraries))); err != nil {
		lacksLanguage(t, "it needs Rust with the wasm32-wasip1 target")
	}
	if exec.Command("cargo", "fetch", "--offline", "--locked", "--manifest-path", rustSDK+"/Cargo.toml").Run() != nil {
		lacksLanguage(t, "it needs `cargo fetch` to have run in sdk/rust")
	}
	target, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv(languageCache), rustSDK+"/target"), "cargo"))
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// rustResult has the model call a tool, and returns what it is told.
func (f *fixture) rustResult(tool string, pairs ...string) string {
	f.Helper()
	f.model.Add(calls(tool, pairs...), says("done"))
	f.host("agent", "-m", "go on")
	return f.lastMessage()
}

func TestRustExample(t *testing.T) {
	f := newFixture(t, "")
	f.host("plugins", "install", "--yes", makeDist(t, "rust-logwatch", "CARGO_TARGET_DIR="+cargoTarget(t), "CARGO_NET_OFFLINE=true"))
	f.host("config", "set", "plugins.logwatch.max_lines", "2")
	log := filepath.Join(f.workspace, "журнал 1.log")
	expect := func(want string) {
		t.Helper()
		f.matches(f.rustResult("log_new_lines", "path", filepath.Base(log)), want)
	}

	f.write(log, "one\ntwo\nthree\n")
	expect(`^one\ntwo\n\[More follows`)
	expect(`^three$`)
	expect(`^журнал 1.log has no new lines`)
	f.write(log, "one\ntwo\nthree\nfour\n")
	expect(`^four$`)
	f.write(log, "a new and longer file\n")
	expect(`^a new and longer file$`)
	f.write(log, "short\n")
	expect(`^short$`)
	f.must(os.Remove(log))
	expect(`no such file`)
}

// TestRustSDK runs sdk/rust/testdata/probe, which uses what the example doesn't.
func TestRustSDK(t *testing.T) {
	t.Parallel()
	target := cargoTarget(t)
	cargo := func(verb string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), "cargo", append([]string{verb, "--quiet", "--offline", "--locked", "--example", "probe", "--target-dir", target}, args...)...)
		cmd.Dir, cmd.Stderr = rustSDK, t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	cargo("build", "--release", "--target", "wasm32-wasip1")
	module, compiled := filepath.Join(target, "wasm32-wasip1", "release", "examples", "probe.wasm"), t.TempDir()
	as := func(kind string) plugintest.Options {
		return plugintest.Options{
			Command: []string{filepath.Join(bin, "plugins", "reef-wasm")},
			Config:  struct{}{},
			Wasm:    &reefv1.WasmGrant{Module: []string{module, kind}, Kind: kind, CacheDir: compiled},
		}
	}

	t.Run("memory", func(t *testing.T) { rustRemembers(t, as("memory")) })
	t.Run("provider", func(t *testing.T) {
		var m manifest.Manifest
		if err := toml.Unmarshal(cargo("run", "--", "manifest", "probe.wasm", "provider"), &m); err != nil {
			t.Fatal(err)
		}
		plugintest.AnyProvider(t, m, as("provider"))
		plugintest.Provider(t, as("provider"), "probe", plugintest.OpenAIStandIn)
	})
	skill := cargo("run", "--", "manifest")
	t.Run("skill", func(t *testing.T) { rustUsesGrants(t, module, string(skill)) })
}

func rustRemembers(t *testing.T, opts plugintest.Options) {
	f, client := fixture{TB: t}, reefv1.NewMemoryClient(plugintest.Start(t, opts))
	entry := &reefv1.Entry{Key: "drink", Content: "Café\x00", Category: "core", Conversation: "chat"}
	for _, stored := range []*reefv1.Entry{{Key: "oldest", Category: "core"}, entry, {Key: "other", Category: "daily"}, {Key: "newest", Category: "core"}} {
		_, err := client.Store(t.Context(), &reefv1.StoreRequest{Scope: "s", Entry: stored})
		f.must(err)
	}
	page, err := client.List(t.Context(), &reefv1.ListRequest{Scope: "s", Category: "core", Offset: 1, Limit: 1})
	if err != nil || len(page.GetEntries()) != 1 {
		t.Fatalf("listed %v: %v", page, err)
	}
	if entry.UpdatedAt = page.GetEntries()[0].GetUpdatedAt(); entry.GetUpdatedAt() == 0 || !proto.Equal(page.GetEntries()[0], entry) {
		t.Errorf("listed %v", page)
	}
	entry.Score = 1
	found, err := client.Recall(t.Context(), &reefv1.RecallRequest{Scope: "s", Query: "Café"})
	if !proto.Equal(found, &reefv1.EntryList{Entries: []*reefv1.Entry{entry}}) {
		t.Errorf("recalled %v: %v", found, err)
	}
	for _, want := range []bool{true, false} {
		if forgot, err := client.Forget(t.Context(), &reefv1.ForgetRequest{Scope: "s", Key: "drink"}); err != nil || forgot.GetFound() != want {
			t.Errorf("forgot %v: %v", forgot, err)
		}
	}
}

func rustUsesGrants(t *testing.T, module, pluginTOML string) {
	const key = "the-real-key"
	f := newFixture(t, "[autonomy]\nlevel = 'full'\n")
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "Bearer "+key || r.URL.RawQuery != "n=1&q=a%26b+%C3%A9" || string(body) != `"a&b é"` {
			t.Errorf("the service got %s %v %s", r.URL, r.Header, body)
		}
		w.Header().Set("X-Answer", "yes")
		w.WriteHeader(http.StatusTeapot)
		_, _ = w.Write(make([]byte, 300_000))
	}))
	defer api.Close()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a refused address was reached") }))
	defer other.Close()

	dist, notes := t.TempDir(), t.TempDir()
	code, err := os.ReadFile(module)
	f.must(err)
	f.write(filepath.Join(dist, "probe.wasm"), string(code))
	f.write(filepath.Join(dist, manifest.FileName), pluginTOML)
	f.host("plugins", "install", "--yes", dist)
	for name, value := range map[string]string{"api_url": api.URL, "api_key": key, "notes_dir": notes} {
		f.host("config", "set", "plugins.probe."+name, value)
	}

	f.matches(f.rustResult("post", "text", "a&b é"), `418 Some\("yes"\) 300000 sent reefsecret`)
	f.matches(f.rustResult("post", "text", "x", "url", other.URL), `^Refused \(url\)`) // By the policy, which knows the argument for a URL.

	long := strings.Repeat("é ", 200_000) // Several pieces, with a letter across two of them.
	f.write(filepath.Join(f.workspace, "long.txt"), long)
	f.matches(f.rustResult("file_away", "path", "long.txt"), `name: "long.txt", dir: false, size: 600000 `)
	f.has("long.txt", false)
	if moved, err := os.ReadFile(filepath.Join(notes, "filed", "long.txt")); string(moved) != long {
		t.Errorf("the moved file differs: %v", err)
	}

	f.matches(f.rustResult("toggle", "text", "b"), `\["b"\]`)
	f.matches(f.rustResult("toggle", "text", "a"), `\["a", "b"\]`)
	f.matches(f.rustResult("toggle", "text", "b"), `\["a"\]`)
	f.matches(f.rustResult("recall", "text", "Plays the cello"), `"Plays the cello"`)
}
