// Package archive keeps a workspace's .cc-web folder. Whoever can write the workspace can plant links in it,
// so each step is taken from an open folder and none follows a link.
package archive

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Name is the archive's, in its root.
const Name = ".cc-web"

// ErrUnsafe is for a link, or anything else that the workbench didn't put there.
var ErrUnsafe = errors.New("UNSAFE_WORKSPACE_STORAGE")

// Unavailable is the answer for an archive that can't be used.
func Unavailable(cause error) *bench.Refusal {
	refusal := bench.Refuse(http.StatusConflict, "workspace_persistence_unavailable", "this folder can't keep sessions: %v", cause)
	refusal.Detail = map[string]bool{"retryable": true, "unsafe": errors.Is(cause, ErrUnsafe)}
	return refusal
}

// ownerKey stands for an account in the archive's paths.
func ownerKey(owner int64) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "reef workbench owner %d", owner)))
}

func shelfPath(s bench.Session, shelf bench.Shelf) []string {
	if shelf == bench.Pasted {
		return []string{string(shelf)}
	}
	return []string{string(shelf), ownerKey(s.Owner), s.ID}
}

// Open opens one of a session's folders, and creates whatever is missing on the way from its root.
func Open(s bench.Session, shelf bench.Shelf) (*Folder, error) {
	top, err := Top(s.Root, true)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	if err := top.ignore(); err != nil {
		return nil, err
	}
	return top.Below(true, shelfPath(s, shelf)...)
}

// Top opens a root's archive.
func Top(root string, create bool) (*Folder, error) {
	workspace, err := openRoot(root)
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	if err := checkInPlace(root); err != nil {
		return nil, err
	}
	return workspace.Below(create, Name)
}

// Retained is where a project's archive is while its root is being emptied.
func Retained(root string) string {
	return filepath.Join(filepath.Dir(root), "."+filepath.Base(root)+".ccweb-session-storage-retained")
}

// checkInPlace keeps an empty archive from being made for one that is aside.
func checkInPlace(root string) error {
	if _, err := os.Lstat(Retained(root)); err == nil {
		return errors.New("its archive has been moved aside, and isn't back yet")
	}
	return nil
}

// ignore keeps the archive out of git. A .gitignore that is there already keeps its bytes.
func (f *Folder) ignore() error {
	const name = ".gitignore"
	file, err := f.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if errors.Is(err, fs.ErrExist) {
		if file, err = f.Open(name, os.O_RDONLY); err == nil {
			return file.Close()
		}
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString("*\n")
	if err = errors.Join(err, file.Close()); err != nil {
		_ = f.Remove(name) // An empty one would stay so for good.
	}
	return err
}

// Check says why a root's archive couldn't be written, and creates nothing.
func Check(root string) error {
	workspace, err := openRoot(root)
	if err != nil {
		return err
	}
	defer workspace.Close()
	if err := checkInPlace(root); err != nil {
		return err
	}
	top, err := workspace.Below(false, Name)
	if errors.Is(err, fs.ErrNotExist) {
		return workspace.writable()
	} else if err != nil {
		return err
	}
	defer top.Close()
	if file, err := top.Open(".gitignore", os.O_RDONLY); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return top.writable()
}

func (f *Folder) writable() error {
	return f.at(".", func(fd int) error { return unix.Faccessat(fd, ".", unix.W_OK, 0) })
}

// Forget deletes a session's files.
func Forget(s bench.Session) error {
	top, err := Top(s.Root, false)
	if err != nil {
		return unlessMissing(err)
	}
	defer top.Close()
	return errors.Join(
		top.removeBelow(s.ID, string(bench.Records), ownerKey(s.Owner)),
		top.removeBelow(s.ID, string(bench.Attachments), ownerKey(s.Owner)),
		top.removeBelow(s.ID, string(bench.Pasted)),
	)
}

// removeBelow deletes all in a folder whose name has a prefix.
func (f *Folder) removeBelow(prefix string, path ...string) error {
	folder, err := f.Below(false, path...)
	if err != nil {
		return unlessMissing(err)
	}
	defer folder.Close()
	entries, err := folder.Entries()
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !strings.HasPrefix(name, prefix):
		case entry.IsDir():
			err = errors.Join(err, folder.removeBelow("", name), folder.at(name, func(fd int) error { return unix.Unlinkat(fd, name, unix.AT_REMOVEDIR) }))
		default:
			err = errors.Join(err, folder.Remove(name))
		}
	}
	return err
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
