package htmltext

import (
	"strings"
	"unicode"
)

// maxIndent limits what nested lists and quotes put before every line.
const maxIndent = 32

// writer holds back spaces, line ends and marks until text follows, so that an empty element leaves nothing.
type writer struct {
	out []byte
	// These are held back.
	breaks, dividers int
	spaced           bool
	marks            []byte
	// joined lets dividers stand in place of the line ends, and lineStart is where the last line's end is in out.
	joined    bool
	lineStart int
	// prefix starts each line, unless lead, which has an item's marker, is waiting to.
	prefix, lead string
	// flat counts the open elements that must stay on one line, and cells those of them that are a table's.
	flat, cells int
	// code gathers a preformatted block.
	code *strings.Builder
	// listingEnd is its length when a code element in it last ended.
	listingEnd int
}

func (w *writer) text(text string) {
	if w.code != nil {
		w.code.WriteString(text)
		return
	}
	if w.cells > 0 {
		text = strings.ReplaceAll(text, "|", `\|`)
	}
	for text != "" {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			w.word(text)
			return
		}
		if end > 0 {
			w.word(text[:end])
		}
		w.spaced, text = true, strings.TrimLeftFunc(text[end:], unicode.IsSpace)
	}
}

func (w *writer) word(word string) {
	switch {
	case w.dividers > 0 && w.joined:
		w.out = append(w.out, ' ')
	case w.breaks > 0 || len(w.out) == 0:
		if w.lineStart = len(w.out); len(w.out) > 0 {
			w.out = append(w.out, "\n\n"[:w.breaks]...)
		}
		if w.lead != "" {
			w.out = append(w.out, w.lead...)
		} else {
			w.out = append(w.out, w.prefix...)
		}
	case w.spaced || w.dividers > 0:
		w.out = append(w.out, ' ')
	}
	for range w.dividers {
		w.out = append(w.out, "| "...)
	}
	w.out = append(append(w.out, w.marks...), word...)
	w.breaks, w.dividers, w.spaced, w.marks, w.lead = 0, 0, false, w.marks[:0], ""
}

func (w *writer) gap(breaks int) {
	if w.flat == 0 {
		w.breaks = max(w.breaks, breaks)
	} else if breaks > 0 {
		w.spaced = true
	}
}

func (w *writer) lineBreak() {
	if w.code != nil {
		w.code.WriteByte('\n')
	} else {
		w.gap(min(w.breaks+1, 2))
	}
}

// wrap puts marks around the text that is written until finish is called, if there is any.
func (w *writer) wrap(before, after string) (finish func()) {
	written, held := len(w.out), len(w.marks)
	w.marks = append(w.marks, before...)
	return func() {
		if len(w.out) > written {
			w.out = append(w.out, after...)
		} else {
			w.marks = w.marks[:held]
		}
	}
}

// flatten keeps an element on one line.
func (w *writer) flatten(finish func()) func() {
	w.flat++
	return func() {
		w.flat--
		finish()
	}
}

// indent starts the next line with first, and those after it with rest.
func (w *writer) indent(first, rest string) (finish func()) {
	if w.flat > 0 || len(w.prefix) >= maxIndent {
		return nil
	}
	w.joined = false
	prefix, lead, written := w.prefix, w.lead, len(w.out)
	if w.prefix += rest; lead == "" {
		w.lead = prefix + first
	} else {
		w.lead += first
	}
	return func() {
		if w.prefix = prefix; len(w.out) == written {
			w.lead = lead
		}
	}
}

func (w *writer) codeBlock() (finish func()) {
	w.code, w.listingEnd, w.dividers = &strings.Builder{}, 0, 0
	return func() {
		code := strings.TrimLeft(strings.TrimRightFunc(w.code.String(), unicode.IsSpace), "\n")
		if w.code = nil; code == "" {
			return
		}
		fence := "```"
		for strings.Contains(code, fence) {
			fence += fence
		}
		w.word(fence)
		for line := range strings.SplitSeq(code+"\n"+fence, "\n") {
			if len(w.out) > maxOutput {
				return
			}
			w.gap(1)
			w.word(line)
		}
	}
}

// listing keeps apart code elements that touch, such as one example in two languages.
func (w *writer) listing() (finish func()) {
	if w.code.Len() == w.listingEnd {
		w.endCodeLine()
	}
	return func() { w.listingEnd = w.code.Len() }
}

// endCodeLine is for highlighters that make each line an element.
func (w *writer) endCodeLine() {
	if !strings.HasSuffix(w.code.String(), "\n") {
		w.code.WriteByte('\n')
	}
}
