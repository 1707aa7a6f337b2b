package main

import (
	"strings"
	"unicode/utf16"

	"github.com/reef/reef/plugins/channel/internal/lazy"
)

// marks finds a link, in which a backslash would show, or else what Discord would take for formatting.
var marks = lazy.Regexp("(?m)https?://[^\\s<]+|^ *[>#-]|[\\\\*_~|`\\[<]")

// escape makes text show as it is. Discord has no mode without Markdown.
func escape(text string) string {
	return marks().ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "http") {
			return found
		}
		last := len(found) - 1
		return found[:last] + `\` + found[last:]
	})
}

func length(text string) int { return len(utf16.Encode([]rune(text))) }

// clip shortens text to limit UTF-16 units, between characters.
func clip(text string, limit int) string {
	for i, r := range text {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return text[:i]
		}
	}
	return text
}
