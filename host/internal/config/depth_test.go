package config

import (
	"strings"
	"testing"
)

func TestDeepNestingIsRefused(t *testing.T) {
	for depth, refused := range map[int]bool{maxDepth: false, maxDepth + 1: true, 5000: true} {
		for _, text := range []string{strings.Repeat("a.", depth-1) + "a = 1", "a = " + strings.Repeat("[", depth) + strings.Repeat("]", depth)} {
			if _, err := parseFile("f", []byte(text)); (err != nil) != refused || refused && !strings.Contains(err.Error(), "64 levels") {
				t.Errorf("%d levels of %.6q: %v", depth, text, err)
			}
		}
	}
}
