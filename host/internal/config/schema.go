package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// Schema describes the whole file: the host's keys, and the table of each plugin.
func Schema(catalog *registry.Catalog) (*schema.Schema, error) {
	root := ownCopy(hostSchema())
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "Reef configuration"
	for _, p := range catalog.Usable() {
		if err := addPluginTable(root, p); err != nil {
			return nil, err
		}
	}
	addProfiles(root, catalog)
	return root, nil
}

// Prepare does work that [Load] would otherwise wait for.
func Prepare() { hostSchema() }

// hostSchema is shared, and must not be changed.
var hostSchema = sync.OnceValue(func() *schema.Schema {
	root, err := schema.For(reflect.TypeFor[Settings](), nil)
	if err != nil {
		panic(err) // Only a mistake in the tags of Settings leads here.
	}
	var makeOptional func(*schema.Schema)
	makeOptional = func(s *schema.Schema) {
		s.Required = nil
		for _, property := range s.Properties {
			makeOptional(property)
		}
		if element := elementOf(s); element != nil {
			makeOptional(element)
		}
	}
	makeOptional(root)
	return root
})

// ownCopy returns a table to which properties may be added.
func ownCopy(table *schema.Schema) *schema.Schema {
	own := schema.Schema{Type: "object", Properties: map[string]*schema.Schema{}}
	if table != nil {
		own = *table
		own.Properties = make(map[string]*schema.Schema, len(table.Properties))
		maps.Copy(own.Properties, table.Properties)
	}
	return &own
}

func pluginSchema(p *registry.Plugin) (*schema.Schema, error) {
	s := &schema.Schema{Type: "object", Description: p.Description}
	if p.Config.Schema != "" {
		if err := json.Unmarshal([]byte(p.Config.Schema), s); err != nil {
			return nil, fmt.Errorf("plugin %s has a broken config schema (%w); repair or remove %s", p.Name, err, p.Dir)
		}
	}
	if added := hostKeys(p); added != nil {
		s = ownCopy(s)
		maps.Copy(s.Properties, added)
	}
	if s.AdditionalProperties == nil {
		s.AdditionalProperties = &schema.Schema{Not: &schema.Schema{}}
	}
	return s, nil
}

func tableOf(p *registry.Plugin) key { return strings.Split(p.ConfigTable(), ".") }

func addPluginTable(root *schema.Schema, p *registry.Plugin) error {
	table, err := pluginSchema(p)
	if err != nil {
		return err
	}
	ownParent(root, tableOf(p)).Properties[tableOf(p).last()] = table
	return nil
}

// ownParent makes the table that holds a key one whose properties may be changed.
func ownParent(root *schema.Schema, k key) *schema.Schema {
	for _, part := range k.parent() {
		root.Properties[part] = ownCopy(root.Properties[part])
		root = root.Properties[part]
	}
	return root
}

// elementOf is the schema of the values in a table whose names the user chooses, or nil for any other schema.
func elementOf(s *schema.Schema) *schema.Schema {
	if s.AdditionalProperties == nil || s.AdditionalProperties.Not != nil {
		return nil
	}
	return s.AdditionalProperties
}

// propertyOf is the schema of a table's entry, or nil if the table has no such key.
func propertyOf(table *schema.Schema, name string) *schema.Schema {
	if property := table.Properties[name]; property != nil {
		return property
	}
	return elementOf(table)
}

// lookup finds a key's schema, and whether it or a table above it is secret.
func lookup(root *schema.Schema, k key) (s *schema.Schema, secret bool) {
	s = root
	for _, part := range k {
		if s = propertyOf(cmp.Or(s.Items, s), part); s == nil {
			return nil, false
		}
		secret = secret || s.WriteOnly
	}
	return s, secret
}

// eachSetting visits every key that holds a value, as opposed to a table of fixed keys.
func eachSetting(table *schema.Schema, at key, visit func(key, *schema.Schema)) {
	for _, name := range slices.Sorted(maps.Keys(table.Properties)) {
		if s := table.Properties[name]; s.Properties != nil {
			eachSetting(s, at.child(name), visit)
		} else {
			visit(at.child(name), s)
		}
	}
}

func defaultOf(s *schema.Schema) (value any, ok bool) {
	ok = s.Default != nil && json.Unmarshal(s.Default, &value) == nil
	return value, ok
}

// schemaOfFile is [Schema] without the tables that a file doesn't use, which would take time to read.
func schemaOfFile(f *file, catalog *registry.Catalog) (*schema.Schema, error) {
	root := ownCopy(hostSchema())
	trees := append(slices.Collect(maps.Values(profilesIn(f.values))), f.values)
	for _, p := range catalog.Usable() {
		table := tableOf(p)
		written, switchOnly := usesOf(table, trees)
		switch {
		case !written:
		case switchOnly && slices.Contains(p.Config.Needs, "enabled"): // As in a new file, whose every start would pay.
			ownParent(root, table).Properties[table.last()] = &schema.Schema{Type: "object", Properties: map[string]*schema.Schema{"enabled": {Type: "boolean"}}}
		default:
			if err := addPluginTable(root, p); err != nil {
				return nil, err
			}
		}
	}
	if f.values[profilesTable] != nil {
		addProfiles(root, catalog)
	}
	return root, nil
}

// usesOf says whether any of the trees has a table, and whether all that do set only its key "enabled".
func usesOf(table key, trees []map[string]any) (written, switchOnly bool) {
	switchOnly = true
	for _, tree := range trees {
		if value, ok := table.in(tree); ok {
			keys, _ := value.(map[string]any)
			written, switchOnly = true, switchOnly && len(keys) == 1 && keys["enabled"] != nil
		}
	}
	return written, switchOnly
}
