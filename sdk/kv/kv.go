// Package kv is the key-value store behind sdk.Store, on both runtimes. It keeps a folder for each scope
// and a file for each key. A file holds the key, quoted, on one line, and then the value.
package kv

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

// The quotas, in bytes.
const (
	MaxKey   = 1 << 10
	MaxValue = 4 << 20
	MaxScope = 64 << 20
	MaxTotal = 512 << 20

	block = 4 << 10 // What the smallest file takes on a disk.
)

var errNotGranted = errors.New("the key-value store isn't granted: the plugin must ask for data in its permissions")

// DB is one plugin's store.
type DB struct {
	dataDir string
	// usable fails if the folder holds a store of a later format.
	usable func() error

	mu   sync.Mutex
	used map[string]int64 // By scope's folder, and under "" in all. The first write measures it.
}

// Open returns the store in a plugin's private folder. If that is "", every use fails.
func Open(dataDir string) *DB {
	return &DB{dataDir: dataDir, usable: sync.OnceValue(func() error { return checkFormat(dataDir) })}
}

// checkFormat goes by the name of the store's folder, which is kv and the format's number.
func checkFormat(dataDir string) error {
	entries, _ := os.ReadDir(dataDir)
	for _, entry := range entries {
		if number, isStore := strings.CutPrefix(entry.Name(), "kv"); isStore && entry.IsDir() {
			format, _ := strconv.Atoi(number)
			if err := stored.Check(format, 1); err != nil {
				return fmt.Errorf("the key-value store can't be used: %w", err)
			}
		}
	}
	return nil
}

// Scope is a set of keys that no other scope can see.
type Scope struct {
	db   *DB
	name string
}

// Scope returns the scope of that name.
func (db *DB) Scope(name string) Scope { return Scope{db, name} }

// Get returns the value of key.
func (s Scope) Get(_ context.Context, key string) (value []byte, found bool, err error) {
	file, err := s.file(key)
	if err != nil {
		return nil, false, err
	}
	content, err := os.ReadFile(file)
	_, value, found = bytes.Cut(content, []byte("\n"))
	return value, found, explain(err)
}

// Set stores a value, and returns once it is on the disk.
func (s Scope) Set(_ context.Context, key string, value []byte) error {
	if len(value) > MaxValue {
		return fmt.Errorf("the value of %d bytes is over the store's limit of %d MiB", len(value), MaxValue>>20)
	}
	content := append([]byte(strconv.Quote(key)+"\n"), value...)
	return s.change(key, cost(int64(len(content))), func(file string) error {
		if err := makeDir(filepath.Dir(file)); err != nil {
			return err
		}
		return system.WriteFile(file, content, 0o600)
	})
}

// Delete removes key, if it is there.
func (s Scope) Delete(_ context.Context, key string) error { return s.change(key, 0, os.Remove) }

// Keys lists the keys that start with prefix, in order.
func (s Scope) Keys(_ context.Context, prefix string) ([]string, error) {
	dir, err := s.dir()
	if err != nil {
		return nil, err
	}
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	entries, err := os.ReadDir(dir)
	var keys []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue // A write that a crash cut short.
		}
		key, err := readKey(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, explain(err)
		}
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, explain(err)
}

// change lets apply give the key's file a new size, if the quotas allow it.
func (s Scope) change(key string, size int64, apply func(file string) error) error {
	file, err := s.file(key)
	if err != nil {
		return err
	}
	db, dir := s.db, filepath.Dir(file)
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.used == nil {
		db.used = measure(filepath.Dir(dir))
	}
	growth := size
	if old, err := os.Stat(file); err == nil {
		growth -= cost(old.Size())
	}
	if growth > 0 && (db.used[dir]+growth > MaxScope || db.used[""]+growth > MaxTotal) {
		return fmt.Errorf("the key-value store is full (%d MiB for one caller, %d MiB in all); delete some keys", MaxScope>>20, MaxTotal>>20)
	}
	if err := apply(file); err != nil {
		return explain(err)
	}
	db.used[dir] += growth
	db.used[""] += growth
	syncDir(dir)
	return nil
}

func (s Scope) dir() (string, error) {
	if s.db.dataDir == "" {
		return "", errNotGranted
	}
	return filepath.Join(s.db.dataDir, "kv1", digest(s.name)), s.db.usable()
}

func (s Scope) file(key string) (string, error) {
	if key == "" || len(key) > MaxKey {
		return "", fmt.Errorf("a key must have 1 to %d bytes, not %d", MaxKey, len(key))
	}
	dir, err := s.dir()
	return filepath.Join(dir, digest(key)), err
}

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:])
}

func cost(size int64) int64 { return max(size, block) }

func measure(root string) map[string]int64 {
	used := map[string]int64{}
	_ = filepath.Walk(root, func(file string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			used[filepath.Dir(file)] += cost(info.Size())
			used[""] += cost(info.Size())
		}
		return nil
	})
	return used
}

func readKey(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	line, err := bufio.NewReader(file).ReadString('\n')
	if err != nil {
		return "", err
	}
	return strconv.Unquote(strings.TrimSuffix(line, "\n"))
}

// makeDir creates a scope's folder and the store's, so that they outlast a power cut.
func makeDir(scope string) error {
	for _, dir := range []string{filepath.Dir(scope), scope} {
		if err := os.Mkdir(dir, 0o700); err == nil {
			syncDir(filepath.Dir(dir))
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func syncDir(name string) {
	if dir, err := os.Open(name); err == nil {
		_ = dir.Sync() // Some file systems can't.
		_ = dir.Close()
	}
}

// explain takes a missing file for an absent key, and keeps the store's place out of other errors.
func explain(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("the key-value store failed: %w", err)
}
