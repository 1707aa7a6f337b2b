package config

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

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
