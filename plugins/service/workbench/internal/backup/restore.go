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
	data *tree
	// projects has nil for one whose folder is there. Files of two times are never mixed in one checkout.
	projects []*tree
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
	// A project's folder gets its name once it is whole, and before its archive is put in it.
	if err := r.restoreTrees(ctx, dataDir, file); err != nil {
		return Report{}, err
	}
	if err := read(ctx, file, new(manifest), r.putArchived); err != nil {
		return Report{}, err
	}
	r.Archives = len(r.Roots)
	database := filepath.Join(dataDir, store.Database)
	return r.Report, os.Rename(database+partial, database)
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
	if database := filepath.Join(dataDir, store.Database); exists(database) || exists(database+"-wal") {
		return fmt.Errorf("%s has a database already; move that folder aside, or name a new one with --data-dir", dataDir)
	}
	if r.Pinned && dataDir != r.DataDir {
		return fmt.Errorf("the backup has workspaces inside its data directory, so that must be %s again", r.DataDir)
	}
	var problems []error
	for _, root := range r.Roots {
		if !inside(r.DataDir, root) && !slices.Contains(r.Projects, root) {
			problems = append(problems, archive.Check(root))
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

// numbered parts a name such as "archives/3/a/b" into 3 and "a/b", if it is in that tree and the number is below count.
func numbered(name, tree string, count int) (i int, rest string, ok bool) {
	name, ok = strings.CutPrefix(path.Clean(name), tree+"/")
	number, rest, _ := strings.Cut(name, "/")
	i, err := strconv.Atoi(number)
	return i, rest, ok && err == nil && i >= 0 && i < count && rest != ""
}

func (r *restorer) putArchived(header *tar.Header, content io.Reader) error {
	i, rest, ok := numbered(header.Name, archivesTree, len(r.Roots))
	if !ok {
		return nil
	}
	names := strings.Split(rest, "/")
	dir, err := archive.Top(r.Roots[i], true)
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
