package container

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Purge deletes a folder that was a user's, and follows no link. Tools such as Go leave folders that can't be written.
func Purge(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer parent.Close()
	_ = fs.WalkDir(parent.FS(), filepath.Base(dir), func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = parent.Chmod(name, 0o700) // If not, RemoveAll says so.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
