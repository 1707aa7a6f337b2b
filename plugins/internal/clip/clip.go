// Package clip cuts text to a number of bytes, always between characters.
package clip

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// noteRoom is more than the note at the end of a page takes.
	noteRoom = 80
	// leastPage keeps a reader moving where the limit is absurd.
	leastPage = 100
)

// Boundary moves an index back to the start of its character. Among bytes that aren't UTF-8, it moves no further than one could.
func Boundary[T string | []byte](text T, i int) int {
	for least := max(i-utf8.UTFMax+1, 0); i > least && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

// Head is the start of a text, of at most limit bytes.
func Head(text string, limit int) string { return text[:Boundary(text, min(limit, len(text)))] }

// Shorten is [Head] with an ellipsis after it, if anything was cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(Head(text, limit), "") + "…"
}

// Lines is [Head] up to a line's end, if there is one in the second half. It has room for a character whatever the limit.
func Lines(text string, limit int) string {
	head := Head(text, max(limit, utf8.UTFMax))
	if end := strings.LastIndexByte(head, '\n'); len(head) < len(text) && end > len(head)/2 {
		return head[:end+1]
	}
	return head
}

// Page is the part of a tool's result that starts at an offset. If the rest is over the limit, it ends with the next offset.
func Page(text string, offset, limit int) (string, error) {
	if offset < 0 || offset > 0 && offset >= len(text) {
		return "", fmt.Errorf("offset %d is outside the text, which has %d bytes", offset, len(text))
	}
	offset = Boundary(text, offset)
	rest := text[offset:]
	if len(rest) <= max(limit, leastPage) {
		return rest, nil
	}
	part := Lines(rest, max(limit-noteRoom, leastPage))
	return fmt.Sprintf("%s\n[%d of %d bytes; continue with offset %[2]d]", part, offset+len(part), len(text)), nil
}
