package probers

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// printed is some words as probe-rs shows them: in a table, or before that in one line.
func printed(words []uint32, table bool) string {
	var out strings.Builder
	for i, word := range words {
		if table && i%8 == 0 {
			fmt.Fprintf(&out, "\n%08x: ", 0x20000000+4*i)
		}
		fmt.Fprintf(&out, "%08x ", word)
	}
	return out.String()
}

func TestWordsAreReadInBothForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.Uint32()).Draw(t, "words")
		want, _ := binary.Append(nil, binary.LittleEndian, words)
		out := printed(words, rapid.Bool().Draw(t, "table"))
		if got := parseWords(out, 4); !bytes.Equal(got, want) || parseWords(out+"WARN", 4) != nil {
			t.Fatalf("%q gave % x", out, got)
		}
	})
}

func BenchmarkParseWords(b *testing.B) {
	for _, size := range []int{128, 65536} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			out := printed(make([]uint32, size/4), true)
			for b.Loop() {
				parseWords(out, 4)
			}
		})
	}
}
