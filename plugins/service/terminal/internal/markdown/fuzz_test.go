package markdown

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
)

func FuzzOnlyOurOwnStyles(f *testing.F) {
	f.Add("# a\x1b[2J\n> - **b** [c](d\x07) &#27;\n\n|e|潮|\n|-|-|\n|\u202e|\n```\nf", uint8(9))
	styles := regexp.MustCompile(`\x1b\[(([1-49]|3\d);?)*m`)
	f.Fuzz(func(t *testing.T, source string, width uint8) {
		for _, row := range whole(strings.ToValidUTF8(source, ""), 1+int(width)) {
			if strings.ContainsFunc(styles.ReplaceAllString(row, ""), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Fatalf("row %q", row)
			}
		}
	})
}
