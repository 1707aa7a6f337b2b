package sheets

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// element is the bytes of one, of a kind that doesn't nest. Finding elements without parsing them is what
// makes rows cheap to skip, and splicing them is what leaves the rest of a workbook as it was.
type element []byte

// find gives the bounds of the first element of a name, whatever its prefix.
// Start is -1 if there is none, and end is -1 if it isn't complete.
func find(data []byte, name string) (start, end int) {
	for at := 0; ; at += len(name) {
		i := bytes.Index(data[at:], []byte(name))
		if at += i; i < 0 || at+len(name) == len(data) {
			return -1, -1
		}
		if start = opening(data, at); start < 0 || !strings.ContainsRune(" \t\r\n/>", rune(data[at+len(name)])) {
			continue
		}
		tag := element(data[start:]).tag()
		if tag == nil {
			return start, -1
		} else if end = start + len(tag); bytes.HasSuffix(tag, []byte("/>")) {
			return start, end
		}
		closing := slices.Concat([]byte("</"), data[start+1:at+len(name)], []byte(">"))
		if i = bytes.Index(data[end:], closing); i < 0 {
			return start, -1
		}
		return start, end + i + len(closing)
	}
}

// opening finds the < of a name that starts at an index, or gives -1 if that is no element's name.
func opening(data []byte, at int) int {
	const longestPrefix = 32
	if at > 0 && data[at-1] == '<' {
		return at - 1
	} else if at == 0 || data[at-1] != ':' {
		return -1
	}
	from := max(0, at-longestPrefix)
	if i := bytes.LastIndexAny(data[from:at], "<>/ "); i >= 0 && data[from+i] == '<' {
		return from + i
	}
	return -1
}

// first is nil if there is no such element.
func first(data []byte, name string) element {
	if start, end := find(data, name); end >= 0 {
		return data[start:end:end]
	}
	return nil
}

// each gives the elements of a name, with the index of each.
func each(data []byte, name string) iter.Seq2[int, element] {
	return func(yield func(int, element) bool) {
		for at := 0; ; {
			start, end := find(data[at:], name)
			if end < 0 || !yield(at+start, data[at+start:at+end:at+end]) {
				return
			}
			at += end
		}
	}
}

// rewrite replaces each element of a name.
func rewrite(data []byte, name string, change func(element) []byte) []byte {
	out, done := make([]byte, 0, len(data)), 0
	for at, e := range each(data, name) {
		out, done = append(append(out, data[done:at]...), change(e)...), at+len(e)
	}
	return append(out, data[done:]...)
}

// scan gives the elements of a name as they are read.
func scan(r io.Reader, name string) *bufio.Scanner {
	const buffer, longest = 256 << 10, 16 << 20
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, buffer), longest)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		switch start, end := find(data, name); {
		case end >= 0:
			return end, data[start:end], nil
		case start >= 0 && atEOF:
			return 0, nil, errors.New("<" + name + "> isn't closed")
		case start >= 0:
			return start, nil, nil
		default:
			return max(0, bytes.LastIndexByte(data, '<')), nil, nil
		}
	})
	return s
}

// tag is the start tag, or nil if that isn't complete.
func (e element) tag() element {
	var quote byte
	for i, c := range e {
		switch {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"', c == '\'':
			quote = c
		case c == '>':
			return e[: i+1 : i+1]
		}
	}
	return nil
}

func (e element) name() string { return string(e[1:bytes.IndexAny(e, " \t\r\n/>")]) }

func (e element) inner() []byte {
	start := len(e.tag())
	return e[start:max(start, bytes.LastIndexByte(e, '<'))]
}

func (e element) text() string { return html.UnescapeString(string(e.inner())) }

// value gives the bounds of an attribute's value.
func (e element) value(name string) (start, end int) {
	tag := e.tag()
	for {
		i := bytes.IndexAny(tag[end:], `"'`)
		if i < 0 {
			return 0, 0
		}
		before := bytes.TrimRight(tag[end:end+i], "= \t\r\n")
		start = end + i + 1
		end = start + bytes.IndexByte(tag[start:], tag[start-1])
		if string(before[bytes.LastIndexAny(before, " \t\r\n")+1:]) == name {
			return start, end
		}
		end++
	}
}

func (e element) attr(name string) string {
	start, end := e.value(name)
	return html.UnescapeString(string(e[start:end]))
}

func (e element) number(name string, otherwise int) int {
	if n, err := strconv.Atoi(e.attr(name)); err == nil {
		return n
	}
	return otherwise
}

// with gives a copy that has an attribute set.
func (e element) with(name, value string) element {
	if start, end := e.value(name); start > 0 {
		return slices.Concat(e[:start], []byte(ooxml.Escape(value)), e[end:])
	}
	at := 1 + len(e.name())
	return slices.Concat(e[:at], []byte(" "+name+`="`+ooxml.Escape(value)+`"`), e[at:])
}

// without gives a copy that lacks an attribute.
func (e element) without(name string) element {
	if start, end := e.value(name); start > 0 {
		return slices.Concat(e[:bytes.LastIndex(e[:start], []byte(name))-1], e[end+1:])
	}
	return e
}

// holding gives a copy with other content.
func (e element) holding(content ...[]byte) element {
	tag := bytes.TrimRight(e.tag(), "/>")
	return slices.Concat(tag, []byte(">"), slices.Concat(content...), []byte("</"+e.name()+">"))
}

// alike gives new markup the prefix that the element has, if any.
func (e element) alike(markup string) []byte {
	if prefix, _, has := strings.Cut(e.name(), ":"); has {
		markup = strings.NewReplacer("</", "</"+prefix+":", "<", "<"+prefix+":").Replace(markup)
	}
	return []byte(markup)
}

// appendTo adds markup at the end of the element of a name.
func appendTo(data []byte, name, markup string) []byte {
	return rewrite(data, name, func(e element) []byte { return e.holding(e.inner(), e.alike(markup)) })
}

func remove(element) []byte { return nil }
