package probers

import (
	"testing"
)

func FuzzWords(f *testing.F) {
	f.Add(printed([]uint32{1, 0xdeadbeef}, true))
	f.Add(printed([]uint32{2}, false))
	f.Fuzz(func(t *testing.T, out string) {
		if got := parseWords(out, 4); len(got)%4 != 0 {
			t.Fatalf("got % x", got)
		}
	})
}
