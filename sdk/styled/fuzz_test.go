package styled_test

import (
	"testing"

	"github.com/reef/reef/sdk/styled"
)

func FuzzParse(f *testing.F) {
	f.Add("<b> a <i>😀</i></b><blockquote>b\n<pre><code class=\"go\">&lt;</code></pre></blockquote><a href=\"https://x.test\">c</a>")
	f.Fuzz(func(t *testing.T, markup string) {
		text, from := styled.Parse(markup), 0
		for _, span := range text.Spans {
			if span.From < from || span.To <= span.From || span.To > len(text.Plain) {
				t.Fatalf("got %+v", text)
			}
			from = span.From
		}
		if got := text.Mark(nil); got != text.Plain || len(text.InUTF16()) != len(text.Spans) {
			t.Fatalf("%+v is written as %q", text, got)
		}
	})
}
