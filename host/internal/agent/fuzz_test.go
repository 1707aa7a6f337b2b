package agent

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reef/reef/proto/schema"
)

func FuzzNotes(f *testing.F) {
	f.Add("<facts>\n- Has a dog called Rex\n</facts>\n<summary>They talked.</summary>")
	f.Fuzz(func(t *testing.T, reply string) {
		facts, summary := readNotes(strings.ToValidUTF8(reply, ""))
		if len(facts) > maxFacts || strings.Contains(summary, "</summary>") || !utf8.ValidString(summary+strings.Join(facts, " ")) {
			t.Fatalf("got %q and %q", facts, summary)
		}
	})
}

// What a plugin is sent for an argument means what the policy saw: read again, it is taken and doesn't change.
func FuzzArgument(f *testing.F) {
	for _, text := range []string{`" 12"`, `9007199254740993`, `"yes"`, `"1, 2"`, `[9007199254740993, 1e2]`, `{"a": [1], "a": {"b": 1e300}}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var raw json.RawMessage
		if json.Unmarshal([]byte(text), &raw) != nil {
			return
		}
		for _, s := range []*schema.Schema{{Type: "string"}, {Type: "integer"}, {Type: "number"}, {Type: "boolean"}, {Type: "object"}, {Type: "array", Items: &schema.Schema{Type: "integer"}}} {
			value, err := parseArgument(s, raw)
			if err != nil {
				continue
			}
			sent, _ := json.Marshal(value)
			again, err := parseArgument(s, sent)
			if resent, _ := json.Marshal(again); err != nil || !reflect.DeepEqual(exactly(sent), exactly(resent)) {
				t.Fatalf("as %s it is sent as %s, and then as %s (%v)", s.Type, sent, resent, err)
			}
		}
	})
}
