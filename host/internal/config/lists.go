package config

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// withList gives a list that is written under [[headers]] other entries. One that stays keeps its layout and its comments.
func (f *file) withList(list key, want []any) (*file, error) {
	spans, had := f.spans(list), entriesAt(list, f.values)
	if len(had) == 0 && len(want) == 1 && asTable(want[0]) != nil {
		return f.withFirstEntry(list, want)
	} else if len(spans) == 0 || len(spans) != len(had) {
		return f.patched(list, want)
	}
	newline := []byte("\n")
	if bytes.Contains(f.text, []byte("\r\n")) {
		newline = []byte("\r\n")
	}
	var text []byte
	done := 0
	for i, origin := range origins(had, want) {
		entry, err := newEntry(list, want[i], newline)
		if err != nil {
			return nil, err
		}
		if origin >= 0 {
			at := spans[origin]
			if changed, ok := changedEntry(list, f.text[at.header:at.end], had[origin], want[i]); ok {
				entry = changed
			}
			entry = slices.Concat(f.text[at.start:at.header], bytes.TrimRight(entry, "\r\n"), newline)
		}
		gap := newline
		if i < len(spans) {
			gap, done = f.text[done:spans[i].start], spans[i].end
		}
		text = append(append(text, gap...), entry...)
	}
	for _, spare := range spans[min(len(want), len(spans)):] {
		if gap := f.text[done:spare.start]; len(bytes.TrimSpace(gap)) > 0 {
			text = append(text, gap...)
		}
		done = spare.end
	}
	return f.becoming(append(text, f.text[done:]...), list, want)
}

// withFirstEntry starts a list under a [[header]] where it can, so that its owner can add another in the same way.
func (f *file) withFirstEntry(list key, want []any) (*file, error) {
	text, err := newEntry(list, want[0], []byte("\n"))
	if err != nil {
		return nil, err
	}
	if without, err := f.patched(list, nil); err == nil {
		if after, err := f.becoming(without.inserted(len(without.text), "\n"+string(text)), list, want); err == nil {
			return after, nil
		}
	}
	return f.patched(list, want)
}

// span is where an entry stands, with the comments that adjoin it.
type span struct{ start, header, end int }

func (f *file) spans(list key) (spans []span) {
	previous := 0 // The end of the statement before, whose last line may look like a comment.
	for _, s := range f.outline() {
		end := f.lineEnd(s.end)
		if header := f.lineStart(s.start); s.header && slices.Equal(s.key, list) {
			spans = append(spans, span{max(previous, f.commentsAbove(header)), header, f.commentsBelow(end)})
		} else if len(spans) > 0 && s.key.under(list) {
			spans[len(spans)-1].end = f.commentsBelow(end)
		}
		previous = end
	}
	return spans
}

func (f *file) isComment(line int) bool {
	return bytes.HasPrefix(bytes.TrimSpace(f.text[line:f.lineEnd(line)]), []byte("#"))
}

// commentsAbove is the start of the comments that lead up to a line.
func (f *file) commentsAbove(line int) int {
	for line > 0 && f.isComment(f.lineStart(line-1)) {
		line = f.lineStart(line - 1)
	}
	return line
}

// commentsBelow is the end of the comments that start at a line, unless they lead up to a statement.
func (f *file) commentsBelow(line int) int {
	end := line
	for f.isComment(end) {
		end = f.lineEnd(end)
	}
	if len(bytes.TrimSpace(f.text[end:f.lineEnd(end)])) > 0 {
		return line
	}
	return end
}

func newEntry(list key, entry any, newline []byte) ([]byte, error) {
	text := fmt.Appendf(nil, "[[%s]]%s", list, newline)
	for _, name := range slices.Sorted(maps.Keys(asTable(entry))) {
		encoded, err := encodeValue(asTable(entry)[name])
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "%s = %s%s", key{name}, encoded, newline)
	}
	return text, nil
}

// changedEntry patches an entry's text as a file of its own, in which it is a plain table.
func changedEntry(list key, text []byte, old, entry any) (_ []byte, ok bool) {
	const mostPatches = 100 // Each reads the text anew.
	changes := differences(list, old, entry)
	header, body, _ := bytes.Cut(text, []byte("\n"))
	plain := fmt.Appendf(nil, "[%s]\n", list)
	alone, err := parseFile("", slices.Concat(plain, body))
	if err != nil || len(changes) > mostPatches {
		return text, len(changes) == 0
	}
	for _, change := range changes {
		if alone, err = alone.patched(change.key, change.value); err != nil {
			return nil, false
		}
	}
	got, _ := list.in(alone.values) // A table of dotted keys vanishes with its last one.
	body, ok = bytes.CutPrefix(alone.text, plain)
	return slices.Concat(header, []byte("\n"), body), ok && reflect.DeepEqual(got, entry)
}

// origins gives, for each entry of want, the index of the one in had that it was made from, or -1.
func origins(had, want []any) []int {
	found, taken := slices.Repeat([]int{-1}, len(want)), make([]bool, len(had))
	for _, mark := range []func(i int, entry any) any{
		func(_ int, entry any) any { return entry },
		func(_ int, entry any) any { return asTable(entry)[entryName] },
		func(_ int, entry any) any { return asTable(entry)["name"] },
		func(i int, _ any) any { return i },
	} {
		free := map[string][]int{}
		for i, entry := range had {
			if m := mark(i, entry); m != nil && !taken[i] {
				free[fmt.Sprint(m)] = append(free[fmt.Sprint(m)], i)
			}
		}
		for i, entry := range want {
			if m := fmt.Sprint(mark(i, entry)); found[i] < 0 && len(free[m]) > 0 {
				found[i], free[m] = free[m][0], free[m][1:]
				taken[found[i]] = true
			}
		}
	}
	return found
}
