package config

import (
	"fmt"
	"slices"

	"github.com/reef/reef/proto/schema"
)

// A key names an entry of a list of tables by its hint, as in model_routes.fast.api_key.
const entryName = "hint"

func holdsEntries(s *schema.Schema) bool {
	return s != nil && s.Items != nil && s.Items.Properties[entryName] != nil
}

func asTable(value any) map[string]any {
	table, _ := value.(map[string]any)
	return table
}

func entriesAt(list key, tree map[string]any) []any {
	value, _ := list.in(tree)
	entries, _ := value.([]any)
	return entries
}

func entryIndex(entries []any, hint string) int {
	return slices.IndexFunc(entries, func(entry any) bool { return asTable(entry)[entryName] == hint })
}

// cutEntry splits a key that leads into a list of tables. rest is the hint, and what follows it.
func cutEntry(root *schema.Schema, k key) (list, rest key, ok bool) {
	for n := 1; n < len(k); n++ {
		if s, _ := lookup(root, k[:n]); holdsEntries(s) {
			return k[:n], k[n:], true
		}
	}
	return nil, nil, false
}

// lookupKey is lookup for a key that may hold a hint.
func lookupKey(root *schema.Schema, k key) (s *schema.Schema, secret bool) {
	list, rest, ok := cutEntry(root, k)
	if !ok {
		return lookup(root, k)
	}
	entries, _ := lookup(root, list)
	return lookup(entries.Items, rest[1:])
}

// ownsList refuses to give a profile one entry, which would hide all those that it inherits.
func (e *Editor) ownsList(list key) error {
	table, rest := splitProfile(e.inFile(list))
	if _, own := e.inFile(list).in(e.file.values); !own && len(entriesAt(rest, e.file.values)) > 0 {
		return fmt.Errorf("[%s] inherits [[%s]] as a whole; change the default agent's, or copy them into the profile first", table, rest)
	}
	return nil
}

// patchedEntry is patched for one key of an entry, which is added if it is missing. With no key, it removes each entry that has the hint.
func (f *file) patchedEntry(list, rest key, value any) (*file, error) {
	hint, field := rest[0], rest[1:]
	fresh, err := parseFile(f.path, f.text)
	if err != nil {
		return nil, err
	}
	want := entriesAt(list, fresh.values)
	i := entryIndex(want, hint)
	switch {
	case i < 0 && value == nil:
		return f, nil
	case i < 0 && field.last() == "api_key":
		return nil, fmt.Errorf("nothing in [[%s]] has the hint %q; set its provider and its model first", list, hint)
	case i < 0:
		if f, err = f.withEntry(list, hint); err != nil {
			return nil, err
		}
	case len(field) == 0:
		if f, err = f.withEntries(list, slices.Delete(want, i, i+1), i, func(*file) (*file, error) { return &file{}, nil }); err != nil {
			return nil, err
		}
	default:
		field.put(asTable(want[i]), value)
		return f.withEntries(list, want, i, func(entry *file) (*file, error) { return entry.patched(field, value) })
	}
	return f.patchedEntry(list, rest, value)
}

// block is where an entry under a [[header]] stands: its header's line, the line after, and the end of its last key's line.
type block struct{ start, body, end int }

func (f *file) blocks(list key) (blocks []block) {
	for _, s := range f.outline() {
		if end := f.lineEnd(s.end); s.header && slices.Equal(s.key, list) {
			blocks = append(blocks, block{f.lineStart(s.start), end, end})
		} else if slices.Equal(s.table, list) {
			blocks[len(blocks)-1].end = end
		}
	}
	return blocks
}

// withEntries makes the list want, by having change patch the keys of its entry i. An entry left with no text is removed.
func (f *file) withEntries(list key, want []any, i int, change func(*file) (*file, error)) (*file, error) {
	blocks := f.blocks(list)
	if i >= len(blocks) { // The list is written inline.
		return f.patched(list, want)
	}
	at := blocks[i]
	entry, err := parseFile(f.path, f.text[at.body:at.end])
	if err == nil {
		entry, err = change(entry)
	}
	if err != nil {
		return nil, err
	}
	if len(entry.text) == 0 {
		at.body = at.start
	}
	return f.becoming(slices.Concat(f.text[:at.body], entry.text, f.text[at.end:]), list, want)
}

// withEntry adds an entry that has only its hint.
func (f *file) withEntry(list key, hint string) (*file, error) {
	want := append(slices.Clip(entriesAt(list, f.values)), map[string]any{entryName: hint})
	at, blocks := len(f.text), f.blocks(list)
	if len(blocks) > 0 {
		at = blocks[len(blocks)-1].end
	} else if _, inline := list.in(f.values); inline {
		without, err := f.patched(list, nil)
		if err != nil || len(want) > 1 {
			return f.patched(list, want)
		}
		return without.withEntry(list, hint) // ZeroClaw writes an empty list as [], which no header may follow.
	}
	encoded, err := encodeValue(hint)
	if err != nil {
		return nil, err
	}
	if after, err := f.becoming(f.inserted(at, fmt.Sprintf("\n[[%s]]\n%s = %s\n", list, entryName, encoded)), list, want); err == nil {
		return after, nil
	}
	return f.patched(list, want) // Its table is written inline.
}

// becoming reads text back, which must differ from the file only in having want for the list.
func (f *file) becoming(text []byte, list key, want []any) (*file, error) {
	after, err := parseFile(f.path, text)
	if err == nil && sameApartFrom(list, f, after) {
		got, _ := encodeValue(entriesAt(list, after.values))
		if wanted, _ := encodeValue(want); got == wanted {
			return after, nil
		}
	}
	return nil, fmt.Errorf("%s is laid out so that %s can't be changed in one place; edit the file", f.path, list)
}
