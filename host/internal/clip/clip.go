// Package clip shortens text, always between characters.
package clip

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// noteSize is room for the note that replaces the middle.
const noteSize = 64

// Middle fits text into limit bytes by cutting out its middle, with a note of how much is missing.
func Middle(text string, limit int) string {
	b := NewBuffer(limit)
	_, _ = b.Write([]byte(strings.ToValidUTF8(text, "?")))
	return b.String()
}

// Head keeps the first limit characters of text, and marks a cut with an ellipsis.
func Head(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Bytes keeps the first limit bytes of text, without a mark. It drops what isn't UTF-8.
func Bytes(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// Line is Head for text that must show as one harmless line.
func Line(text string, limit int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(Head(text, limit), "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	return strings.Join(words, " ")
}

// Buffer is Middle for a stream: it holds no more than its start and its end.
type Buffer struct {
	limit      int
	head, tail []byte
	total      int64
}

// NewBuffer returns a Buffer whose String is at most limit bytes, or the note alone if that is longer.
func NewBuffer(limit int) *Buffer { return &Buffer{limit: limit} }

// Write never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	b.head = append(b.head, p[:min(len(p), b.limit-len(b.head))]...)
	if len(b.tail) > 2*b.limit {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-b.limit:]...)
	}
	b.tail = append(b.tail, p[max(0, len(p)-b.limit):]...)
	return len(p), nil
}

// String is valid UTF-8: each run of other bytes becomes a question mark, which never makes it longer.
func (b *Buffer) String() string {
	if b.total <= int64(b.limit) {
		return strings.ToValidUTF8(string(b.head), "?")
	}
	half := max(0, b.limit-noteSize) / 2
	end, start := half, len(b.tail)-half
	for end > max(0, half-utf8.UTFMax) && !utf8.RuneStart(b.head[end]) {
		end--
	}
	for last := min(len(b.tail), start+utf8.UTFMax); start < last && !utf8.RuneStart(b.tail[start]); {
		start++
	}
	head, tail := b.head[:end], b.tail[start:]
	cut := fmt.Sprintf("%s\n[... %d bytes omitted ...]\n%s", head, b.total-int64(len(head)+len(tail)), tail)
	return strings.ToValidUTF8(cut, "?")
}
