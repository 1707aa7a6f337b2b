package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/host/internal/redact"
)

const editable = `api_url = "https://ann:hunter2hunter2@models.example"
stray_key = "might-be-a-secret"

[agent]
# Enough for my projects.
max_tool_iterations = "${ROUNDS}"
parallel_tools = false

[[model_routes]]
hint = "a"
provider = "p"
model = "m"
api_key = "the-key-of-a"

[[model_routes]]
hint = "b"
provider = "p"
model = "m"
api_key = "the-key-of-b"
`

func TestAnEditorChangesSettingsWithoutSeeingOrLosingSecrets(t *testing.T) {
	t.Setenv("ROUNDS", "7")
	at, secrets := Location{Home: t.TempDir()}, &redact.Secrets{}
	must(CreateFile(at.File(), []byte(editable)))
	shown := must(must(Load(at, noPlugins, nil, secrets)).Editable(noPlugins, "", secrets)).(map[string]any)
	encode := func(value any) string { return string(must(json.Marshal(value))) }
	if text := encode(shown); strings.Contains(text, "the-key") || strings.Contains(text, "hunter2") || strings.Contains(text, "might-be") {
		t.Fatalf("the editor is shown %s", text)
	}
	assign := func(name string, value any) error {
		return Edit(at, noPlugins, func(e *Editor) error { return e.Assign(strings.Split(name, "."), encode(value)) })
	}

	routes := shown["model_routes"].([]any)
	for name, value := range map[string]any{"default_model": asTable(routes[0])["api_key"], "api_key": redact.Mask} {
		if err := assign(name, value); err == nil || !strings.Contains(err.Error(), "mask of a secret") {
			t.Errorf("%s took %s: %v", name, value, err)
		}
	}
	slices.Reverse(routes)
	agent := asTable(shown["agent"])
	agent["parallel_tools"], agent["max_history_messages"] = nil, 9
	for _, name := range []string{"model_routes", "agent", "api_url"} {
		if err := assign(name, shown[name]); err != nil {
			t.Fatal(err)
		}
	}
	c, text := must(Load(at, noPlugins, nil, secrets)), string(must(os.ReadFile(at.File())))
	if c.ModelRoutes[0].APIKey != "the-key-of-b" || c.ModelRoutes[1].APIKey != "the-key-of-a" || !strings.Contains(c.APIURL, "hunter2") ||
		!c.Agent.ParallelTools || c.Agent.MaxHistoryMessages != 9 || !strings.Contains(text, "# Enough for my projects.\nmax_tool_iterations = \"${ROUNDS}\"") {
		t.Errorf("the file is now:\n%s", text)
	}
}

func TestAssigningKeepsWhatTheEditorWasNotShown(t *testing.T) {
	const (
		fast = "# Fast\n[[model_routes]] # first\nhint = 'fast'\nprovider = 'p'\nmodel = 'm' # why\nfuture = 1\n# model = 'old'\n"
		slow = "# Slow\n[[model_routes]]\nhint = 'slow'\nprovider = 'p'\nmodel = 'm'\n"
		rest = "\n# Mine\n[agent]\nsome_future_key = 3\n"
	)
	route := func(hint, model string) string {
		return fmt.Sprintf(`{"hint": %q, "provider": "p", "model": %q}`, hint, model)
	}
	for _, c := range []struct{ file, key, value, want string }{
		{rest + "max_tool_iterations = 1\n", "agent", `{"max_tool_iterations": 2}`, rest + "max_tool_iterations = 2\n"},
		{rest + "max_tool_iterations = 1\n", "agent", `{}`, rest},
		{"[autonomy]\nlevel = 'full'\nallowed_commands = ['ls']\n", "autonomy", `{"level": "full"}`, "[autonomy]\nlevel = 'full'\n"},
		{
			fast + "\n" + slow + rest, "model_routes", "[" + route("slow", "m") + "," + route("fast", "n") + "]",
			slow + "\n" + strings.Replace(fast, "'m'", "'n'", 1) + rest,
		},
		{fast + "\n" + slow + rest, "model_routes", "[" + route("slow", "m") + "]", slow + rest},
		{
			slow + rest, "model_routes", "[" + route("renamed", "m") + "," + route("new", "m") + "]",
			strings.Replace(slow, "'slow'", "'renamed'", 1) + "\n[[model_routes]]\nhint = 'new'\nmodel = 'm'\nprovider = 'p'\n" + rest,
		},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			f := must(parseFile("config.toml", []byte(strings.ReplaceAll(c.file, "\n", newline))))
			e := &Editor{catalog: noPlugins, root: hostSchema(), file: f, original: f}
			err := e.Assign([]string{c.key}, c.value)
			if got := string(e.file.text); err != nil || got != strings.ReplaceAll(c.want, "\n", newline) {
				t.Errorf("%s gave %v, and:\n%s", c.value, err, got)
			}
		}
	}
}

func TestAListInAnyLayoutTakesAnyEntries(t *testing.T) {
	list := key{"mcp", "servers"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
			"# above\n[[mcp.servers]]\nname = 'a'", "[[ mcp.servers ]] # beside\nname = 'b'\n[mcp.servers.env]\nA = '1'\n# below\n",
			"[[mcp.servers]]\nname = \"\"\"\n# text\"\"\"", "[[mcp.servers]]\nenv.A = '2'", "[[other]]\nx = 1",
		}), 1, 4).Draw(t, "file"), "\n")
		want := rapid.SliceOfN(rapid.SampledFrom([]any{
			map[string]any{"name": "a"},
			map[string]any{"name": "b"},
			map[string]any{"name": "c", "env": map[string]any{}},
			map[string]any{"name": "b", "env": map[string]any{"A": "1", "B": "2"}},
		}), 1, 4).Draw(t, "entries")
		after, err := must(parseFile("config.toml", []byte(text))).withList(list, want)
		if err != nil || !reflect.DeepEqual(entriesAt(list, after.values), want) {
			t.Fatalf("%v, in:\n%s", err, text)
		}
	})
}

func TestATablesValuesCountTowardsTheLimit(t *testing.T) {
	prices := map[string]any{}
	for i := range MaxChanges {
		prices[fmt.Sprint("model", i)] = map[string]int{"input": 1, "output": 2}
	}
	err := Edit(must(load(t, "")).Location, noPlugins, func(e *Editor) error {
		return e.Assign([]string{"cost", "prices"}, string(must(json.Marshal(prices))))
	})
	if !errors.Is(err, ErrTooManyChanges) {
		t.Errorf("got %v", err)
	}
}

func TestNoWayOfWritingSavesAMask(t *testing.T) {
	at := must(load(t, "api_key = 'a-real-key'")).Location
	for i, write := range []func(*Editor) error{
		func(e *Editor) error { return e.Set("api_key", redact.Mask) },
		func(e *Editor) error { return e.Set("api_url", "https://ann:"+redact.Mask+"@models.example") },
		func(e *Editor) error { return e.SetSecret("api_key", placeholder(key{"api_key"}, "x")) },
		func(e *Editor) error { return e.Append("gateway.paired_tokens", redact.Mask) },
	} {
		if err := Edit(at, noPlugins, write); err == nil || !strings.Contains(err.Error(), "mask of a secret") {
			t.Errorf("way %d gave %v", i, err)
		}
	}
}
