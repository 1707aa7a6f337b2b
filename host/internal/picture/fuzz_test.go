package picture

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzCut(f *testing.F) {
	f.Add("See [IMAGE:shot [1].png], `[IMAGE:x]` and [IMAGE:data:image/png;base64,AA==")
	f.Fuzz(func(t *testing.T, text string) {
		got, sources := Cut(text)
		if len(sources) == 0 && got != text || strings.Count(got, "[Image ") < len(sources) || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %q and %q", got, sources)
		}
	})
}
