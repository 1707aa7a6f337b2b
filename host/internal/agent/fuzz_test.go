package agent

import (
	"strings"
	"testing"
	"unicode/utf8"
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
