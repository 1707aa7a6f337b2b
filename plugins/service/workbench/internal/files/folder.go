package files

import (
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
	onHost string
}

// openFolder refuses one that has become a link since its session began.
func openFolder(place bench.Place, dir string) (*folder, error) {
	below, err := filepath.Rel(place.Base(), dir)
	if err != nil || !filepath.IsLocal(below) {
		return nil, bench.Outside(place.Base())
	}
	base, err := place.OnHost(place.Base())
	if err == nil {
		base, err = filepath.EvalSymlinks(base)
	}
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
	root, err := top.OpenRoot(below)
	return &folder{root, place, filepath.Join(base, below)}, err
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
	return resolved, checkName(resolved)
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
func (f *folder) openRegular(name string, flag int, limit int64) (*os.File, fs.FileInfo, error) {
	resolved, err := f.resolve(name)
	if err != nil {
		return nil, nil, err
	}
	file, err := f.OpenFile(resolved, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = bench.Refuse(http.StatusBadRequest, "validation", "%s is no regular file", name)
	case info.Size() > limit:
		err = tooLarge(name, limit)
	default:
		return file, info, nil
	}
	_ = file.Close()
	return nil, nil, err
}

func tooLarge(name string, limit int64) error {
	refusal := bench.Refuse(http.StatusRequestEntityTooLarge, "file_too_large", "%s is larger than %d MiB", name, limit>>20)
	refusal.Detail = map[string]int64{"limitBytes": limit}
	return refusal
}

// draft writes a file beside the one that it is to become, so that a failure leaves that one whole. The caller renames or removes it.
func (f *folder) draft(beside string, content io.Reader) (string, error) {
	name := path.Join(path.Dir(beside), ".reef-"+rand.Text()[:10])
	file, err := f.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.modeOf(beside))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = f.Remove(name)
	}
	return name, err
}

// modeOf is a regular file's, or else the one for a new file.
func (f *folder) modeOf(name string) fs.FileMode {
	if info, err := f.Lstat(name); err == nil && info.Mode().IsRegular() {
		return info.Mode().Perm()
	}
	return 0o666
}
