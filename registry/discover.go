// Package registry finds plugins on disk, and answers questions about them from their manifests.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/proto/manifest"
)

// PathVariable lists further registry directories, as PATH does.
const PathVariable = "REEF_PLUGIN_PATH"

// Source is a registry directory: a folder of plugin folders.
type Source struct {
	Dir string
	// Bundled marks the plugins that came with the host.
	Bundled bool
	// Home is set for the directory in Reef's home, beside which the installed plugins and their lock file lie.
	Home string
	// Unconfined says that the machine can't confine this source's processes.
	Unconfined bool
}

// Sources lists the registry directories, the most trusted first.
func Sources(home string, unconfined bool) []Source {
	var sources []Source
	if self, err := os.Executable(); err == nil {
		if self, err = filepath.EvalSymlinks(self); err == nil {
			sources = append(sources, Source{Dir: filepath.Join(filepath.Dir(self), "plugins"), Bundled: true})
		}
	}
	sources = append(sources, Source{Dir: filepath.Join(home, "plugins"), Home: home, Unconfined: unconfined})
	for _, dir := range filepath.SplitList(os.Getenv(PathVariable)) {
		if dir != "" {
			sources = append(sources, Source{Dir: dir})
		}
	}
	return sources
}

// Discover finds the plugins of the sources. One that can't be used is kept with its reason.
// Nothing is read from the workspace, where the agent itself can write.
func Discover(sources []Source, workspace string) *Catalog {
	c := &Catalog{}
	for _, source := range sources {
		c.store.Home, c.unconfined = cmp.Or(c.store.Home, source.Home), c.unconfined || source.Unconfined
	}
	c.lock = identityAt(c.store.LockPath())
	cache := openCache(c.store.Home)
	c.cache = cache
	var (
		found []*Plugin
		err   error
	)
	if c.records, err = cache.records(c.store); err != nil {
		found = broken(c.store.LockPath(), err)
	}
	seen := map[string]bool{}
	for _, source := range sources {
		if source.Home != "" {
			found = append(found, c.installed(cache)...)
		}
		if dir := filepath.Clean(source.Dir); !seen[dir] {
			seen[dir] = true
			found = append(found, source.scan(cache, workspace)...)
		}
	}
	for _, p := range found {
		c.applyRecord(p)
	}
	c.index(found)
	return c
}

func broken(path string, err error) []*Plugin {
	return []*Plugin{{Manifest: manifest.Manifest{Name: filepath.Base(path)}, Dir: path, Source: FromFolder, Err: err}}
}

func (c *Catalog) installed(cache *cache) (plugins []*Plugin) {
	for _, name := range slices.Sorted(maps.Keys(c.records)) {
		if record := c.records[name]; record.Digest != "" {
			p := cache.load(c.store.dirOf(name, record), identity{}, false)
			p.Name, p.Source, p.Signer, p.program = name, record.Source, record.Signer, identity{}
			plugins = append(plugins, p)
		}
	}
	return plugins
}

func (s Source) scan(cache *cache, workspace string) []*Plugin {
	if !filepath.IsAbs(s.Dir) {
		return broken(s.Dir, fmt.Errorf("%s must list absolute paths, or the current folder could supply plugins", PathVariable))
	}
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return broken(s.Dir, err)
	}
	var plugins []*Plugin
	inWorkspace := sync.OnceValue(func() bool { return inside(s.Dir, workspace) })
	for _, entry := range entries {
		dir := filepath.Join(s.Dir, entry.Name())
		switch {
		case entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), "."):
		case s.Bundled:
			plugins = append(plugins, s.load(cache, dir, FromBundle))
		case inWorkspace() || dir == workspace || !entry.IsDir() && inside(dir, workspace):
			plugins = append(plugins, broken(dir, errors.New("it lies in the workspace, where the agent could change it"))...)
		default:
			p := s.load(cache, dir, FromFolder)
			p.Linked = !entry.IsDir()
			plugins = append(plugins, p)
		}
	}
	return plugins
}

// load looks at a plugin's files each time, since they may be changed in place.
func (s Source) load(cache *cache, dir, source string) *Plugin {
	p := cache.load(dir, identityAt(filepath.Join(dir, manifest.FileName)), s.Bundled)
	if p.Source = source; p.Err == nil && p.program == (identity{}) {
		p.Err = p.validateProgram(cache.statOnce)
	}
	return p
}

// applyRecord holds a plugin to what the owner has decided about it.
func (c *Catalog) applyRecord(p *Plugin) {
	if record := c.records[p.Name]; record.covers(p) {
		p.Record = record
	}
	switch {
	case p.Err != nil:
	case p.Record != nil && p.Record.Disabled:
		p.Err = fmt.Errorf("%w; run `host plugins enable %s`", ErrDisabled, p.Name)
	case !p.Bundled && len(p.Record.lacks(c.AsksOf(p))) > 0:
		p.Err = fmt.Errorf("%w; run `host plugins approve %s`", ErrUnapproved, p.Name)
	}
}

func inside(path, dir string) bool {
	path, pathErr := filepath.EvalSymlinks(path)
	dir, dirErr := filepath.EvalSymlinks(dir)
	relative, err := filepath.Rel(dir, path)
	return errors.Join(pathErr, dirErr, err) == nil && filepath.IsLocal(relative)
}
