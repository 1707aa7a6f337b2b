package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func whole(source string, width int) []string {
	var s Stream
	s.Add(source)
	return s.Finish(width)
}

func TestRendering(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\r\n\r\n*a* **b** ~~c~~":          "Title\n\na b c",
		"Vec<String> &amp; \\*\n\n<div>\nx":       "Vec<String> & *\n\n<div>\nx",
		"`a &amp;&& \\*` \\&amp;":                 "a &amp;&& \\* &amp;",
		"[docs](/a) [/b](/b)\n\n[1]: /c":          "docs (/a) /b\n\n[1]: /c",
		"9. one two three four five six\n9. next": "9. one two three four\n   five six\n10. next",
		"2*3*4, 5~10 or 20~30":                    "2*3*4, 5~10 or 20~30",
		"<https://a.test>":                        "https://a.test",
		"|a|\n|-|":                                "╭───╮\n│ a │\n├───┤\n╰───╯",
		"- a\n\n  b\n  - c":                       "• a\n  \n  b\n  \n  • c",
		"> 你好世界你好世界你好世界":                          "│ 你好世界你好世界你好世\n│ 界",
		"```go\n/* a\n\nb */\tx\n```":             "  /* a\n  \n  b */    x",
		"|a|b|\n|-|-:|\n|1|22|":                   "╭───┬────╮\n│ a │  b │\n├───┼────┤\n│ 1 │ 22 │\n╰───┴────╯",
		"|a|b|\n|-|-|\n|one two three|four five|": "a: one two three\nb: four five",
	} {
		if got := ansi.Strip(strings.Join(whole(source, 24), "\n")); got != want {
			t.Errorf("%q gives\n%s\nand not\n%s", source, got, want)
		}
	}
}

func TestEndlessLineIsShownAsItIs(t *testing.T) {
	line := strings.Repeat("- ", 500_000)
	if rows := whole(line+"\x1b", 80); !slices.Equal(rows, []string{line + "␛"}) {
		t.Errorf("got %.40q", rows)
	}
}

func pieces() *rapid.Generator[[]string] {
	return rapid.SliceOfN(rapid.SampledFrom([]string{
		"\n", "\n", "\n\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word", "世界", "- ", "1", ". ", "> ", "# ", "---", "```", "```go\n",
		"`", "*", "**", "~~", "\\", "[", "](", ")", "|", "|a|b|\n|-|-|\n", "&amp;", "&", "#27;", "&#x202e;", "\x1b", "[8m", "\u009b", "\r",
	}), 0, 60)
}

func TestStreamingChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, width := pieces().Draw(t, "source"), rapid.IntRange(1, 60).Draw(t, "width")
		var s Stream
		var rows []string
		for _, piece := range source {
			s.Add(piece)
			settled, preview := s.Advance(width, 5)
			if rows = append(rows, settled...); len(preview) > 5 {
				t.Fatalf("the preview has %d rows", len(preview))
			}
		}
		rows = append(rows, s.Finish(width)...)
		if want := whole(strings.Join(source, ""), width); !slices.Equal(rows, want) {
			t.Fatalf("streamed %q, whole %q", rows, want)
		}
	})
}

func TestOnlyOurOwnStylesGetThrough(t *testing.T) {
	styles := regexp.MustCompile(`\x1b\[(([1-49]|3\d);?)*m`)
	rapid.Check(t, func(t *rapid.T) {
		for _, row := range whole(strings.Join(pieces().Draw(t, "source"), ""), 40) {
			if strings.ContainsFunc(styles.ReplaceAllString(row, ""), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Fatalf("row %q", row)
			}
		}
	})
}

// BenchmarkStream draws a frame after every line, which no real terminal is asked to.
func BenchmarkStream(b *testing.B) {
	for _, shape := range [][3]string{
		{"paragraphs", "", "Some **words** in a paragraph of their own.\n\n"},
		{"paragraph", "", "Some **words** in one endless paragraph. "},
		{"list", "", "- Some **words** in one endless list.\n"},
		{"code", "```go\n", "fmt.Println(\"one endless block\", 42)\n"},
		{"table", "|a|b|\n|-|-|\n", "|Some **words** in|one endless table|\n"},
	} {
		for _, lines := range []int{1000, 4000} {
			b.Run(fmt.Sprint(shape[0], "/", lines), func(b *testing.B) {
				for b.Loop() {
					var s Stream
					s.Add(shape[1])
					for range lines {
						s.Add(shape[2])
						s.Advance(80, 24)
					}
					s.Finish(80)
				}
			})
		}
	}
}
