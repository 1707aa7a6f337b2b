package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// Get returns the value in force for a key, or for "" the whole config, with secrets masked.
func (c *Config) Get(catalog *registry.Catalog, name string) (any, error) {
	root, err := schemaFor(c.Location, catalog)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := viaJSON(c.Settings, &tree); err != nil {
		return nil, err
	}
	key{profilesTable}.put(tree, c.home.values[profilesTable])
	if c.AgentID != "" {
		own := c.Profile
		own.Workspace = c.Workspace
		if err := viaJSON(own, &tree); err != nil {
			return nil, err
		}
	}
	for _, p := range catalog.Usable() {
		table, err := c.pluginTable(p)
		if err != nil {
			return nil, err
		}
		if len(table) > 0 {
			tableOf(p).put(tree, table)
		}
	}
	masked := mapStrings(nil, root, tree, false, func(_ key, text string, secret bool) string {
		if secret && text != "" {
			return redact.Mask
		}
		return text
	})
	return pick(root, name, masked)
}

// pick finds a key in a whole config. For "" that is all of it.
func pick(root *schema.Schema, name string, tree any) (any, error) {
	if name == "" {
		return tree, nil
	}
	k, _, _, err := findKey(root, name)
	if err != nil {
		return nil, err
	}
	value, ok := k.in(tree.(map[string]any))
	if !ok {
		return nil, fmt.Errorf("%s is not set", k)
	}
	return value, nil
}

// findKey reads a key that a person typed, and finds its schema.
func findKey(root *schema.Schema, name string) (k key, s *schema.Schema, secret bool, err error) {
	if k, err = parseKey(name); err != nil {
		return nil, nil, false, err
	}
	for _, names := range aliases {
		if table, rest := splitProfile(k); rest.String() == names[0] {
			k = table.child(strings.Split(names[1], ".")...)
		}
	}
	if s, secret = lookupKey(root, k); s == nil {
		_, message := judgeUnknown(root, k, nil)
		return nil, nil, false, errors.New(message)
	}
	return k, s, secret, nil
}

// mapStrings copies a value, passing each string that the schema knows through change. An unset list or table comes out empty.
func mapStrings(k key, s *schema.Schema, value any, secret bool, change func(k key, text string, secret bool) string) any {
	if s == nil {
		return value
	}
	secret = secret || s.WriteOnly
	switch v := value.(type) {
	case nil:
		return map[string]any{"array": []any{}, "object": map[string]any{}}[s.Type]
	case string:
		return change(k, v, secret)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = mapStrings(k, s.Items, item, secret, change)
		}
		return list
	case map[string]any:
		table := make(map[string]any, len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			table[name] = mapStrings(k.child(name), propertyOf(s, name), v[name], secret, change)
		}
		return table
	}
	return value
}

// Storage is how the file holds a secret.
type Storage string

// The ways to hold a secret.
const (
	Encrypted Storage = "encrypted"
	Plain     Storage = "plain text"
	Reference Storage = "from the environment"
)

// StoredSecret is a secret in the file.
type StoredSecret struct {
	Key     string
	Storage Storage
}

// StoredSecrets lists the secrets in the file, or those that a profile has of them, without their values.
func (c *Config) StoredSecrets() []StoredSecret {
	var stored []StoredSecret
	mapStrings(nil, c.schema, c.file.writtenFor(c.Location, c.schema, c.catalog), false, func(k key, text string, secret bool) string {
		if secret && text != "" {
			stored = append(stored, StoredSecret{Key: k.String(), Storage: storageOf(text)})
		}
		return text
	})
	return stored
}

// SecretIn names the secret setting whose value a text holds, or is "".
func (c *Config) SecretIn(text string, secrets *redact.Secrets) (name string) {
	mapStrings(nil, c.home.schema, c.home.values, false, func(k key, value string, secret bool) string {
		if secret && strings.Contains(text, value) && secrets.String(value) != value {
			name = k.String()
		}
		return value
	})
	return name
}

func storageOf(text string) Storage {
	switch {
	case strings.HasPrefix(text, sealedPrefix):
		return Encrypted
	case reference().MatchString(text):
		return Reference
	}
	return Plain
}
