package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

const (
	lockFormat = 1

	// FromBundle is the source of the plugins that came with the host.
	FromBundle = "bundled"
	// FromFolder is the source of a plugin that was put in a registry directory by hand.
	FromFolder = "folder"
)

// Record is what the owner has decided about a plugin. It holds for one name and one source.
type Record struct {
	Source string `json:"source"`
	// Dir is where an approved folder lies.
	Dir     string `json:"dir,omitempty"`
	Version string `json:"version,omitempty"`
	Signer  string `json:"signer,omitempty"`
	// Digest is of an installed plugin's files, and Stamp of their identities when Digest was taken.
	Digest   string   `json:"sha256,omitempty"`
	Stamp    string   `json:"stamp,omitempty"`
	Granted  []string `json:"granted,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	// Previous is the version that a rollback returns to.
	Previous *Record `json:"previous,omitempty"`
}

// covers reports whether the record was made for this plugin, and not for another of its name.
func (r *Record) covers(p *Plugin) bool {
	return r != nil && r.Source == p.Source && (r.Source != FromFolder || r.Dir == p.Dir)
}

// lacks lists the asks that the record doesn't grant.
func (r *Record) lacks(asks []string) (ungranted []string) {
	for _, ask := range asks {
		if r == nil || !slices.Contains(r.Granted, ask) {
			ungranted = append(ungranted, ask)
		}
	}
	return ungranted
}

type lockFile struct {
	Format  int                `json:"format"`
	Plugins map[string]*Record `json:"plugins"`
}

// Store is the plugins that are installed in a home. Each version has a folder of its
// own that never changes, so replacing plugins.lock is the one step that installs it.
type Store struct{ Home string }

// LockPath is the path of plugins.lock.
func (s Store) LockPath() string { return filepath.Join(s.Home, "plugins.lock") }

func (s Store) versionsDir() string { return filepath.Join(s.Home, "plugins", ".installed") }

func (s Store) dirOf(name string, r *Record) string {
	return filepath.Join(s.versionsDir(), name+"-"+r.Digest[:min(len(r.Digest), 16)])
}

func (s Store) readLock() (map[string]*Record, error) {
	data, err := os.ReadFile(s.LockPath())
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]*Record{}, nil
	}
	lock := lockFile{Plugins: map[string]*Record{}}
	if err == nil {
		err = stored.DecodeJSON(data, lockFormat, &lock)
	}
	for name, record := range lock.Plugins {
		if !validName(name) || record == nil {
			err = fmt.Errorf("its entry %q is wrong", name)
		}
	}
	switch {
	case errors.Is(err, stored.ErrNewer):
		return nil, fmt.Errorf("%s can't be used: %w", s.LockPath(), err)
	case err != nil || lock.Plugins == nil:
		return nil, fmt.Errorf("%s can't be read (%w); restore it, or delete it and install the plugins again", s.LockPath(), cmp.Or(err, errors.New("it lists no plugins")))
	}
	return lock.Plugins, nil
}

// change edits the lock file, and then deletes whatever it no longer refers to, such as what a killed install left.
func (s Store) change(edit func(map[string]*Record) error) error {
	if err := os.MkdirAll(s.versionsDir(), 0o700); err != nil {
		return err
	}
	mutex := flock.New(filepath.Join(s.Home, ".plugins.lock"))
	if err := mutex.Lock(); err != nil {
		return err
	}
	defer mutex.Close()
	records, err := s.readLock()
	if err != nil {
		return err
	}
	defer s.sweep()
	if err := edit(records); err != nil {
		return err
	}
	data, err := json.MarshalIndent(lockFile{Format: lockFormat, Plugins: records}, "", "  ")
	if err != nil {
		return err
	}
	return system.WriteFile(s.LockPath(), append(data, '\n'), 0o600)
}

// Restamp notes the identities of the installed files anew where their content is unchanged, as after a restore. Each launch would otherwise read them all.
func (s Store) Restamp() error {
	if records, err := s.readLock(); len(records) == 0 {
		return err
	}
	return s.change(func(records map[string]*Record) error {
		for name, record := range records {
			for ; record != nil && record.Digest != ""; record = record.Previous {
				stamp, _ := stampOf(s.dirOf(name, record))
				if digest, err := digestOf(s.dirOf(name, record), false); err == nil && digest == record.Digest {
					record.Stamp = stamp
				}
			}
		}
		return nil
	})
}

func (s Store) sweep() {
	records, err := s.readLock()
	if err != nil {
		return
	}
	used := map[string]bool{}
	for name, record := range records {
		for ; record != nil; record = record.Previous {
			used[s.dirOf(name, record)] = true
		}
	}
	entries, _ := os.ReadDir(s.versionsDir())
	for _, entry := range entries {
		if dir := filepath.Join(s.versionsDir(), entry.Name()); !used[dir] {
			_ = os.RemoveAll(dir)
		}
	}
}
