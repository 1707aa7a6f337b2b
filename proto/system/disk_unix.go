//go:build unix

package system

import "syscall"

// FreeSpace is how many bytes may still be written to the disk of a folder.
func FreeSpace(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	return uint64(disk.Bavail) * uint64(disk.Bsize), err //nolint:unconvert // The types differ among systems.
}
