package mailkit

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// MaxLine is the most that is kept of a name, a subject or an id.
	MaxLine = 300
	cutMark = " […]"
)

// OneLine has single spaces for all of a text's spacing.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Joined makes paragraphs of the texts that aren't empty.
func Joined(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Clip gives valid UTF-8, and shows where it cuts.
func Clip(text string, limit int) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + cutMark
	}
	return text
}

// IsASCII reports whether a text needs no encoding.
func IsASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}
