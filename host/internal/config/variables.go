package config

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

// Variables names those of the environment that the config in force has values from, perhaps more than once.
func (c *Config) Variables(catalog *registry.Catalog) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Values(c.overrides)), func(source string) bool { return os.Getenv(source) == "" })
	mapStrings(nil, c.schema, c.file.values, false, func(_ key, text string, _ bool) string {
		for _, match := range reference().FindAllString(text, -1) {
			if name, read := strings.CutPrefix(match, "${"); read {
				names = append(names, strings.TrimSuffix(name, "}"))
			}
		}
		return text
	})
	for _, p := range catalog.Usable() {
		_, inUse := tableOf(p).in(c.values)
		for setting := range p.Config.Env {
			if name, _ := c.variableFor(p, setting, c.SourceOf(p.ConfigTable()+"."+setting) != ""); name != "" && inUse {
				names = append(names, name)
			}
		}
	}
	return names
}

// variableFor is the one that gives a plugin's setting, if any. A profile's bot is its own, and takes nothing from them.
func (c *Config) variableFor(p *registry.Plugin, setting string, inFile bool) (name, value string) {
	if p.Kind == manifest.Channel && c.AgentID != "" {
		return "", ""
	}
	if name, value = FirstVariable(p.Config.Env[setting]); inFile && !outranksFile(name) {
		return "", ""
	}
	return name, value
}

// Overridable reports whether any variable is set that could override a key.
func Overridable() bool { return len(environment(nil)) > 0 }
