package workspace

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAIEOS(f *testing.F) {
	f.Add(`{"identity": {"names": {"first": "Nova"}, "bio": [1, true, null, {"a": "b\n## c"}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := renderAIEOS("me.json", text)
		if err == nil && (!strings.HasPrefix(got, "## ") || !utf8.ValidString(got)) || err != nil && !strings.HasPrefix(err.Error(), "me.json ") {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzProse(f *testing.F) {
	f.Add("---\ntitle: a\n---\nb\n<!-- c\n-->d <!-- e")
	f.Fuzz(func(t *testing.T, text string) {
		got := prose(text)
		if len(got) > len(text) || !strings.Contains(text, "--") && got != strings.TrimSpace(text) {
			t.Fatalf("got %q", got)
		}
	})
}
