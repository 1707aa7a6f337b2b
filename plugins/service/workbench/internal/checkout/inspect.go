package checkout

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
)

// maxNote is for the files in which git notes what it has put aside.
const maxNote = 16 << 20

// inspect finds what can't be saved, and whatever would lead git out of the checkout. It says whether there is a checkout.
func inspect(root *os.Root, folder string) (found bool, err error) {
	own := path.Join(folder, ".git")
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch inside, isOwn := strings.CutPrefix(name, own+"/"); {
		case err != nil:
			return err
		case entry.IsDir() && (name == archive.Name || isOwn && inside == "hooks"):
			return fs.SkipDir
		case name == folder || name == own:
			if found = true; !entry.IsDir() {
				return fmt.Errorf("%s is no longer a folder", name)
			}
		case name != "." && path.Dir(name) == ".":
			return fmt.Errorf("%s is beside the checkout, where it can't be saved; move it into %s, or delete it", name, folder)
		case isOwn:
			return inspectOwn(inside, entry)
		case strings.EqualFold(entry.Name(), ".git"):
			return fmt.Errorf("%s is a repository of its own, which can't be saved to this one", path.Dir(name))
		}
		return nil
	})
	return found, err
}

func inspectOwn(name string, entry fs.DirEntry) error {
	switch top := path.Dir(name); {
	case top == "modules":
		return fmt.Errorf("the submodule %s is a repository of its own, which can't be saved to this one", entry.Name())
	case top == "worktrees":
		return fmt.Errorf("the worktree %s can't be saved; remove it with `git worktree`", entry.Name())
	case slices.Contains([]string{"objects/info/alternates", "commondir", "reftable"}, strings.ToLower(name)):
		return fmt.Errorf("the repository keeps its history in a way that can't be saved: .git/%s", name)
	case !entry.IsDir() && !entry.Type().IsRegular() && name != "fsmonitor--daemon.ipc":
		return fmt.Errorf(".git is damaged: .git/%s is no plain file", name)
	}
	return nil
}

// copyState copies what says where a repository stands, and nothing that says what git is to do.
func copyState(from *os.Root, to string) error {
	return fs.WalkDir(from.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		wanted := strings.HasPrefix(name, "refs/") || strings.HasPrefix(name, "sharedindex.") ||
			slices.Contains([]string{"HEAD", "index", "packed-refs", "shallow", "info/exclude", "info/attributes"}, name)
		switch {
		case name == "objects" || name == "refs/remotes":
			return fs.SkipDir
		case wanted && !entry.IsDir():
			return copyFile(from, name, filepath.Join(to, name))
		}
		return nil
	})
}

// readIfAny is empty for a missing file.
func readIfAny(from *os.Root, name string) (string, error) {
	file, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxNote+1))
	if len(content) > maxNote {
		return "", fmt.Errorf("%s is larger than 16 MiB", name)
	}
	return string(content), err
}

// copyFile keeps the time, by which git tells whether an index can be trusted about a file.
func copyFile(from *os.Root, name, to string) error {
	source, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > 1<<30 {
		return errors.Join(err, fmt.Errorf("%s is no plain file of at most 1 GiB", name))
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.CopyN(copied, source, info.Size())
	return errors.Join(err, copied.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
