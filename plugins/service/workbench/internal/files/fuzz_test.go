package files

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzLineEndings(f *testing.F) {
	f.Add("\uFEFFa\r\nb\nc\r", "a\nx\nc")
	f.Fuzz(func(t *testing.T, old, edited string) {
		if !utf8.ValidString(old) || !utf8.ValidString(edited) || strings.Contains(plain(edited), "\uFEFF") {
			return
		}
		if got := styledAs(old, plain(old)); got != old {
			t.Fatalf("unedited, it is saved as %q", got)
		}
		if got := plain(styledAs(old, plain(edited))); got != plain(edited) {
			t.Fatalf("it opens again as %q", got)
		}
	})
}
