package backup

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// restoreTrees fills the data directory, and the projects outside it.
func (r *restorer) restoreTrees(ctx context.Context, dataDir, file string) (err error) {
	if r.data, err = tarball.OpenTree(dataDir); err != nil {
		return err
	}
	defer r.data.Close()
	r.projects = make([]*tarball.Tree, len(r.Projects))
	for i, dir := range r.Projects {
		if exists(dir) {
			continue
		}
		if r.projects[i], err = tarball.OpenTree(dir + partial); err != nil {
			return err
		}
		defer r.projects[i].Close()
	}
	if err := tarball.Read(ctx, file, format, new(manifest), r.putInTree); err != nil {
		return err
	}
	for i, project := range r.projects {
		if project != nil {
			err = errors.Join(err, project.Finish(), os.Rename(project.Name(), r.Projects[i]))
		}
	}
	return errors.Join(err, r.data.Finish())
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

func (r *restorer) put(t *tarball.Tree, header *tar.Header, name string, content io.Reader) error {
	if _, err := t.Lstat(name); err == nil && header.Typeflag != tar.TypeDir {
		r.Kept++
		return nil
	} else if header.Typeflag != tar.TypeReg {
		return t.Put(name, header, content)
	}
	temporary, isDatabase := path.Join(path.Dir(name), partial), t == r.data && name == store.Database // With an ending, a name could be too long.
	if isDatabase {
		temporary, header.Mode = name+partial, 0o600
	}
	_ = t.Remove(temporary) // An earlier try may have left it.
	r.Files, r.Bytes = r.Files+1, r.Bytes+header.Size
	if err := t.Put(temporary, header, content); err != nil || isDatabase {
		return err
	}
	return t.Rename(temporary, name)
}
