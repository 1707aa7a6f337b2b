package signal

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzMentions(f *testing.F) {
	f.Add("😀\uFFFC α \uFFFC", 2, 1, 6, 1)
	f.Fuzz(func(t *testing.T, text string, start, length, otherStart, otherLength int) {
		mentions := []mention{{Number: annNumber, Start: start, Length: length}, {Number: botNumber, Start: otherStart, Length: otherLength}}
		if got := withNames(text, mentions, botNumber); utf8.ValidString(text) && (!utf8.ValidString(got) || strings.Count(got, "α") > strings.Count(text, "α")) {
			t.Fatalf("got %q", got)
		}
	})
}
