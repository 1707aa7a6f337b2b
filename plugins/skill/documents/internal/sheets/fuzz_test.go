package sheets

import (
	"encoding/xml"
	"testing"
	"unicode/utf8"
)

func FuzzFormula(f *testing.F) {
	f.Add(`SUM('A b'!$A1:B$2,C:D,3:4)&"E5"&_x0041_`)
	f.Fuzz(func(t *testing.T, formula string) {
		if !utf8.ValidString(formula) {
			return
		}
		references(shift(formula, place{1, 1}), "sheet")
		if got := rewriteWords(formula, func(word string, _ bool) string { return word }); got != formula {
			t.Fatalf("with no word changed, it is %q", got)
		}
		var cell string
		if err := xml.Unmarshal([]byte("<t>"+escape(formula)+"</t>"), &cell); err != nil || unescape(cell) != formula {
			t.Fatalf("as a text, it comes back as %q, %v", unescape(cell), err)
		}
	})
}
