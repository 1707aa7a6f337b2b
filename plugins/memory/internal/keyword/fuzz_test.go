package keyword

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// Terms go into an index's queries, where spaces and quotes are syntax.
func FuzzTerms(f *testing.F) {
	f.Add("Ｃafés near 北京大学, \"running\" AND ก้าว 3.14")
	f.Fuzz(func(t *testing.T, text string) {
		Parse(text)
		for _, term := range Terms(text) {
			if term == "" || !utf8.ValidString(term) || strings.ContainsAny(term, " \"\x00") {
				t.Fatalf("got the term %q", term)
			}
		}
	})
}
