package backup

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// tree is a folder that is being filled.
type tree struct {
	*os.Root
	// folders get their modes last, since one may be read-only.
	folders []*tar.Header
}

func openTree(dir string) (*tree, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &tree{Root: root}, err
}

func (t *tree) finish() (err error) {
	for _, folder := range slices.Backward(t.folders) {
		err = errors.Join(err, t.Chmod(folder.Name, fs.FileMode(folder.Mode).Perm()))
	}
	return err
}

// restoreTrees fills the data directory, and the projects outside it.
func (r *restorer) restoreTrees(ctx context.Context, dataDir, file string) (err error) {
	if r.data, err = openTree(dataDir); err != nil {
		return err
	}
	defer r.data.Close()
	r.projects = make([]*tree, len(r.Projects))
	for i, dir := range r.Projects {
		if exists(dir) {
			continue
		}
		if r.projects[i], err = openTree(dir + partial); err != nil {
			return err
		}
		defer r.projects[i].Close()
	}
	if err := read(ctx, file, new(manifest), r.putInTree); err != nil {
		return err
	}
	for i, project := range r.projects {
		if project != nil {
			err = errors.Join(err, project.finish(), os.Rename(project.Name(), r.Projects[i]))
		}
	}
	return errors.Join(err, r.data.finish())
}

func (r *restorer) putInTree(header *tar.Header, content io.Reader) error {
	if name, ok := strings.CutPrefix(path.Clean(header.Name), dataTree+"/"); ok {
		return r.put(r.data, header, name, content)
	}
	switch i, name, ok := numbered(header.Name, projectsTree, len(r.projects)); {
	case ok && r.projects[i] != nil:
		return r.put(r.projects[i], header, name, content)
	case ok && header.Typeflag != tar.TypeDir:
		r.Kept++
	}
	return nil
}

func (r *restorer) put(t *tree, header *tar.Header, name string, content io.Reader) error {
	if header.Typeflag == tar.TypeDir {
		t.folders = append(t.folders, &tar.Header{Name: name, Mode: header.Mode})
		return t.MkdirAll(name, 0o700)
	}
	if _, err := t.Lstat(name); err == nil {
		r.Kept++
		return nil
	} else if header.Typeflag == tar.TypeSymlink {
		return t.Symlink(header.Linkname, name)
	}
	temporary, isDatabase := path.Join(path.Dir(name), partial), t == r.data && name == store.Database // With an ending, a name could be too long.
	if isDatabase {
		temporary = name + partial
	}
	_ = t.Remove(temporary) // An earlier try may have left it.
	file, err := t.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	} else if isDatabase {
		return r.fill(file, content, file.Sync)
	}
	if err := r.fill(file, content, func() error { return file.Chmod(fs.FileMode(header.Mode).Perm()) }); err != nil {
		return err
	}
	return errors.Join(t.Chtimes(temporary, header.ModTime, header.ModTime), t.Rename(temporary, name))
}
