package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
)

func expectError(t *testing.T, input any, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%v: got %v, want an error with %q", input, err, want)
	}
}

func TestSettingsAreTypedAndCompleted(t *testing.T) {
	m := manifest.Manifest{Config: manifest.Config{Schema: `{"type":"object","required":["key"],"properties":{
		"key":{"type":"string","writeOnly":true},"port":{"type":"integer"},"word":{"type":"string","default":"hi"}}}`}}
	t.Setenv("key", "a=b")
	values, err := parseSettings(m, []string{"key", "port=80"})
	if got, _ := json.Marshal(values); err != nil || string(got) != `{"key":"a=b","port":80,"word":"hi"}` {
		t.Errorf("got %s, %v", got, err)
	}
	for pair, want := range map[string]string{
		"port=80": "key is missing", "port=s3cret": "port must be a whole number", "prot=s3cret": `"prot" is not among`, "s3cret": "KEY=VALUE",
	} {
		_, err := parseSettings(m, []string{pair})
		if expectError(t, pair, err, want); strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%s: the error quotes the value: %v", pair, err)
		}
	}
}

func TestOnlyToolsThatReadAreCalled(t *testing.T) {
	m := manifest.Manifest{Tools: []manifest.Tool{
		{Name: "look", Effect: manifest.Reads, Paths: []string{"at"}, Parameters: `{"properties":{"at":{"type":"string"}}}`},
		{Name: "mail", Effect: manifest.Sends},
	}}
	calls, err := parseCalls(m, []string{`look={"at":"main.go"}`})
	testkit.Must(t, err)
	if path, _ := calls[0].Args["at"].(manifest.ResolvedPath); path.Relative != "main.go" || !exists(path.Root+"/main.go") {
		t.Errorf("got %+v", calls)
	}
	for pair, want := range map[string]string{
		"mail={}": "it sends", "nope": "no tool", "look=null": "JSON object", `look={"at":1}`: "at must be a string",
	} {
		_, err := parseCalls(m, []string{pair})
		expectError(t, pair, err, want)
	}
}

func TestProjectsThatCantWorkAreRefused(t *testing.T) {
	for p, want := range map[project]string{
		{`a"b`, "skill", "wasm", "go"}:                   "can't be a plugin's name",
		{"1st", "skill", "wasm", "go"}:                   "start with a letter",
		{strings.Repeat("a", 49), "skill", "wasm", "go"}: "up to 48",
		{"a", "service", "process", "go"}:                "only the services that come with Reef",
		{"a", "../rust", "wasm", "go"}:                   "board, channel, memory, provider, skill",
		{"a", "channel", "wasm", "rust"}:                 "board, memory, provider, skill",
		{"a", "skill", "process", "rust"}:                "only WASM modules",
		{"a", "skill", "native", "go"}:                   "wasm or process",
		{"a", "skill", "wasm", "python"}:                 "go or rust",
	} {
		expectError(t, p, p.validate(), want)
	}
}

func TestAFailedProjectLeavesNothing(t *testing.T) {
	dir := t.TempDir() + "/a"
	expectError(t, dir, project{"a", "skill", "wasm", "go"}.create(dir, "main.go"), "gzip")
	if exists(dir) {
		t.Error("the folder is still there")
	}
}

func TestNoOutputSteersTheTerminal(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n" + frame + "--- FAIL: suite/", "\n" + frame + "=== RUN ", "\n", "\x1b[2J", "\r", "\x9b", strings.Repeat("x", 2*maxLine),
	}))
	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		r := newReport(&out)
		r.read(strings.NewReader(strings.Join(rapid.SliceOf(piece).Draw(t, "output"), "")), func() {})
		r.settle("FAIL", r.running)
		if strings.ContainsFunc(out.String(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("printed %q", out.String())
		}
	})
}
