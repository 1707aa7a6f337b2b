package backup

import (
	"archive/tar"
	"context"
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

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/proto/system"
)

// partial ends the name of a file until all of it is written.
const partial = ".restoring"

type restorer struct {
	Report
	manifest
	data *tarball.Tree
	// projects has nil for one whose folder is there. Files of two times are never mixed in one checkout.
	projects []*tarball.Tree
}

// Restore reads all of a backup before it writes any, and replaces no file. The database comes last, so one that is cut short can be run again.
func Restore(ctx context.Context, dataDir, file string) (Report, error) {
	r := &restorer{}
	whole := false
	err := tarball.Read(ctx, file, format, &r.manifest, func(header *tar.Header, _ io.Reader) error {
		whole = whole || header.Name == path.Join(dataTree, store.Database)
		return nil
	})
	if err == nil && !whole || errors.Is(err, tarball.ErrForeign) {
		err = errors.New("it is no backup of a workbench")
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
	if err := tarball.Read(ctx, file, format, new(manifest), r.putArchived); err != nil {
		return Report{}, err
	}
	r.Archives, r.Report.Settings = len(r.Roots), r.manifest.Settings
	database := filepath.Join(dataDir, store.Database)
	return r.Report, os.Rename(database+partial, database)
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
		if !system.Within(root, r.DataDir) && !slices.Contains(r.Projects, root) {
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
	size, err := io.Copy(file, content)
	r.Files, r.Bytes = r.Files+1, r.Bytes+size
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return dir.Rename(partial, name)
}
