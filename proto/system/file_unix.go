//go:build unix

package system

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Terminal is the file from which to read what the user types, wherever stdin leads.
const Terminal = "/dev/tty"

// Replace has write fill a new file beside path, and then puts that in its place.
func Replace(path string, perm fs.FileMode, write func(*os.File) error) (err error) {
	defer func() {
		if errno, _ := errors.AsType[syscall.Errno](err); errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EFBIG {
			err = fmt.Errorf("%s wasn't written (%w); free some space on its disk", path, errno)
		}
	}()
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(perm), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := write(file.File); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// OpenNoFollow doesn't wait for a pipe, and fails with [syscall.ELOOP] if the last name of the path is a link.
func OpenNoFollow(path string, flags int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flags|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, perm)
}

// SyncFolder makes the names in an open folder last.
func SyncFolder(folder *os.File) error { return folder.Sync() }

// IdentityOf identifies the file at a path, which info describes.
func IdentityOf(_ string, info fs.FileInfo) Identity {
	stat := info.Sys().(*syscall.Stat_t)
	return Identity{Inode: stat.Ino, Links: uint64(stat.Nlink), Size: stat.Size, Changed: changeTime(stat)} //nolint:unconvert // The type of Nlink depends on the system.
}

// Owner gives the user and the group that own a file, on a system that numbers them.
func Owner(info fs.FileInfo) (uid, gid int, ok bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return 0, 0, false
	}
	return int(stat.Uid), int(stat.Gid), true
}

// Program is the file of a program that is named without the system's extension.
func Program(path string) string { return path }

// IsExecutable reports whether a file is a program.
func IsExecutable(info fs.FileInfo) bool { return info.Mode()&0o111 != 0 }

// FolderLock gives what to open, and with which flags, in order to lock a folder. Here that leaves no file in it.
func FolderLock(dir string) (path string, flags int) { return dir, os.O_RDONLY }

// Lock locks a file until it is closed.
func Lock(file *os.File, mode LockMode) error {
	how := [...]int{Shared: syscall.LOCK_SH, Exclusive: syscall.LOCK_EX, Try: syscall.LOCK_EX | syscall.LOCK_NB}[mode]
	return refusal(syscall.Flock(int(file.Fd()), how))
}

// LockByte locks one byte of a file against other processes, or fails with [ErrLocked].
func LockByte(file *os.File, at int64) error { return setByte(file, at, syscall.F_WRLCK) }

// UnlockByte undoes [LockByte].
func UnlockByte(file *os.File, at int64) error { return setByte(file, at, syscall.F_UNLCK) }

func setByte(file *os.File, at int64, kind int16) error {
	return refusal(syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: kind, Start: at, Len: 1}))
}

func refusal(err error) error {
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return ErrLocked
	}
	return err
}
