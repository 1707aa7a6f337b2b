package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// overlay puts a profile's own values over those that it inherits. It changes neither.
func overlay(root *schema.Schema, catalog *registry.Catalog, top, own map[string]any) map[string]any {
	address, _ := top["api_url"].(string)
	withheld := append([]string{profilesTable, "heartbeat", "identity", "hardware", "peripherals"}, boundElsewhere(own, providerIn(top), address)...)
	withheld = append(withheld, rivalBackendKeys(own)...)
	for _, p := range catalog.Usable() {
		if p.Kind == manifest.Channel {
			withheld = append(withheld, p.ConfigTable())
		}
	}
	for _, name := range withheld {
		top = without(top, strings.Split(name, "."))
	}
	return merge(root, top, own)
}

// boundElsewhere names the keys that were set for a provider at an address, and that a profile with another must not get.
func boundElsewhere(own map[string]any, provider, address string) []string {
	credentials := []string{"api_key", "extra_headers", "reliability.api_keys"}
	switch {
	case own["default_provider"] != nil && own["default_provider"] != provider:
		return append(credentials, "default_model", "api_url", "api_path")
	case own["api_url"] != nil && own["api_url"] != address:
		return credentials
	}
	return nil
}

// inheritedVariables are the environment's overrides as a profile gets them: like the top level's own keys.
func (c *Config) inheritedVariables(own map[string]any) []Override {
	withheld := append(boundElsewhere(own, c.DefaultProvider, c.APIURL), rivalBackendKeys(own)...)
	if own["api_key"] != nil && c.WrittenProvider() != "" { // It is for the file's provider.
		withheld = append(withheld, "default_provider", "api_url")
	}
	return slices.DeleteFunc(environment(c.values), func(o Override) bool {
		_, set := key(strings.Split(o.Key, ".")).in(own)
		return set || slices.Contains(withheld, o.Key)
	})
}

func without(tree map[string]any, k key) map[string]any {
	if _, found := k.in(tree); !found {
		return tree
	}
	tree = maps.Clone(tree)
	if len(k) == 1 {
		delete(tree, k[0])
	} else {
		tree[k[0]] = without(tree[k[0]].(map[string]any), k[1:])
	}
	return tree
}

// merge goes into tables of fixed keys. A list, or an entry that the user has named, is replaced whole.
func merge(s *schema.Schema, top, own map[string]any) map[string]any {
	merged := make(map[string]any, len(top)+len(own))
	maps.Copy(merged, top)
	for name, value := range own {
		inherited, _ := top[name].(map[string]any)
		if table, ok := value.(map[string]any); ok && s.Properties[name] != nil {
			value = merge(s.Properties[name], withoutStraySecrets(s.Properties[name], inherited, table), table)
		}
		merged[name] = value
	}
	return merged
}

// withoutStraySecrets keeps a table's secrets from a provider or an address that the profile has put in place of theirs.
func withoutStraySecrets(s *schema.Schema, top, own map[string]any) map[string]any {
	for name, value := range own {
		if text, ok := value.(string); ok && top[name] != text && (strings.HasSuffix(name, "provider") || strings.HasSuffix(name, "url")) {
			top = maps.Clone(top)
			maps.DeleteFunc(top, func(name string, _ any) bool { return s.Properties[name] != nil && s.Properties[name].WriteOnly })
			break
		}
	}
	return top
}

// writtenFor is what the file says for an agent, before it is checked.
func (f *file) writtenFor(at Location, root *schema.Schema, catalog *registry.Catalog) map[string]any {
	if at.AgentID == "" {
		return f.values
	}
	values := withoutAliases(nil, f.values, func(key, Severity, string) {})
	return overlay(root, catalog, values, profilesIn(values)[at.AgentID])
}
