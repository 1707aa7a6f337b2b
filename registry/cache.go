package registry

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
)

// cache spares each start the parsing of the lock file and of every third party's manifest. Deleting it loses nothing.
type cache struct {
	path string
	// old is what the file held. It isn't read unless there is a lock file or a third party's plugin.
	old   func() *cacheFile
	next  cacheFile
	stale bool
}

type cacheFile struct {
	// Host is the program that wrote it, whose rules the entries have passed.
	Host, Lock identity
	Records    map[string]*Record
	Entries    map[string]*cacheEntry
}

type cacheEntry struct {
	ID       identity
	Manifest manifest.Manifest
	Asks     []string
}

func newCache(home string) *cache {
	c := &cache{next: cacheFile{Entries: map[string]*cacheEntry{}}}
	if home != "" {
		c.path = filepath.Join(home, "cache", "catalog")
	}
	c.old = sync.OnceValue(func() *cacheFile {
		self, _ := os.Executable()
		if runtime.GOOS == "linux" { // After an upgrade, the path names a newer program than this one.
			self = "/proc/self/exe"
		}
		c.next.Host = identityAt(self)
		var old cacheFile
		data, err := os.ReadFile(c.path)
		if errors.Join(err, gob.NewDecoder(bytes.NewReader(data)).Decode(&old)) != nil || old.Host != c.next.Host {
			return &cacheFile{}
		}
		return &old
	})
	return c
}

func (c *cache) records(store Store) (_ map[string]*Record, err error) {
	switch c.next.Lock = identityAt(store.LockPath()); {
	case store.Home == "" || c.next.Lock == identity{}:
	case c.next.Lock == c.old().Lock:
		c.next.Records = c.old().Records
	default:
		c.next.Records, err = store.readLock()
		if c.stale = true; err != nil {
			c.next.Lock = identity{}
		}
	}
	return c.next.Records, err
}

// load is for a third party's plugin. An installed one's folder is named for its content, so it needs no look at the disk.
func (c *cache) load(dir string, installed bool) *Plugin {
	var id identity
	if !installed {
		id = identityAt(filepath.Join(dir, manifest.FileName))
	}
	entry := c.old().Entries[dir]
	if entry == nil || entry.ID != id {
		p := load(dir, false)
		if p.Err != nil {
			return p
		}
		entry, c.stale = &cacheEntry{ID: id, Manifest: p.Manifest, Asks: p.Asks()}, true
	}
	c.next.Entries[dir] = entry
	return &Plugin{Manifest: entry.Manifest, Dir: dir, asks: entry.Asks, cached: true}
}

// save does what it can: without the cache, the next start is only slower.
func (c *cache) save() {
	var data bytes.Buffer
	if c.stale && c.path != "" && gob.NewEncoder(&data).Encode(c.next) == nil && os.MkdirAll(filepath.Dir(c.path), 0o700) == nil {
		_ = system.WriteFile(c.path, data.Bytes(), 0o600)
	}
}
