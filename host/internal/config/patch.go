package config

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// patched returns the file with one key set, or removed if value is nil. Every other byte stays as it is.
func (f *file) patched(k key, value any) (*file, error) {
	if _, set := k.in(f.values); !set && value == nil {
		return f, nil
	}
	text, err := f.edited(k, value)
	if err != nil {
		return nil, err
	}
	// Reading the result back guards against a layout that the edit misjudged.
	after, err := parseFile(f.path, text)
	if err != nil || !sameApartFrom(k, f, after) {
		return nil, fmt.Errorf("%s is laid out so that %s can't be changed in one place; set its keys one by one, or edit the file", f.path, k)
	}
	return after, nil
}

func (f *file) edited(k key, value any) ([]byte, error) {
	statements := f.outline()
	if i := slices.IndexFunc(statements, func(s statement) bool { return !s.header && k.under(s.key) }); i >= 0 {
		return f.replaced(statements[i], k, value)
	}
	if value == nil {
		text := f.text
		for _, s := range slices.Backward(statements) {
			if s.key.under(k) {
				text = slices.Concat(text[:f.lineStart(s.start)], text[f.lineEnd(s.end):])
			}
		}
		return text, nil
	}
	encoded, err := encodeValue(value)
	if err != nil {
		return nil, err
	}
	// The key goes after the last statement of its table, be that a header's or one made of dotted keys.
	for _, s := range slices.Backward(statements) {
		if k.parent().under(s.table) && s.key.under(k.parent()) && (!s.header || len(s.key) < len(k)) {
			return f.inserted(f.lineEnd(s.end), k[len(s.table):].String()+" = "+encoded+"\n"), nil
		}
	}
	if len(k) == 1 {
		return f.inserted(f.topEnd(statements), k.String()+" = "+encoded+"\n\n"), nil
	}
	return f.inserted(len(f.text), fmt.Sprintf("\n[%s]\n%s = %s\n", k.parent(), key{k.last()}, encoded)), nil
}

// replaced rewrites the statement that holds the key, which may be an inline table around it.
func (f *file) replaced(s statement, k key, value any) ([]byte, error) {
	if len(k) > len(s.key) {
		fresh, err := parseFile(f.path, f.text)
		if err != nil {
			return nil, err
		}
		k.put(fresh.values, value)
		value, _ = s.key.in(fresh.values)
	}
	if value == nil {
		return slices.Concat(f.text[:f.lineStart(s.start)], f.text[f.lineEnd(s.end):]), nil
	}
	encoded, err := encodeValue(value)
	return slices.Concat(f.text[:s.value], []byte(encoded), f.text[s.end:]), err
}

// topEnd is where top-level keys go in a file that has none: above the first header and its comments.
func (f *file) topEnd(statements []statement) int {
	if len(statements) == 0 {
		return len(f.text)
	}
	return f.commentsAbove(f.lineStart(statements[0].start))
}

func (f *file) inserted(at int, lines string) []byte {
	if at > 0 && f.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	if bytes.Contains(f.text, []byte("\r\n")) {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return slices.Concat(f.text[:at], []byte(lines), f.text[at:])
}

func encodeValue(value any) (string, error) {
	var out strings.Builder
	err := toml.NewEncoder(&out).SetTablesInline(true).Encode(map[string]any{"v": value})
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "v = ")), err
}

// sameApartFrom reports whether two files differ only in one key, and in tables left empty without it.
func sameApartFrom(k key, a, b *file) bool {
	var trees [2]map[string]any
	for i, f := range []*file{a, b} {
		fresh, err := parseFile(f.path, f.text)
		if err != nil {
			return false
		}
		k.put(fresh.values, nil)
		trees[i] = fresh.values
	}
	return reflect.DeepEqual(trees[0], trees[1])
}
