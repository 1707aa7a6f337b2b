package slack

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzText(f *testing.F) {
	f.Add("<@U1|ann> <!here> <https://x.test|a &amp; b> <#C1")
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := decode(text, self, strings.ToLower); utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %q", got)
		}
		if got, named := decode(escape(text), self, strings.ToLower); got != strings.TrimSpace(text) || named {
			t.Fatalf("escaped, it comes back as %q, %t", got, named)
		}
	})
}
