package config

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// PluginSettings is a plugin's table as JSON, with its defaults filled in.
func (c *Config) PluginSettings(p *registry.Plugin) (string, error) {
	if p.Driver != nil {
		encoded, err := json.Marshal(p.Board)
		return string(encoded), err
	}
	if p.Config.Schema == "" {
		return "{}", nil
	}
	for _, problem := range c.Problems {
		if problem.Severity == Dormant && strings.HasPrefix(problem.Key, workbenchTable+".") && tableOf(p)[0] == workbenchTable {
			problem.Severity = Fatal
			return "", Invalid{problem}
		}
	}
	table, err := c.pluginTable(p)
	if err != nil {
		return "", err
	}
	s, _ := pluginSchema(p) // pluginTable has read it.
	for _, name := range s.Required {
		if table[name] == nil {
			return "", fmt.Errorf("it needs a setting; run `host config set %s VALUE`", tableOf(p).child(name))
		}
	}
	for name := range hostKeys(p) {
		delete(table, name)
	}
	encoded, err := json.Marshal(table)
	return string(encoded), err
}

// SwitchedOn gives the services with a role whose settings have enabled = true, each with those settings.
func (c *Config) SwitchedOn(catalog *registry.Catalog, role manifest.Role) iter.Seq2[*registry.Plugin, string] {
	return func(yield func(*registry.Plugin, string) bool) {
		for _, p := range catalog.Usable() {
			if p.Role != role {
				continue
			}
			var settings struct{ Enabled bool }
			if encoded, err := c.PluginSettings(p); err == nil && json.Unmarshal([]byte(encoded), &settings) == nil && settings.Enabled && !yield(p, encoded) {
				return
			}
		}
	}
}

func (c *Config) pluginTable(p *registry.Plugin) (map[string]any, error) {
	s, err := pluginSchema(p)
	if err != nil {
		return nil, err
	}
	written, _ := tableOf(p).in(c.values)
	table := map[string]any{}
	if written != nil {
		if err := viaJSON(written, &table); err != nil {
			return nil, err
		}
	}
	eachSetting(s, nil, func(k key, s *schema.Schema) {
		_, inFile := k.in(table)
		if name, text := c.variableFor(p, k.String(), inFile); name != "" {
			k.put(table, parseText(s, text))
		} else if value, ok := defaultOf(s); ok && !inFile {
			k.put(table, value)
		}
	})
	return table, nil
}

// viaJSON makes a deep copy in another type.
func viaJSON(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.UseNumber() // A chat's id has more digits than a float64.
	return decoder.Decode(to)
}
