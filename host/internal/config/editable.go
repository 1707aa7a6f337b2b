package config

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// MaxChanges is how many values one edit may assign. Each has the file read anew, while other edits wait.
const MaxChanges = 1000

// ErrTooManyChanges refuses an edit past MaxChanges.
var ErrTooManyChanges = errors.New("that changes more than 1,000 values at once; send them in parts, or edit the file")

const placeholderStart = "[secret "

// placeholderKey keeps a placeholder from confirming a guess at its secret.
var placeholderKey = sync.OnceValue(rand.Text)

// placeholder stands for a secret in one setting, wherever an editor moves it within that setting's list.
func placeholder(k key, text string) string {
	sum := hmac.New(sha256.New, []byte(placeholderKey()))
	_, _ = fmt.Fprintf(sum, "%s\n%s", k, text)
	return fmt.Sprintf("%s%x]", placeholderStart, sum.Sum(nil)[:6])
}

// IsMask reports whether a text is what a client was shown in place of a secret.
func IsMask(text string) bool {
	sum, marked := strings.CutPrefix(text, placeholderStart)
	return marked && strings.TrimLeft(sum, "0123456789abcdef") == "]" || strings.Contains(text, redact.Mask)
}

// refuseMasks keeps what was read and is written back from replacing a secret.
func refuseMasks(k key, s *schema.Schema, value any) (err error) {
	mapStrings(k, s, value, false, func(k key, text string, _ bool) string {
		if IsMask(text) {
			err = fmt.Errorf("%s was given the mask of a secret; enter the secret itself, or leave the setting as it is", k)
		}
		return text
	})
	return err
}

// Editable is [Config.Get] for an editor: what the file has, with a placeholder for each text that is or holds a secret.
func (c *Config) Editable(catalog *registry.Catalog, name string, secrets *redact.Secrets) (any, error) {
	root, err := schemaFor(c.Location, catalog)
	if err != nil {
		return nil, err
	}
	written := withoutAliases(nil, c.file.writtenFor(c.Location, root, catalog), func(key, Severity, string) {})
	return pick(root, name, mapStrings(nil, root, known(root, written), false, func(k key, text string, secret bool) string {
		if secret && text != "" || secrets.String(text) != text {
			return placeholder(k, text)
		}
		return text
	}))
}

// Assign gives the key with these parts a value in JSON, or removes it if that is empty. Placeholders stand for what the file had.
func (e *Editor) Assign(parts []string, encoded string) error {
	k := key(parts)
	s, secret := lookupKey(e.root, k)
	switch {
	case len(k) == 0:
		return errors.New("a change needs a key")
	case encoded == "":
		return e.Unset(k.String())
	case s == nil:
		_, message := judgeUnknown(e.root, k, nil)
		return errors.New(message)
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || decoder.More() {
		return fmt.Errorf("the value for %s isn't JSON", k)
	}
	var lost error
	value = mapStrings(k, s, asTOML(value), secret, func(k key, text string, _ bool) string {
		if !IsMask(text) {
			return text
		}
		stored, found := e.standsFor(k, text)
		if !found {
			lost = fmt.Errorf("%s was given the mask of a secret that it doesn't hold; load the settings again, or enter the secret", k)
		}
		return stored
	})
	if lost != nil {
		return lost
	}
	written, _ := e.inFile(k).in(e.file.values)
	keepUnknown(s, written, value)
	return e.assign(differences(k, written, value))
}

func (e *Editor) assign(changes []difference) error {
	if e.assigned += len(changes); e.assigned > MaxChanges {
		return ErrTooManyChanges
	}
	for _, change := range changes {
		s, secret := lookupKey(e.root, change.key)
		if change.value == nil {
			s = nil // Or a list would be emptied, where its default should apply.
		}
		if err := e.put(change.key, s, change.value, secret); err != nil {
			return err
		}
	}
	return nil
}

// difference is a key's new value, or nil if it is removed.
type difference struct {
	key   key
	value any
}

// differences takes a table key by key, so that its comments stay.
func differences(k key, old, value any) (all []difference) {
	table := asTable(value)
	if reflect.DeepEqual(old, value) {
		return nil
	} else if table == nil || len(table)+len(asTable(old)) == 0 {
		return []difference{{k, value}}
	}
	names := maps.Clone(table)
	maps.Copy(names, asTable(old))
	for _, name := range slices.Sorted(maps.Keys(names)) {
		all = append(all, differences(k.child(name), asTable(old)[name], table[name])...)
	}
	return all
}

func (e *Editor) standsFor(at key, mask string) (stored string, found bool) {
	mapStrings(nil, e.root, e.original.writtenFor(e.at, e.root, e.catalog), false, func(k key, text string, _ bool) string {
		if slices.Equal(k, at) && placeholder(k, text) == mask {
			stored, found = text, true
		}
		return text
	})
	return stored, found
}

// Changed reports whether the edit has so far changed a top-level table.
func (e *Editor) Changed(table string) bool {
	return !reflect.DeepEqual(e.original.values[table], e.file.values[table])
}

// asTOML gives decoded JSON the types of a parsed file, which has whole numbers and no null.
func asTOML(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		fraction, _ := v.Float64() // Past the range it is infinite, which the check refuses.
		return fraction
	case []any:
		for i, item := range v {
			v[i] = asTOML(item)
		}
		return slices.DeleteFunc(v, func(item any) bool { return item == nil })
	case map[string]any:
		for name, item := range v {
			v[name] = asTOML(item)
		}
		maps.DeleteFunc(v, func(_ string, item any) bool { return item == nil })
	}
	return value
}

// known leaves out the keys that the schema lacks, since nothing says which of them are secrets.
func known(s *schema.Schema, value any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = known(cmp.Or(s.Items, s), item)
		}
		return list
	case map[string]any:
		table := map[string]any{}
		for name, item := range v {
			if property := propertyOf(s, name); property != nil {
				table[name] = known(property, item)
			}
		}
		return table
	}
	return value
}

// keepUnknown adds to an editor's value what known has kept from that editor.
func keepUnknown(s *schema.Schema, written, value any) {
	switch v := value.(type) {
	case []any:
		had, _ := written.([]any)
		shown, _ := known(s, had).([]any)
		for i, origin := range origins(shown, v) {
			if origin >= 0 {
				keepUnknown(cmp.Or(s.Items, s), had[origin], v[i])
			}
		}
	case map[string]any:
		for name, item := range asTable(written) {
			if property := propertyOf(s, name); property != nil {
				keepUnknown(property, item, v[name])
			} else if v[name] == nil {
				v[name] = item
			}
		}
	}
}
