package registry

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/reef/reef/proto/manifest"
)

// Stamp changes when a plugin's manifest or program does, or a source gains or loses a folder.
func (c *Catalog) Stamp(sources []Source) string {
	var ids []identity
	for _, source := range sources {
		ids = append(ids, identityAt(source.Dir))
	}
	programs := map[string]identity{} // Bundled plugins share one.
	for _, p := range c.all {
		ids = append(ids, identityAt(filepath.Join(p.Dir, manifest.FileName)))
		if len(p.Exec) > 0 && programs[p.Program()] == (identity{}) {
			programs[p.Program()] = identityAt(p.Program())
		}
	}
	return fmt.Sprint(ids, programs)
}

// Rediscover is Discover, but a usable plugin that hasn't changed stays the same *Plugin, and so keeps its process.
func (c *Catalog) Rediscover(sources []Source, workspace string) *Catalog {
	fresh := Discover(sources, workspace)
	plugins := slices.Clone(fresh.all)
	for i, p := range plugins {
		if old := c.Named(p.Name); old != nil && p.Err == nil && old.sameAs(p) {
			plugins[i] = old
		}
	}
	fresh.index(plugins)
	return fresh
}

func (p *Plugin) sameAs(other *Plugin) bool {
	// The cache gives a manifest's empty lists back as nil, so they are compared as text.
	return p.Dir == other.Dir && p.program == other.program && p.Source == other.Source && reflect.DeepEqual(p.Record, other.Record) &&
		fmt.Sprint(p.Manifest) == fmt.Sprint(other.Manifest)
}
