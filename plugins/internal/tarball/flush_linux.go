package tarball

import (
	"os"

	"golang.org/x/sys/unix"
)

// Flush syncs a folder's whole disk, which is far quicker than syncing each of many files.
func Flush(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}
