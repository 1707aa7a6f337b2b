package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

var (
	errOutside  = bench.Refuse(http.StatusForbidden, "outside_session", "that leads outside the session's folder")
	errReserved = bench.Refuse(http.StatusForbidden, "inside_git", ".git and .cc-web can't be opened here")
)

// folder is a session's.
type folder struct {
	*os.Root
	place bench.Place
	// onHost is its path on this machine, which has no links.
	onHost  string
	dataDir string
}

// openFolder refuses one that has become a link since its session began.
func openFolder(place bench.Place, dir, dataDir string) (*folder, error) {
	below, err := filepath.Rel(place.Base(), dir)
	if err != nil || !filepath.IsLocal(below) {
		return nil, bench.Outside(place.Base())
	}
	base, err := bench.BaseOnHost(place)
	if err != nil {
		return nil, err
	}
	top, err := os.OpenRoot(base)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	if resolved, err := (&folder{Root: top, onHost: base}).follow(below); err != nil {
		return nil, err
	} else if resolved != below {
		return nil, errOutside
	}
	if err := store.KeepOut(dataDir, base, below); err != nil {
		return nil, err
	}
	root, err := top.OpenRoot(below)
	return &folder{root, place, filepath.Join(base, below), dataDir}, err
}

// reserved ignores case, as some file systems do.
func reserved(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.EqualFold(part, ".git") || strings.EqualFold(part, ".cc-web")
	})
}

func checkName(name string) error {
	switch {
	case !filepath.IsLocal(name) || strings.ContainsRune(name, 0):
		return errOutside
	case reserved(name):
		return errReserved
	default:
		return nil
	}
}

// follow gives a name without links. All links to the outside are answered alike, so that they tell nothing of this machine.
func (f *folder) follow(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(f.onHost, name))
	if resolved, _ := filepath.Rel(f.onHost, target); err == nil && filepath.IsLocal(resolved) {
		return resolved, nil
	}
	if _, err := f.Stat(name); errors.As(err, new(syscall.Errno)) {
		return "", err
	}
	return "", errOutside
}

// resolve is follow for a name that a page has sent. The root still bounds a link that is planted afterwards.
func (f *folder) resolve(name string) (string, error) {
	resolved, err := f.follow(name)
	if err != nil {
		return "", err
	}
	return resolved, cmp.Or(checkName(resolved), store.KeepOut(f.dataDir, f.onHost, resolved))
}

func (f *folder) isFolder(name string) bool {
	resolved, err := f.resolve(name)
	if err != nil {
		return false
	}
	info, err := f.Stat(resolved)
	return err == nil && info.IsDir()
}

// openRegular doesn't wait for a pipe.
func (f *folder) openRegular(name string, flag int, limit int64) (*os.File, error) {
	resolved, err := f.resolve(name)
	if err != nil {
		return nil, err
	}
	file, err := f.OpenFile(resolved, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = bench.Refuse(http.StatusBadRequest, "validation", "%s is no regular file", name)
	case info.Size() > limit:
		err = tooLarge(name, limit)
	default:
		return file, nil
	}
	_ = file.Close()
	return nil, err
}

func tooLarge(name string, limit int64) error {
	refusal := bench.Refuse(http.StatusRequestEntityTooLarge, "file_too_large", "%s is larger than %d MiB", name, limit>>20)
	refusal.Detail = map[string]int64{"limitBytes": limit}
	return refusal
}

// draft writes a file beside the one that it is to become, so that a failure leaves that one whole. The caller renames or removes it.
func (f *folder) draft(beside string, content io.Reader) (string, error) {
	name := path.Join(path.Dir(beside), ".reef-"+rand.Text()[:10])
	mode := fs.FileMode(0o666)
	old, err := f.Lstat(beside)
	replaces := err == nil && old.Mode().IsRegular()
	if replaces {
		mode = 0o600
	}
	file, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	if replaces {
		inherit(file, old)
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = f.Remove(name)
	}
	return name, err
}

// inherit gives a file another's mode, group and owner, as far as the system lets it.
func inherit(file *os.File, old fs.FileInfo) {
	ids := old.Sys().(*syscall.Stat_t)
	_, _, _ = file.Chmod(old.Mode().Perm()), file.Chown(-1, int(ids.Gid)), file.Chown(int(ids.Uid), -1)
}
