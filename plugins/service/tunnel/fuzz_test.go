package tunnel

import (
	"strings"
	"testing"
)

func FuzzFirstURL(f *testing.F) {
	f.Add("INF |  \x1b[1mhttps://a-b.example.com\x1b[0m.  |")
	f.Fuzz(func(t *testing.T, line string) {
		if got := firstURL(line); got != "" && (!strings.HasPrefix(got, "http") || strings.ContainsAny(got, " \n\x1b")) {
			t.Fatalf("got %q", got)
		}
	})
}
