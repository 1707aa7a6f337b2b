package web

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// Any page becomes UTF-8, and one that is so and says so stays as it is.
func FuzzDecode(f *testing.F) {
	f.Add("<?xml version='1.0' encoding='koi8-r'?>\xf0\xd2", "text/xml")
	f.Add("<meta charset=shift_jis>é", "text/html")
	f.Add("\xff\xfea\x00", "application/json")
	f.Add("é"+strings.Repeat(" ", 2000)+"\xff", "text/html")
	f.Fuzz(func(t *testing.T, page, contentType string) {
		if got := decode([]byte(page), contentType, false); !utf8.Valid(got) {
			t.Fatalf("got %q", got)
		}
		if got := decode([]byte(page), "text/html; charset=utf-8", false); utf8.ValidString(page) && string(got) != strings.TrimPrefix(page, "\uFEFF") {
			t.Fatalf("as UTF-8 it is %q", got)
		}
	})
}
