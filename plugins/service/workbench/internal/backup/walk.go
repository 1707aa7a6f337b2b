package backup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
)

// archive saves a folder of an archive, and those below it.
func (s *saver) archive(dir *archive.Folder, as string) error {
	files, folders := s.freeze(dir)
	var err error
	for _, file := range files {
		if err == nil {
			err = s.out.File(file.File, file.info, path.Join(as, file.info.Name()))
		}
		_ = file.Close()
	}
	for i := 0; err == nil && i < len(folders); i++ {
		if below, failure := dir.Below(false, folders[i]); failure != nil {
			s.out.Gap(failure)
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
				s.out.Gap(problem)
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
