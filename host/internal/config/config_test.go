package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var noPlugins = registry.Discover(nil, "")

func load(t *testing.T, text string) (*Config, error) {
	at := Location{Home: t.TempDir()}
	must(CreateFile(at.File(), []byte(text)))
	return Load(at, noPlugins, nil, &redact.Secrets{})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Setenv("ROUNDS", "7")
	const clean = "model = 'é'\n[agent]\nmax_tool_iterations = '${ROUNDS}'\n[envs]\nMixed_Case = '$${KEPT}'\n[cost.prices.'Vendor/GPT-4.1']\ninput = 2\n"
	for name, text := range map[string]string{
		"clean":  clean,
		"CRLF":   strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":    "\uFEFF" + clean,
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
	} {
		c, err := load(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if c.DefaultModel != "é" || c.Agent.MaxToolIterations != 7 || c.Envs["Mixed_Case"] != "${KEPT}" || c.Cost.Prices["Vendor/GPT-4.1"].Input != 2 || c.Agent.MaxHistoryMessages != 50 {
			t.Errorf("%s gave %+v", name, c.Settings)
		}
	}
}

func TestProblemsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"\n\napi_key = “sk-1”":                            ":3: this is not valid TOML",
		"model = ‘a’":                                     "(unexpected character); replace its curly quotes",
		"model ＝ 'a'":                                     "full-width punctuation",
		"model = '\xc4\xe3'":                              "save the file as UTF-8",
		"m\x00=\x001\x00":                                 "save the file as UTF-8",
		"# mine\rmodel = 'a'\r":                           "LF or CRLF",
		"```toml\nmodel = 'a'\n```":                       "remove the ``` lines",
		`{"model": "a"}`:                                  "not JSON",
		"model: a":                                        "write key = value",
		`model = \"a\"`:                                   "remove the backslashes",
		"cost.enabled = True":                             "in small letters",
		"default_temperature = 0,7":                       "decimal point",
		`autonomy.forbidden_paths = ["C:\temp"]`:          "in 'single quotes'",
		"default_temperature = 3":                         ":1: default_temperature must be a number from 0 to 2",
		"default_temperature = nan":                       "must be a number",
		"agent = 3":                                       "agent must be a table",
		"[autonomy]\nlevel = 'yolo'":                      `:2: autonomy.level must be one of "read_only"`,
		"[autonomy]\nallowed_commands = 'git'":            "must be a list in which each item is a string",
		"[autonomy]\nmax_actions_per_hour = 0":            "of at least 1",
		"[autonmy]\nlevel = 'read_only'":                  ":1: unknown key autonmy.level; the nearest known key is autonomy.level",
		"[Autonomy]\nlevel = 'read_only'":                 "the nearest known key is autonomy.level",
		"[agent]\nalways_ask = ['shell']":                 "the nearest known key is autonomy.always_ask",
		"[secuirty.otp]\nenabled = true":                  "the nearest known key is security.otp.enabled",
		"security = { otp = { enabld = true } }":          ":1: unknown key security.otp.enabld; the nearest known key is security.otp.enabled",
		"[security.otp]\ngated_domains = ['https://x']":   "is not a domain pattern",
		"[security.otp]\ngated_domain_categories = ['x']": `must be one of "banking"`,
		"[security.otp]\ncache_valid_secs = 5":            "must be at least token_ttl_secs",
		"api_key = '${NOT_SET_ANYWHERE}'":                 "reads the variable NOT_SET_ANYWHERE, which is not set",
		"model = 'a'\ndefault_model = 'b'":                "both are set",
		"[envs]\n'A B' = 'c'":                             "must name variables",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	for _, test := range []struct{ file, variable, want string }{
		{"", "PROVIDER", "groq"},
		{"default_provider = 'openrouter'", "PROVIDER", "groq"},
		{"default_provider = 'ollama'", "PROVIDER", "ollama"},
		{"default_provider = 'ollama'", "ZEROCLAW_PROVIDER", "groq"},
		{"model_provider = 'ollama'", "REEF_PROVIDER", "groq"},
	} {
		t.Run(test.variable, func(t *testing.T) {
			t.Setenv(test.variable, "groq")
			if got := must(load(t, test.file)).DefaultProvider; got != test.want {
				t.Errorf("over %q it gave %s", test.file, got)
			}
		})
	}
	t.Setenv("REASONING_ENABLED", "on")
	for file, want := range map[string]bool{"": true, "runtime.reasoning_enabled = false": false} {
		if got := must(load(t, file)).Runtime.ReasoningEnabled; got == nil || *got != want {
			t.Errorf("over %q, a bare variable didn't leave reasoning %t", file, want)
		}
	}
	t.Setenv("REEF_EXTRA_HEADERS", "X-Title: Reef,HTTP-Referer:https://example.com")
	if got := must(load(t, "")).ExtraHeaders; !reflect.DeepEqual(got, map[string]string{"X-Title": "Reef", "HTTP-Referer": "https://example.com"}) {
		t.Errorf("the headers are %v", got)
	}
}

func TestLocate(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("REEF_HOME", "")
	t.Setenv("REEF_WORKSPACE", "")
	check := func(flag, home, workspace, source string) {
		t.Helper()
		if got, want := must(Locate(flag)), (Location{Home: filepath.Join(user, home), Workspace: filepath.Join(user, workspace), Source: source}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	check("", ".reef", ".reef/workspace", "default")
	must(CreateFile(filepath.Join(user, ".reef", markerName), []byte("config_dir = 'work'")))
	check("", ".reef/work", ".reef/work/workspace", markerName)
	for dir, want := range map[string][2]string{
		"~/a/b":             {"a/b", "a/b/workspace"},
		"~/a/workspace":     {"a/.reef", "a/workspace"},
		"~/.reef/workspace": {".reef", ".reef/workspace"},
	} {
		t.Setenv("REEF_WORKSPACE", dir)
		check("", want[0], want[1], "REEF_WORKSPACE")
	}
	t.Setenv("REEF_HOME", "~/h")
	check("", "h", "h/workspace", "REEF_HOME")
	check("~/f", "f", "f/workspace", "--config-dir")
}

// However the file is laid out, a patch sets that key and keeps the comments. patched itself checks that no other key changes.
func TestPatchKeepsTheRest(t *testing.T) {
	layouts := []string{
		"",
		"# c1\n[a] # c2\nx = 1 # c3\n\n# c4\n[a.b]\ny = [\n  1,\n]\n",
		"a.x = 1 # c1\na.b.y = '''\n[a]\n''' # c2\n[other]\nz = 1",
		"a = { x = 1, b = { y = 2 } } # c1\n",
		"[a.b] # c1\r\n  'y'\t=\t2 # c2\r\n[[list]]\r\nx = 1\r\n",
		"[a]\nb.y = 2 # c1\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(layouts).Draw(t, "layout")
		f := must(parseFile("f", []byte(text)))
		for range 4 {
			k := rapid.SampledFrom([]key{{"top"}, {"a", "x"}, {"a", "n"}, {"a", "b", "y"}, {"a", "b", "n"}, {"a", "v/1.5", "n"}, {"new", "n"}}).Draw(t, "key")
			value := rapid.OneOf(rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Just[any]([]any{"a", "b"})).Draw(t, "value")
			var err error
			if f, err = f.patched(k, value); err != nil {
				t.Fatal(err)
			}
			if got, _ := k.in(f.values); !reflect.DeepEqual(got, value) {
				t.Fatalf("%s is %v in\n%s", k, got, f.text)
			}
		}
		for n := range strings.Count(text, "# c") {
			if !strings.Contains(string(f.text), fmt.Sprint("# c", n+1)) {
				t.Fatalf("a comment is gone from\n%s", f.text)
			}
		}
	})
}

func TestEditKeepsALinkedFileLinked(t *testing.T) {
	at, target := Location{Home: t.TempDir()}, filepath.Join(t.TempDir(), "dotfile.toml")
	must(CreateFile(target, []byte("model = 'a'\n")))
	if err := os.Symlink(target, at.File()); err != nil {
		t.Fatal(err)
	}
	if err := Edit(at, noPlugins, func(e *Editor) error { return e.Set("default_model", "b") }); err != nil {
		t.Fatal(err)
	}
	if got := string(must(os.ReadFile(target))); got != "model = 'b'\n" {
		t.Errorf("the target holds %q", got)
	}
}

// The first vector was made with Python's cryptography package.
func TestVaultReadsBothFormats(t *testing.T) {
	vault := NewVault(Location{Home: t.TempDir()})
	must(CreateFile(vault.keyFile(), []byte("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f\r\n")))
	for _, stored := range []string{"enc2:000102030405060708090a0bfa9025744c64d1840539ee4a2eead0a68395fd7dd1093d", "enc:736a2f77617672", must(vault.Seal("sk-test")), "sk-test"} {
		if got, err := vault.Open(stored); got != "sk-test" || err != nil {
			t.Errorf("%s opened as %q, %v", stored, got, err)
		}
	}
	if got, err := vault.Open("enc2:000102030405060708090a0bfa9025744c64d1840539ee4a2eead0a68395fd7dd1093d" + "00"); err == nil {
		t.Errorf("a damaged value opened as %q", got)
	}
}

func TestSchemaAcceptsTheStarterAndRefusesATypo(t *testing.T) {
	var published schema.Schema
	if err := json.Unmarshal(must(json.Marshal(must(Schema(noPlugins)))), &published); err != nil {
		t.Fatal(err)
	}
	resolved := must(published.Resolve(nil))
	for text, valid := range map[string]bool{string(starter): true, "[agent]\nrounds = 1": false} {
		var values map[string]any
		if err := toml.Unmarshal([]byte(text), &values); err != nil {
			t.Fatal(err)
		}
		delete(values, "web_search") // These are plugins' tables.
		delete(values, "web_fetch")
		if err := resolved.Validate(values); (err == nil) != valid {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestManualNamesEveryVariable(t *testing.T) {
	var manual []byte
	for _, page := range must(filepath.Glob("../../../docs/*.md")) {
		manual = append(manual, must(os.ReadFile(page))...)
	}
	var names []string
	for _, v := range variables {
		names = append(names, prefixes[0]+v.names[0])
	}
	if missing := slices.DeleteFunc(names, func(name string) bool { return strings.Contains(string(manual), name+"`") }); len(missing) > 0 {
		t.Errorf("the docs lack %v", missing)
	}
}

func TestTheStarterLoadsWithoutThePluginsThatItNames(t *testing.T) {
	if _, err := load(t, string(starter)); err != nil {
		t.Error(err)
	}
}
