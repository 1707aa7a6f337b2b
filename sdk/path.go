//go:build !wasm

package sdk

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
)

var (
	errSwapped    = errors.New("it is a link, or was replaced by a link after the policy checked it, and links aren't followed")
	errNoPath     = errors.New("the call names no path")
	errNotRegular = errors.New("not a regular file")
)

// openAttempts outlasts another writer, whose rename can fall between looking at a file and opening it.
const openAttempts = 8

// Path is a tool argument that names a file or a folder. The model writes a string; the tool
// receives a place that the policy has allowed. If the model leaves it out, a bundled tool gets the
// working folder, and any other the zero Path, whose String is empty and which opens nothing.
//
// The host has resolved every link on the way, so these methods follow none:
// what they open is what the policy judged, whatever has changed since.
type Path struct{ resolved manifest.ResolvedPath }

// PathOf is the Path for a place that is known to be allowed.
func PathOf(resolved manifest.ResolvedPath) Path { return Path{resolved} }

// UnmarshalJSON reads the form that the host sends.
func (p *Path) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &p.resolved) }

// String is the name by which the model can reach the path again.
func (p Path) String() string { return p.resolved.Name }

// Hides reports whether an entry, named relative to the path, is out of the tool's reach.
func (p Path) Hides(entry string) bool {
	for _, hidden := range p.resolved.Hidden {
		if entry == hidden || strings.HasPrefix(entry, hidden+"/") {
			return true
		}
	}
	return false
}

// OpenDir opens the path as a folder. Leave out of it whatever [Path.Hides].
func (p Path) OpenDir() (*os.Root, error) {
	dir, err := p.descend(p.resolved.Relative, false)
	return dir, p.named(err)
}

// Open opens the path for reading. It fails with [syscall.EISDIR] for a folder, and refuses pipes and devices.
func (p Path) Open() (*os.File, error) {
	dir, err := p.descend(path.Dir(p.resolved.Relative), false)
	if err != nil {
		return nil, p.named(err)
	}
	defer dir.Close()
	file, err := OpenIn(dir, path.Base(p.resolved.Relative))
	return file, p.named(err)
}

// WriteFile replaces the file's content in one step, keeping its mode and owner. It creates missing folders.
func (p Path) WriteFile(data []byte) error {
	dir, err := p.descend(path.Dir(p.resolved.Relative), true)
	if err != nil {
		return p.named(err)
	}
	defer dir.Close()
	return p.named(replace(dir, path.Base(p.resolved.Relative), data))
}

// OpenIn opens a regular file that is an entry of dir, and is not a link.
func OpenIn(dir *os.Root, name string) (*os.File, error) {
	for range openAttempts {
		entry, err := regular(dir, name)
		if err != nil {
			return nil, err
		}
		file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		if opened, err := file.Stat(); err == nil && os.SameFile(entry, opened) {
			return file, nil
		}
		_ = file.Close()
	}
	return nil, errors.New("it keeps being replaced; try again")
}

// OpenDirIn opens a folder that is an entry of dir, and is not a link.
func OpenDirIn(dir *os.Root, name string) (*os.Root, error) {
	entry, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case entry.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped
	case !entry.IsDir():
		return nil, syscall.ENOTDIR
	}
	child, err := dir.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(entry, opened) {
		return nil, errors.Join(errSwapped, err, child.Close())
	}
	return child, nil
}

func (p Path) descend(relative string, create bool) (*os.Root, error) {
	if p.resolved.Root == "" {
		return nil, errNoPath
	}
	dir, err := os.OpenRoot(p.resolved.Root)
	if err != nil || relative == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(relative, "/") {
		child, err := OpenDirIn(dir, name)
		if create && errors.Is(err, fs.ErrNotExist) {
			if err = dir.Mkdir(name, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
				child, err = OpenDirIn(dir, name)
			}
		}
		_ = dir.Close()
		if err != nil {
			return nil, err
		}
		dir = child
	}
	return dir, nil
}

func regular(dir *os.Root, name string) (fs.FileInfo, error) {
	entry, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case entry.IsDir():
		return nil, syscall.EISDIR
	case entry.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped
	case !entry.Mode().IsRegular():
		return nil, errNotRegular
	}
	return entry, nil
}

// replace writes beside the file and renames, so that a crash or a full disk leaves the old content.
func replace(dir *os.Root, name string, data []byte) error {
	old, err := regular(dir, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && old.Mode().Perm()&0o200 == 0 {
		return fs.ErrPermission // A rename would succeed, against the owner's wish.
	}
	temp := ".reef-" + rand.Text()
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // Until it has the old file's owner.
	}
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		keepOwner(file, old)
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
		return err
	}
	if folder, err := dir.Open("."); err == nil {
		_ = folder.Sync() // Some file systems can't, and the file is written all the same.
		_ = folder.Close()
	}
	return nil
}

// keepOwner does what it can: only root may give a file away.
func keepOwner(file *os.File, old fs.FileInfo) {
	if uid, gid, ok := system.Owner(old); ok && file.Chown(uid, gid) != nil {
		_ = file.Chown(-1, gid)
	}
}

// named puts the model's name for the path in place of the system call and its argument.
func (p Path) named(err error) error {
	if err == nil || p.resolved.Name == "" {
		return err
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("%s: %w", p.resolved.Name, err)
}
