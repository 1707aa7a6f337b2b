package system

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // Windows has no files of time zones.
	"unsafe"

	"golang.org/x/sys/windows"
)

// Terminal is the file from which to read what the user types, wherever stdin leads.
const Terminal = "CONIN$"

// Replace has write fill a new file beside path, and then puts that in its place. The file gets the access list of its folder.
func Replace(path string, _ fs.FileMode, write func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	// A file can't be replaced while a reader or a virus scanner has it open.
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		err := os.Rename(file.Name(), path)
		if held := errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_SHARING_VIOLATION); !held || time.Now().After(deadline) {
			return err
		}
	}
}

// OpenNoFollow fails with [syscall.ELOOP] if the last name of the path is a link or a junction.
func OpenNoFollow(path string, flags int, perm fs.FileMode) (*os.File, error) {
	if _, err := os.Readlink(path); err == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
	}
	return os.OpenFile(path, flags|windows.O_FILE_FLAG_OPEN_REPARSE_POINT, perm) // In case it has become one since.
}

// SyncFolder has nothing to call: Windows flushes no folder that is open for reading, and NTFS logs changes of names itself.
func SyncFolder(*os.File) error { return nil }

// IdentityOf identifies the file at a path, which info describes. For one that can't be opened, it has only what info says.
func IdentityOf(path string, info fs.FileInfo) Identity {
	id := Identity{Links: 1, Size: info.Size(), Changed: info.ModTime().UnixNano()}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return id
	}
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	file, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return id
	}
	defer windows.CloseHandle(file)
	var index windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(file, &index) == nil {
		id.Inode, id.Links = uint64(index.FileIndexHigh)<<32|uint64(index.FileIndexLow), uint64(index.NumberOfLinks)
	}
	var basic struct { // FILE_BASIC_INFO
		_, _, _ windows.Filetime
		changed windows.Filetime
		_       uint64
	}
	if windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))) == nil {
		id.Changed = max(id.Changed, basic.changed.Nanoseconds()) // FAT keeps none.
	}
	return id
}

// Owner gives the user and the group that own a file, on a system that numbers them.
func Owner(fs.FileInfo) (uid, gid int, ok bool) { return 0, 0, false }

// Program is the file of a program that is named without the system's extension.
func Program(path string) string {
	if filepath.Ext(path) == "" {
		return path + ".exe"
	}
	return path
}

// IsExecutable reports whether a file is a program.
func IsExecutable(info fs.FileInfo) bool { return strings.EqualFold(filepath.Ext(info.Name()), ".exe") }

// FolderLock gives what to open, and with which flags, in order to lock a folder. Windows locks only files.
func FolderLock(dir string) (path string, flags int) {
	return filepath.Join(dir, ".reef.lock"), os.O_RDWR | os.O_CREATE
}

// Lock locks a file until it is closed. Since a lock here also bars reading, it takes a byte that no file has.
func Lock(file *os.File, mode LockMode) error { return lockByte(file, math.MaxInt64-1, mode) }

// LockByte locks one byte of a file against other processes, or fails with [ErrLocked].
func LockByte(file *os.File, at int64) error { return lockByte(file, at, Try) }

// UnlockByte undoes [LockByte].
func UnlockByte(file *os.File, at int64) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, offset(at))
}

func lockByte(file *os.File, at int64, mode LockMode) error {
	const exclusive = windows.LOCKFILE_EXCLUSIVE_LOCK
	how := [...]uint32{Shared: 0, Exclusive: exclusive, Try: exclusive | windows.LOCKFILE_FAIL_IMMEDIATELY}[mode]
	err := windows.LockFileEx(windows.Handle(file.Fd()), how, 0, 1, 0, offset(at))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}

func offset(at int64) *windows.Overlapped {
	return &windows.Overlapped{Offset: uint32(at), OffsetHigh: uint32(at >> 32)}
}
