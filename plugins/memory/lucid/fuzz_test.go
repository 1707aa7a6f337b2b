package lucid

import (
	"strings"
	"testing"
)

// Each entry is a line of the output, comes once, and scores no higher than the one before.
func FuzzContext(f *testing.F) {
	f.Add("noise\n<lucid-context>\n- [decision] a [b]\r\n- [bug] a [b]\n- [x]\n- [] c\n</lucid-context>\n- [y] d")
	f.Fuzz(func(t *testing.T, output string) {
		seen, ceiling := map[string]bool{}, 1.0
		for _, e := range readContext(output) {
			if text := e.GetContent(); text == "" || strings.Contains(text, "\n") || !strings.Contains(output, text) || seen[e.GetKey()] || e.GetScore() <= 0 || e.GetScore() > ceiling {
				t.Fatalf("got %v", e)
			}
			seen[e.GetKey()], ceiling = true, e.GetScore()
		}
	})
}
