package main

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"
)

func deploy(t *testing.T, env ...string) (*deployment, error) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "REEF_") || strings.HasPrefix(name, "OPENCLAW_") {
			t.Setenv(name, "")
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return readDeployment(t.TempDir())
}

func TestVariablesBecomeKeys(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(file, []byte("\ufeffdefault_model = 'file'\r\n[gateway]\r\nbind = 'loopback'\r\nport = 81\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wrapped := base64.StdEncoding.EncodeToString([]byte(`{"default_model": "b64"}  `))
	wrapped = wrapped[:8] + "\n" + wrapped[8:]
	for name, c := range map[string]struct {
		env  []string
		want table
	}{
		"nothing": {nil, table{
			"gateway.host": everywhere, "gateway.port": gatewayPort, "gateway.allow_public_bind": true,
			"acp.enabled": true, "acp.host": everywhere, "acp.port": acpPort, "acp.allow_public_bind": true,
		}},
		"our name first":  {[]string{`REEF_CONFIG_JSON={"model":"ours"}`, `OPENCLAW_CONFIG_JSON={"model":"theirs"}`, "REEF_CONFIG_FILE=" + file}, table{"model": "ours"}},
		"base64":          {[]string{"OPENCLAW_CONFIG_B64=" + wrapped, "REEF_CONFIG_FILE=" + file}, table{"default_model": "b64"}},
		"a missing path":  {[]string{"OPENCLAW_CONFIG_PATH=" + file + "x"}, table{"default_model": nil}},
		"TOML, loopback":  {[]string{"OPENCLAW_CONFIG_FILE=" + file}, table{"gateway.host": loopback, "gateway.port": int64(81), "gateway.allow_public_bind": nil, "acp.host": nil, "acp.allow_public_bind": nil}},
		"Reef's own host": {[]string{`REEF_CONFIG_JSON={"gateway":{"host":"::1"}}`}, table{"gateway.host": "::1", "gateway.allow_public_bind": nil, "acp.host": nil}},
		"variables win": {
			[]string{"OPENCLAW_CONFIG_PATH=" + file, "OPENCLAW_GATEWAY_BIND=lan", "OPENCLAW_GATEWAY_PORT=82", "OPENCLAW_ACP_ENABLED=Off", "REEF_ACP_PORT=83", "REEF_ACP_PATH=/a", "REEF_ACP_BIND=::"},
			table{"default_model": "file", "gateway.host": everywhere, "gateway.port": int64(82), "acp.enabled": false, "acp.port": int64(83), "acp.path": "/a", "acp.host": "::"},
		},
		"what Spritz adds": {
			[]string{`OPENCLAW_CONFIG_JSON={"browser":{"executablePath":"/c"},"messages":{"ackReaction":"\ud83d\udc40"},"channels":{"slack":{}},"api_url":null}`},
			table{"browser": nil, "messages": nil, "channels": nil, "api_url": nil},
		},
		"empty objects":      {[]string{`REEF_CONFIG_JSON={"gateway":{"controlUi":{},"auth":{"trustedProxy":{}}}}`}, table{"gateway.controlUi": nil, "gateway.auth": nil}},
		"Reef's own browser": {[]string{`REEF_CONFIG_JSON={"browser":{"enabled":false}}`}, table{"browser.enabled": false}},
	} {
		t.Run(name, func(t *testing.T) {
			d, err := deploy(t, c.env...)
			if err != nil {
				t.Fatal(err)
			}
			for name, want := range c.want {
				if got := dotted(name).in(d.config); got != want {
					t.Errorf("%s is %#v, want %#v", name, got, want)
				}
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for env, want := range map[string]string{
		`REEF_CONFIG_JSON={"gateway":{"auth":{"mode":"none"}}}`:                   "to lan without auth",
		`REEF_CONFIG_JSON={"gateway":{"require_pairing":false}}`:                  "to lan without auth",
		`REEF_CONFIG_JSON={"gateway":{"bind":"loopbak"}}`:                         "gateway.bind must be lan or loopback",
		`REEF_CONFIG_JSON={"gateway":{"bind":false}}`:                             "gateway.bind must be text",
		`REEF_CONFIG_JSON={"gateway":{"bind":"lan","host":"::1"}}`:                "both set",
		`REEF_CONFIG_JSON={"gateway":{"trustedProxies":[],"trusted_proxies":[]}}`: "both are set",
		`REEF_CONFIG_JSON={"gateway":"loopback"}`:                                 "gateway must be an object",
		`REEF_CONFIG_JSON={"autonomy":{"level":"read_only"},"autonomy":{}}`:       "autonomy is there twice",
		`REEF_CONFIG_JSON={"owner":[null]}`:                                       "owner holds a null",
		`REEF_CONFIG_JSON={"a":1`:                                                 "REEF_CONFIG_JSON: the JSON is wrong near byte 6",
		`REEF_CONFIG_JSON={}{}`:                                                   "one object",
		`REEF_CONFIG_JSON={"a":` + strings.Repeat("[", 1000):                      "nested",
		"OPENCLAW_CONFIG_B64=e30!":                                                "OPENCLAW_CONFIG_B64: illegal base64",
		"OPENCLAW_CONFIG_FILE=/no/such":                                           "OPENCLAW_CONFIG_FILE: open /no/such",
		"OPENCLAW_CONFIG_FILE=/dev/zero":                                          "at most 4 MiB",
		"OPENCLAW_GATEWAY_MODE=remote":                                            "OPENCLAW_GATEWAY_MODE must be local",
		"REEF_ACP_PORT=tcp://10.0.0.1:2529":                                       "REEF_ACP_PORT must be a port",
		"REEF_ACP_ENABLED=nope":                                                   "REEF_ACP_ENABLED must be true or false",
	} {
		t.Run(want, func(t *testing.T) {
			if _, err := deploy(t, env); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func tables(depth int) *rapid.Generator[table] {
	values := []*rapid.Generator[any]{rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just(0.25).AsAny()}
	if depth > 0 {
		inner := tables(depth - 1).AsAny()
		values = append(values, inner, rapid.SliceOfN(rapid.OneOf(inner, values[0]), 0, 3).AsAny())
	}
	return rapid.MapOfN(rapid.String(), rapid.OneOf(values...), 0, 4)
}

func TestJSONReachesTheFileUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := tables(3).Draw(t, "config")
		encoded, _ := json.Marshal(want)
		parsed, err := parseJSON(encoded)
		if err != nil {
			t.Fatal(err)
		}
		merged := table{}
		(&deployment{config: parsed}).merge(merged, record{})
		text, err := toml.Marshal(merged)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := parseTOML(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became:\n%s\n%v", encoded, text, err)
		}
	})
}
