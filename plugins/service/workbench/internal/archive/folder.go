package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Folder is an open folder. It stays the same one, whatever becomes of its path.
type Folder struct {
	dir *os.File
	// root is the workspace's path.
	root string
}

// openRoot goes down to a workspace one name at a time.
func openRoot(root string) (*Folder, error) {
	dir, err := os.Open("/")
	if err != nil {
		return nil, err
	}
	f := &Folder{dir, root}
	for name := range strings.FieldsFuncSeq(root, func(r rune) bool { return r == '/' }) {
		dir, err := f.openAt(name, searchOnly|unix.O_DIRECTORY)
		_ = f.Close()
		if err != nil {
			return nil, err
		}
		f.dir = dir
	}
	return f, nil
}

// Below opens a folder under this one, by at least one name. All on the way are made private.
func (f *Folder) Below(create bool, names ...string) (*Folder, error) {
	if len(names) == 0 {
		return nil, errors.New("no folder was named")
	}
	name, rest := names[0], names[1:]
	if create {
		if err := f.at(name, func(fd int) error { return unix.Mkdirat(fd, name, 0o700) }); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	dir, err := f.openPrivate(name, os.O_RDONLY|unix.O_DIRECTORY, fs.ModeDir|0o700)
	if err != nil {
		return nil, err
	}
	next := &Folder{dir, f.root}
	if len(rest) == 0 {
		return next, nil
	}
	defer next.Close()
	return next.Below(create, rest...)
}

// Open is as [os.OpenFile], for a regular file with a single link and the mode 0600.
func (f *Folder) Open(name string, flag int) (*os.File, error) {
	// Nothing is cut before it is known to be ours, and a pipe mustn't keep the call waiting.
	file, err := f.openPrivate(name, flag&^os.O_TRUNC|unix.O_NONBLOCK, 0o600)
	if err != nil || flag&os.O_TRUNC == 0 {
		return file, err
	}
	if err := file.Truncate(0); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f *Folder) openPrivate(name string, flag int, mode fs.FileMode) (*os.File, error) {
	file, err := f.openAt(name, flag)
	if err != nil {
		return nil, err
	}
	if err := harden(file, mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func harden(file *os.File, mode fs.FileMode) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	switch links := info.Sys().(*syscall.Stat_t).Nlink; {
	case info.Mode().Type() != mode.Type():
		return fmt.Errorf("%w: %s is no regular file", ErrUnsafe, file.Name())
	case !info.IsDir() && links > 1:
		return fmt.Errorf("%w: %s has a hard link", ErrUnsafe, file.Name())
	case info.Mode().Perm() == mode.Perm():
		return nil
	}
	if err := file.Chmod(mode.Perm()); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func (f *Folder) openAt(name string, flag int) (file *os.File, err error) {
	err = f.at(name, func(dir int) error {
		fd, err := unix.Openat(dir, name, flag|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
		if err == nil {
			file = os.NewFile(uintptr(fd), f.Path(name))
		}
		return err
	})
	for _, wrongKind := range []error{unix.ELOOP, unix.ENOTDIR, unix.EISDIR, unix.ENXIO} {
		if errors.Is(err, wrongKind) {
			return nil, fmt.Errorf("%w: %s is a link, or not the kind of file that belongs there", ErrUnsafe, f.Path(name))
		}
	}
	return file, err
}

// at makes a system call for one of the folder's own names.
func (f *Folder) at(name string, call func(fd int) error) error {
	if name == "" || name == ".." || strings.Contains(name, "/") {
		return fmt.Errorf("%w: %q is no name in %s", ErrUnsafe, name, f.dir.Name())
	}
	raw, err := f.dir.SyscallConn()
	if err != nil {
		return err
	}
	var failure error = unix.EINTR
	if err := raw.Control(func(fd uintptr) {
		for errors.Is(failure, unix.EINTR) {
			failure = call(int(fd))
		}
	}); err != nil || failure == nil {
		return err
	}
	return fmt.Errorf("%s: %w", f.Path(name), failure)
}

// Rename replaces whatever has the new name.
func (f *Folder) Rename(from, to string) error {
	return f.at(from, func(fd int) error {
		return f.at(to, func(int) error { return unix.Renameat(fd, from, fd, to) })
	})
}

// Remove deletes a file, or a link itself.
func (f *Folder) Remove(name string) error {
	return f.at(name, func(fd int) error { return unix.Unlinkat(fd, name, 0) })
}

// Entries gives the name and the type of all that is in the folder.
func (f *Folder) Entries() ([]fs.DirEntry, error) {
	dir, err := f.openAt(".", os.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(0)
}

// List describes the files that [Folder.Open] would open.
func (f *Folder) List() (files []os.FileInfo, err error) {
	entries, err := f.Entries()
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		if info, err := f.Stat(entry.Name()); err == nil {
			files = append(files, info)
		}
	}
	return files, err
}

// Stat describes a file that [Folder.Open] would open.
func (f *Folder) Stat(name string) (fs.FileInfo, error) {
	file, err := f.Open(name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

// Path is a file's on this machine.
func (f *Folder) Path(name string) string { return filepath.Join(f.dir.Name(), name) }

// Relative leads to a file from the workspace's root.
func (f *Folder) Relative(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(f.Path(name), f.root), "/")
}

// Close leaves open the files that were opened through it.
func (f *Folder) Close() error { return f.dir.Close() }
