package markup_test

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzRender(f *testing.F) {
	f.Add("# α\n> **β _γ_** [δ](https://example.com/a&b)\n\n1. `ε`\n\n```go\n😀\n```\n|ζ|η|\n|-|-|\n|<b>|&lt;|", uint8(20))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		// XML, by which the HTML is checked, can't hold these.
		if !utf8.ValidString(text) || strings.Contains(text, "&#") || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == 0xFFFE || r == 0xFFFF }) {
			return
		}
		for _, to := range markups {
			limit := 5 + int(room)
			checkParts(t, render(text, to, limit), to, limit)
		}
	})
}
