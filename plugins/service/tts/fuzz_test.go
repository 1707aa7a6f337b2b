package tts

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzSpoken(f *testing.F) {
	f.Add("# A **b**. [c](https://x.test) 好。\n```\nd\n```\n|e|", uint8(9))
	f.Fuzz(func(t *testing.T, markdown string, room uint8) {
		text := spoken(strings.ToValidUTF8(markdown, ""))
		if got := shorten(text, 1+int(room), utf8.RuneLen); !utf8.ValidString(got) || !strings.HasPrefix(text, got) || len(got) > 1+int(room) {
			t.Fatalf("%q is shortened to %q", text, got)
		}
	})
}
