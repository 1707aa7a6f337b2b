package markdown

import (
	"strings"
	"testing"
)

func TestBlocksPastTheDeepestStayText(t *testing.T) {
	for _, block := range []struct {
		mark, kind string
		deepest    int
	}{{"> ", "Blockquote", 16}, {"- ", "ListItem", 8}} {
		for _, written := range []int{block.deepest, block.deepest + 1, 10_000} {
			depth := 0
			for n := Parse([]byte(strings.Repeat(block.mark, written) + "a")); n != nil; n = n.FirstChild() {
				if n.Kind().String() == block.kind {
					depth++
				}
			}
			if depth != block.deepest {
				t.Errorf("%d of %q nest %d deep, want %d", written, block.mark, depth, block.deepest)
			}
		}
	}
}
