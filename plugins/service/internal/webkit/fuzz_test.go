package webkit

import (
	"strings"
	"testing"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("> - **a** [b](javascript&#58;c) ![d](https://a.b)\r\n\r\n|e|\n|-|\n|[x] f|\n```go\ng")
	f.Fuzz(func(t *testing.T, source string) {
		parsed := read(source)
		check(t, parsed.Blocks, 1)
		if !strings.HasSuffix(source, parsed.Open) {
			t.Fatalf("it doesn't end with %q", parsed.Open)
		}
	})
}
