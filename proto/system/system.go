//go:build !wasm

// Package system holds what Unix and Windows do differently with files, locks, processes and local sockets.
// The host and the plugins both use it.
package system

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// ErrLocked means that another holds the lock.
var ErrLocked = errors.New("it is locked by another process")

// Identity differs after any change to a file. Unlike the modification time, its change time can't be set back.
type Identity struct {
	Inode, Links  uint64
	Size, Changed int64
}

// LockMode says how [Lock] takes a lock.
type LockMode int

// The modes. Only Try doesn't wait.
const (
	Shared LockMode = iota
	Exclusive
	// Try is Exclusive, but fails with [ErrLocked] where that would wait.
	Try
)

// WriteFile replaces a file in one step, which a crash or a full disk can't leave half done. A file that exists keeps its mode.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if old, err := os.Lstat(path); err == nil && old.Mode().IsRegular() {
		perm = old.Mode().Perm()
	}
	return Replace(path, perm, writes(data))
}

// WritePrivate is [WriteFile] for a file that only its owner may read, whatever its mode was.
func WritePrivate(path string, data []byte) error { return Replace(path, 0o600, writes(data)) }

func writes(data []byte) func(*os.File) error {
	return func(file *os.File) error {
		_, err := file.Write(data)
		return err
	}
}

// FileURL is the address of an absolute path, as SQLite and browsers take it.
func FileURL(path string) *url.URL {
	if filepath.VolumeName(path) != "" {
		path = "/" + filepath.ToSlash(path)
	}
	return &url.URL{Scheme: "file", Path: path}
}

// Within reports whether a clean path is a folder, or lies below it.
func Within(path, folder string) bool {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return path == folder || ok && strings.HasPrefix(rest, separator)
}
