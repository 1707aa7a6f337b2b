// Package markup turns Markdown into messages that a chat service accepts.
//
// The Markdown is parsed once and laid out as a page: flat text, and the tags on each run of it.
// Messages are cut from the page, so every one of them opens and closes its own formatting.
package markup

import (
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/reef/reef/proto/manifest"
)

// Part is one message.
type Part struct {
	// Text is in the service's markup.
	Text string
	// Plain is the same in Markdown, for when the service refuses Text: the very words given, if they make one part.
	// It is within the limit too.
	Plain string
}

// Render gives the parts of a text, in order, each within a channel's terms. A blank text has no parts.
func Render(reply string, terms manifest.ChannelTerms) []Part {
	source, to, limit, size := clean(reply), terms.Markup, terms.MaxLength, measure(utf16.RuneLen)
	if terms.CountsBytes {
		size = utf8.RuneLen
	}
	if isBlank(source) {
		return nil
	}
	if limit <= 0 {
		limit = math.MaxInt32
	}
	sourceFits := size.of(source) <= limit
	if to == manifest.Markdown && sourceFits {
		return []Part{{Text: source, Plain: source}}
	}
	p, d := layOut(source, to, limit)
	if isBlank(p.text.String()) { // There is nothing but markup, such as a lone ">".
		p = &page{}
		p.add(source, nil)
	}
	parts := split(p, d, limit, size)
	if len(parts) == 1 && sourceFits {
		parts[0].Plain = source
	}
	return parts
}

func layOut(source string, to manifest.Markup, limit int) (*page, dialect) {
	switch to {
	case manifest.Markdown, manifest.ChatMarkdown:
		return transcribe(source, to == manifest.ChatMarkdown), markdownDialect{}
	case manifest.HTML:
		return typeset(source, true, limit), htmlDialect{}
	default:
		return typeset(source, false, limit), markdownDialect{} // With no tags, it writes the bare text.
	}
}

// Literal is Markdown that shows text exactly as it is, as a code block. For a blank text it is empty.
func Literal(text string) string {
	if isBlank(text) {
		return ""
	}
	fence := fenceFor(text)
	return fence + "\n" + text + "\n" + fence
}

// Escape is Markdown that shows one line of text as it is, within a paragraph. Line breaks become spaces.
func Escape(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(clean(text), "\n", " "))
	// Some marks mean something only where a line starts: "-", "#", and the "." of "1.".
	afterNumber := len(text) - len(strings.TrimLeft(text, digits))
	var out strings.Builder
	for i, r := range text {
		if strings.ContainsRune("\\`*_~[]<>&|", r) || i == 0 && strings.ContainsRune("#+-=:(", r) ||
			i > 0 && i == afterNumber && (r == '.' || r == ')') {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

const digits = "0123456789"

// clean gives valid UTF-8, without NULs, in which every line ends in a line feed alone.
func clean(text string) string {
	text = strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), "\uFFFD")
	text = strings.ReplaceAll(text, "\x00", "\uFFFD")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// fenceFor is a fence that nothing in the code can close.
func fenceFor(code string) string {
	longest, run := 2, 0
	for i := range len(code) {
		if run++; code[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
