package irc

import (
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reef/reef/sdk/styled"
)

func FuzzLines(f *testing.F) {
	f.Add("reef: \x01ACTION \x0304a\x01 潮😀\r\nQUIT\x00", uint8(0))
	f.Fuzz(func(t *testing.T, text string, room uint8) {
		heard, _ := readable("ann", text)
		if rest, _ := cutMention(heard, "reef"); !utf8.ValidString(rest) || !strings.Contains(heard, rest) {
			t.Fatalf("heard %q", rest)
		}
		for _, line := range layOut(styled.Parse("<b>"+html.EscapeString(strings.ToValidUTF8(text, ""))+"</b>"), 20+int(room)) {
			if len(line) > 20+int(room) || !utf8.ValidString(line) || strings.ContainsAny(line, "\n\r\x00\x01") {
				t.Fatalf("wrote %q", line)
			}
		}
	})
}
