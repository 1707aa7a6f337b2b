package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/registry"
)

// Editor changes keys of the file. It needs only valid TOML, so it can repair a config that doesn't load.
// For a profile it changes that profile's keys, apart from those that are the home's.
type Editor struct {
	at      Location
	catalog *registry.Catalog
	root    *schema.Schema
	// file is as the edit has made it so far.
	file, original *file
	vault          *Vault
	sealed         bool
	// assigned counts towards MaxChanges.
	assigned int
}

// Edit applies change to the file and saves it in one step. It refuses a change that brings a new fatal problem.
func Edit(at Location, catalog *registry.Catalog, change func(*Editor) error) error {
	root, err := schemaFor(at, catalog)
	if err != nil {
		return err
	}
	if _, _, err := readOrCreate(at); err != nil {
		return err
	}
	// The edit has a lock of its own, because sealing a secret may take the folder's.
	lock := flock.New(filepath.Join(at.Home, ".config.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	before, err := readFile(at.File())
	if err != nil {
		return err
	}
	encrypt, _ := key{"secrets", "encrypt"}.in(before.values)
	e := &Editor{at: at, catalog: catalog, root: root, file: before, original: before, vault: NewVault(at), sealed: encrypt != false}
	if err := change(e); err != nil {
		return err
	}
	if err := newProblem(at, catalog, before, e.file); err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(at.File()) // A file that is linked from a dotfiles folder stays so.
	if err != nil {
		return err
	}
	return writeFile(target, e.file.text)
}

func newProblem(at Location, catalog *registry.Catalog, before, after *file) error {
	problems := func(f *file) Invalid {
		c, err := interpret(at, f, catalog, nil, &redact.Secrets{})
		if err == nil {
			return c.Problems
		}
		invalid, _ := errors.AsType[Invalid](err)
		return invalid
	}
	known := map[string]bool{}
	for _, p := range problems(before) {
		known[p.Message] = true
	}
	for _, p := range problems(after) {
		// A table with several required keys is incomplete until the last of them is set.
		if (p.Severity == Fatal || p.barred) && !known[p.Message] && !strings.HasSuffix(p.Message, addIt) {
			return errors.New(p.Message)
		}
	}
	return nil
}

// Set gives a key the value that a person typed. A secret is encrypted.
func (e *Editor) Set(name, text string) error {
	k, s, secret, err := findKey(e.root, name)
	if err != nil {
		return err
	}
	if s.Properties != nil {
		return fmt.Errorf("%s is a table; set one of its keys", k)
	}
	return e.put(k, s, parseText(s, text), secret)
}

// Append adds an item to a list of strings, unless the file has it there.
func (e *Editor) Append(name, item string) error {
	k, s, secret, err := findKey(e.root, name)
	if err != nil {
		return err
	}
	written, _ := k.in(e.file.values)
	if len(e.inFile(k)) > len(k) {
		written, _ = k.in(e.file.writtenFor(e.at, e.root, e.catalog))
	}
	items, _ := written.([]any)
	if slices.ContainsFunc(items, func(v any) bool { return fmt.Sprint(v) == item }) {
		return nil
	}
	return e.put(k, s, append(items, reference().ReplaceAllString(item, "$$$0")), secret)
}

// SetSecret is Set for a key that must be a secret, and a value that is taken literally.
func (e *Editor) SetSecret(name, value string) error {
	k, s, secret, err := findKey(e.root, name)
	if err != nil {
		return err
	}
	if !secret || s.Type != "string" {
		return fmt.Errorf("%s is not a secret; use `host config set`", k)
	} else if err := refuseMasks(k, s, value); err != nil {
		return err
	}
	if e.sealed {
		value, err = e.vault.Seal(value)
	} else {
		value = reference().ReplaceAllString(value, "$$$0")
	}
	if err != nil {
		return err
	}
	return e.put(k, nil, value, false)
}

// Unset removes a key, so that its default applies. It also removes a key that the schema lacks.
func (e *Editor) Unset(name string) error {
	k, err := parseKey(name)
	if err != nil {
		return err
	}
	if _, written := e.inFile(k).in(e.file.values); !written {
		if k, _, _, err = findKey(e.root, name); err != nil {
			return err
		}
	}
	return e.put(k, nil, nil, false)
}

// Provider is the one that the file names for this very agent, as [Config.WrittenProvider] has it, and its api_url.
func (e *Editor) Provider() (name, url string) {
	table, _ := e.at.table().in(e.file.values)
	own, _ := table.(map[string]any)
	url, _ = own["api_url"].(string)
	return providerIn(own), url
}

// SealAll encrypts, in place, each secret that the file holds as plain text. That includes those in lists of tables, which no key names.
func (e *Editor) SealAll() error {
	e.sealed = true
	text := e.file.text
	for _, at := range slices.Backward(e.file.outline()) {
		s, secret := lookup(e.root, at.key)
		if at.header || s == nil {
			continue
		}
		alone, err := parseFile(e.file.path, slices.Concat([]byte("v = "), text[at.value:at.end]))
		if err != nil {
			return err
		}
		sealed, err := e.seal(at.key, s, alone.values["v"], secret)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(sealed, alone.values["v"]) {
			encoded, err := encodeValue(sealed)
			if err != nil {
				return err
			}
			text = slices.Concat(text[:at.value], []byte(encoded), text[at.end:])
		}
	}
	changed, err := parseFile(e.file.path, text)
	if err == nil {
		e.file = changed
	}
	return err
}

func (e *Editor) seal(k key, s *schema.Schema, value any, secret bool) (sealed any, err error) {
	sealed = mapStrings(k, s, value, secret, func(_ key, text string, secret bool) string {
		if secret && e.sealed && text != "" && storageOf(text) == Plain && err == nil {
			if text, err = e.vault.Open(text); err == nil {
				text, err = e.vault.Seal(text)
			}
		}
		return text
	})
	return sealed, err
}

func (e *Editor) put(k key, s *schema.Schema, value any, secret bool) error {
	if err := refuseMasks(k, s, value); err != nil {
		return err
	}
	value, err := e.seal(k, s, value, secret)
	if err != nil {
		return err
	}
	var patched *file
	list, rest, ok := cutEntry(e.root, k)
	if entries, isList := value.([]any); isList && !ok {
		patched, err = e.file.withList(e.spelling(e.inFile(k)), entries)
	} else if !ok {
		patched, err = e.file.patched(e.spelling(e.inFile(k)), value)
	} else if err = e.ownsList(list); err == nil {
		patched, err = e.file.patchedEntry(e.inFile(list), rest, value)
	}
	if err == nil {
		e.file = patched
	}
	return err
}

// inFile is where the agent's key goes.
func (e *Editor) inFile(k key) key {
	if isHomeKey(k) {
		return k
	}
	return e.at.table().child(k...)
}

// spelling is the key as this file writes it.
func (e *Editor) spelling(k key) key {
	table, rest := splitProfile(k)
	for _, names := range aliases {
		other := table.child(strings.Split(names[0], ".")...)
		if _, used := other.in(e.file.values); used && rest.String() == names[1] {
			return other
		}
	}
	return k
}

// MoveAside renames the config file, so that the next load starts a new one. It returns the new name.
func MoveAside(at Location) (string, error) {
	backup := at.File() + time.Now().Format(".20060102-150405.000") + ".bak"
	return backup, os.Rename(at.File(), backup)
}

func writeFile(path string, content []byte) error {
	return system.WritePrivate(path, content)
}

func withLock(dir string, f func() error) error {
	path, flags := system.FolderLock(dir)
	lock := flock.New(path, flock.SetFlag(flags))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}
