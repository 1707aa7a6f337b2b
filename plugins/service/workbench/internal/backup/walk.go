package backup

import (
	"archive/tar"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
)

func (s *saver) folder(dir, as string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return s.tree(root, as)
}

// tree saves a folder with its links as links. Each folder is opened as a root of its own,
// so a link that a user slips into their home meanwhile can't lead out of it.
func (s *saver) tree(dir *os.Root, as string) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		s.unlessGone(fmt.Errorf("%s: %w", dir.Name(), err))
	}
	for _, entry := range entries {
		if s.skipped[filepath.Join(dir.Name(), entry.Name())] {
			continue
		}
		if err := s.entry(dir, entry.Name(), path.Join(as, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// entry leaves out sockets, pipes and devices.
func (s *saver) entry(dir *os.Root, name, as string) error {
	info, err := dir.Lstat(name)
	switch {
	case err != nil:
	case info.Mode().Type() == fs.ModeSymlink:
		var target string
		if target, err = dir.Readlink(name); err == nil {
			return s.out.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: as, Linkname: target, ModTime: info.ModTime()})
		}
	case info.IsDir():
		var below *os.Root
		if below, err = dir.OpenRoot(name); err == nil {
			defer below.Close()
			if err := s.out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: as + "/", Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}); err != nil {
				return err
			}
			return s.tree(below, as)
		}
	case info.Mode().IsRegular():
		var file *os.File
		if file, err = dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			defer file.Close()
			if info, err = file.Stat(); err == nil && info.Mode().IsRegular() {
				return s.file(file, info, as)
			}
		}
	}
	if err != nil {
		s.unlessGone(fmt.Errorf("%s: %w", dir.Name(), err))
	}
	return nil
}

// archive saves a folder of an archive, and those below it.
func (s *saver) archive(dir *archive.Folder, as string) error {
	files, folders := s.freeze(dir)
	var err error
	for _, file := range files {
		if err == nil {
			err = s.file(file.File, file.info, path.Join(as, file.info.Name()))
		}
		_ = file.Close()
	}
	for i := 0; err == nil && i < len(folders); i++ {
		if below, failure := dir.Below(false, folders[i]); failure != nil {
			s.unlessGone(failure)
		} else {
			err = errors.Join(s.archive(below, path.Join(as, folders[i])), below.Close())
		}
	}
	return err
}

type frozen struct {
	*os.File
	info fs.FileInfo
}

// freeze opens all of a folder's files at once, so that a log and its index belong together even if they are replaced while
// they are copied. By their names an index comes before its log, and so points at nothing that the copy of the log lacks.
func (s *saver) freeze(dir *archive.Folder) (files []frozen, folders []string) {
	const tries = 5
	for try := 1; ; try++ {
		entries, err := dir.Entries()
		problems := []error{err}
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
		for _, entry := range entries {
			if entry.IsDir() {
				folders = append(folders, entry.Name())
			} else if file, err := openFrozen(dir, entry.Name()); err != nil {
				problems = append(problems, err)
			} else {
				files = append(files, file)
			}
		}
		replaced := slices.ContainsFunc(files, func(file frozen) bool {
			now, err := dir.Stat(file.info.Name())
			return err != nil || !os.SameFile(now, file.info)
		})
		if !replaced || try == tries {
			for _, problem := range problems {
				if problem != nil {
					s.unlessGone(problem)
				}
			}
			return files, folders
		}
		for _, file := range files {
			_ = file.Close()
		}
		files, folders = nil, nil
	}
}

func openFrozen(dir *archive.Folder, name string) (frozen, error) {
	file, err := dir.Open(name, os.O_RDONLY)
	if err != nil {
		return frozen{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return frozen{}, errors.Join(err, file.Close())
	}
	return frozen{file, info}, nil
}
