package htmltext

import (
	"testing"
	"unicode/utf8"
)

func FuzzMarkdown(f *testing.F) {
	f.Add(`<title>T</title><main><h1>a</h1><table><tr><td rowspan=2 colspan=3>b<td><a href=/c>d</a></table><ol start=9><li><pre>e</pre></ol><math><mfrac><mi>x<mi>y</math>`)
	f.Fuzz(func(t *testing.T, page string) {
		if !utf8.ValidString(page) { // Callers have decoded it.
			return
		}
		whole, _ := Whole(t.Context(), []byte(page), address)
		main, _ := Main(t.Context(), []byte(page), address)
		if text := whole.Markdown + main.Markdown; !utf8.ValidString(text) || len(text) > 1<<20+1000*len(page) {
			t.Fatalf("got %d bytes: %.200q", len(text), text)
		}
	})
}
