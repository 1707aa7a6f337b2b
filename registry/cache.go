package registry

import (
	"bytes"
	"encoding/gob"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
)

// cache spares each start the parsing of the lock file and of every manifest. Deleting it loses nothing.
type cache struct {
	path string
	// old is what the file held, and next what it should hold.
	old, next cacheFile
	stale     bool
	// programs holds those that have been looked at. Bundled plugins share a few.
	programs map[string]fs.FileInfo
}

type cacheFile struct {
	// Host is the program that wrote it, whose rules the entries have passed.
	Host, Lock identity
	Records    map[string]*Record
	Entries    map[string]*cacheEntry
}

type cacheEntry struct {
	ID       identity
	Bundled  bool
	Manifest manifest.Manifest
	Asks     []string
}

func openCache(home string) *cache {
	self, _ := os.Executable()
	if runtime.GOOS == "linux" { // After an upgrade, the path names a newer program than this one.
		self = "/proc/self/exe"
	}
	c := &cache{next: cacheFile{Host: identityAt(self), Entries: map[string]*cacheEntry{}}, programs: map[string]fs.FileInfo{}}
	if home != "" {
		c.path = filepath.Join(home, "cache", "catalog")
	}
	data, err := os.ReadFile(c.path)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&c.old) != nil || c.old.Host != c.next.Host {
		c.old = cacheFile{}
	}
	return c
}

func (c *cache) records(store Store) (_ map[string]*Record, err error) {
	switch c.next.Lock = identityAt(store.LockPath()); {
	case store.Home == "" || c.next.Lock == identity{}:
	case c.next.Lock == c.old.Lock:
		c.next.Records = c.old.Records
	default:
		c.next.Records, err = store.readLock()
		if c.stale = true; err != nil {
			c.next.Lock = identity{}
		}
	}
	return c.next.Records, err
}

// load gives the plugin in a folder. id is its manifest's, or zero if the folder is named for its content.
func (c *cache) load(dir string, id identity, bundled bool) *Plugin {
	entry := c.old.Entries[dir]
	if entry == nil || entry.ID != id || entry.Bundled != bundled {
		p := load(dir, bundled)
		if p.Err == nil {
			c.next.Entries[dir], c.stale = &cacheEntry{ID: id, Bundled: bundled, Manifest: p.Manifest}, true
			if !bundled { // Each start compares these with its grant.
				c.next.Entries[dir].Asks = p.Asks()
			}
		}
		return p
	}
	c.next.Entries[dir] = entry
	return &Plugin{Manifest: entry.Manifest, Dir: dir, Bundled: bundled, asks: entry.Asks}
}

func (c *cache) statOnce(program string) (info fs.FileInfo, err error) {
	if info = c.programs[program]; info == nil {
		info, err = os.Stat(program)
		c.programs[program] = info
	}
	return info, err
}

// Remember saves the next start the work that this one had. It does what it can, and creates no home.
func (c *Catalog) Remember() {
	var data bytes.Buffer
	if c.cache.stale && c.cache.path != "" && gob.NewEncoder(&data).Encode(c.cache.next) == nil {
		_ = os.Mkdir(filepath.Dir(c.cache.path), 0o700)
		_ = system.WriteFile(c.cache.path, data.Bytes(), 0o600)
	}
}
