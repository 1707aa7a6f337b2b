package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// partial ends the name of a file until all of it is written.
const partial = ".restoring"

type restorer struct {
	Report
	manifest
	data *os.Root
	// folders get their modes last, since one may be read-only.
	folders []*tar.Header
}

// Restore reads all of a backup before it writes any, and replaces no file. The database comes last, so one that is cut short can be run again.
func Restore(ctx context.Context, dataDir, file string) (Report, error) {
	r := &restorer{}
	whole := false
	err := read(ctx, file, &r.manifest, func(header *tar.Header, _ io.Reader) error {
		whole = whole || header.Name == path.Join(dataTree, store.Database)
		return nil
	})
	if err == nil && !whole {
		err = errors.New("it has no database")
	}
	if err != nil {
		return Report{}, fmt.Errorf("%s can't be restored: %w", file, err)
	}
	lease, err := store.TakeLease(ctx, dataDir)
	if err != nil {
		return Report{}, err
	}
	defer lease.Close()
	if err := r.check(dataDir); err != nil {
		return Report{}, err
	}
	if r.data, err = os.OpenRoot(dataDir); err != nil {
		return Report{}, err
	}
	defer r.data.Close()
	if err := read(ctx, file, new(manifest), r.put); err != nil {
		return Report{}, err
	}
	r.Archives = len(r.Roots)
	return r.Report, r.finish()
}

// read passes on each entry after the manifest, and fails for a file that is damaged anywhere.
func read(ctx context.Context, file string, m *manifest, each func(*tar.Header, io.Reader) error) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	unpacked, err := gzip.NewReader(in)
	if err != nil {
		return errors.New("it is no backup of a workbench")
	}
	entries := tar.NewReader(unpacked)
	if first, err := entries.Next(); err != nil || first.Name != manifestName || json.NewDecoder(entries).Decode(m) != nil {
		return errors.New("it is no backup of a workbench")
	} else if m.Format > format {
		return errors.New("a newer Reef wrote it; upgrade Reef")
	}
	for ctx.Err() == nil {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			if _, err = io.Copy(io.Discard, unpacked); err == nil { //nolint:gosec // It is the owner's own file, and its checksum is at its end.
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		} else if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("it names %q, which is outside it", header.Name)
		}
		if err := each(header, entries); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *restorer) check(dataDir string) error {
	dataDir, err := filepath.EvalSymlinks(dataDir)
	if err != nil {
		return err
	}
	if found, _ := filepath.Glob(filepath.Join(dataDir, store.Database+"-*")); exists(filepath.Join(dataDir, store.Database)) || len(found) > 0 {
		return fmt.Errorf("%s has a database already; move that folder aside, or name a new one with --data-dir", dataDir)
	}
	var problems []error
	for _, root := range r.Roots {
		if !inside(r.DataDir, root) {
			problems = append(problems, archive.Check(root))
		} else if dataDir != r.DataDir {
			return fmt.Errorf("the backup has workspaces inside its data directory, so that must be %s again", r.DataDir)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("each workspace must be where it was, if only as an empty folder:\n%w", err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (r *restorer) put(header *tar.Header, content io.Reader) error {
	switch tree, name, _ := strings.Cut(path.Clean(header.Name), "/"); tree {
	case dataTree:
		return r.putData(header, name, content)
	case archivesTree:
		names := strings.Split(name, "/")
		if i, err := strconv.Atoi(names[0]); err == nil && i >= 0 && i < len(r.Roots) && len(names) > 1 {
			return r.putArchived(r.Roots[i], names[1:], content)
		}
	}
	return fmt.Errorf("the backup has %q, which belongs nowhere", header.Name)
}

func (r *restorer) putData(header *tar.Header, name string, content io.Reader) error {
	if header.Typeflag == tar.TypeDir {
		r.folders = append(r.folders, &tar.Header{Name: name, Mode: header.Mode})
		return r.data.MkdirAll(name, 0o700)
	}
	if _, err := r.data.Lstat(name); err == nil {
		r.Kept++
		return nil
	} else if header.Typeflag == tar.TypeSymlink {
		return r.data.Symlink(header.Linkname, name)
	}
	temporary := path.Join(path.Dir(name), partial) // With an ending, a name could be too long.
	if name == store.Database {
		temporary = name + partial
	}
	_ = r.data.Remove(temporary) // An earlier try may have left it.
	file, err := r.data.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if name == store.Database {
		return r.fill(file, content, file.Sync)
	}
	if err := r.fill(file, content, func() error { return file.Chmod(fs.FileMode(header.Mode).Perm()) }); err != nil {
		return err
	}
	return errors.Join(r.data.Chtimes(temporary, header.ModTime, header.ModTime), r.data.Rename(temporary, name))
}

func (r *restorer) putArchived(root string, names []string, content io.Reader) error {
	dir, err := archive.Top(root, true)
	if err != nil {
		return err
	}
	defer dir.Close()
	folders, name := names[:len(names)-1], names[len(names)-1]
	if len(folders) > 0 {
		if dir, err = dir.Below(true, folders...); err != nil {
			return err
		}
		defer dir.Close()
	}
	if _, err := dir.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		r.Kept++
		return err
	}
	file, err := dir.Open(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if err := r.fill(file, content, file.Sync); err != nil {
		return err
	}
	return dir.Rename(partial, name)
}

// fill closes the file, after a last step.
func (r *restorer) fill(file *os.File, content io.Reader, last func() error) error {
	size, err := io.Copy(file, content)
	r.Files, r.Bytes = r.Files+1, r.Bytes+size
	return errors.Join(err, last(), file.Close())
}

func (r *restorer) finish() error {
	for _, folder := range slices.Backward(r.folders) {
		if err := r.data.Chmod(folder.Name, fs.FileMode(folder.Mode).Perm()); err != nil {
			return err
		}
	}
	return r.data.Rename(store.Database+partial, store.Database)
}
