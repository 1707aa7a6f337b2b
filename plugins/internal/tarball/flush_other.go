//go:build !linux

package tarball

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Flush syncs the files below a folder. One that is read-only is left to the system.
func Flush(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // What can't be listed wasn't written just now.
		}
		if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			defer file.Close()
			return file.Sync()
		}
		return nil
	})
}
