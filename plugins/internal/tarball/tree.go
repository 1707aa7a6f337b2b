package tarball

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
)

// Tree is a folder that is being filled. No name or link leads a write out of it.
type Tree struct {
	*os.Root
	// folders get their modes last, since one may be read-only.
	folders []folder
}

type folder struct {
	name string
	mode fs.FileMode
}

// OpenTree creates the folder if need be.
func OpenTree(dir string) (*Tree, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &Tree{Root: root}, err
}

// Put creates an entry under a name, and replaces nothing. Of its mode, only the permissions are kept.
func (t *Tree) Put(name string, header *tar.Header, content io.Reader) error {
	mode := fs.FileMode(header.Mode).Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		t.folders = append(t.folders, folder{name, mode})
		return t.MkdirAll(name, 0o700)
	case tar.TypeSymlink:
		return t.Symlink(header.Linkname, name)
	}
	file, err := t.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close(), t.Chtimes(name, header.ModTime, header.ModTime))
}

// Finish gives the folders their modes, and returns once all is on the disk.
func (t *Tree) Finish() (err error) {
	for _, folder := range slices.Backward(t.folders) {
		err = errors.Join(err, t.Chmod(folder.name, folder.mode))
	}
	return errors.Join(err, Flush(t.Name()))
}
