package registry

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/reef/reef/proto/system"
)

// A plugin may bring an interpreter's packages along.
const (
	maxFiles = 50_000
	maxBytes = 2 << 30
)

// eachFile visits a plugin's files in order. It leaves out the top-level entries that start with a dot, such as .git, if skipDots is set.
func eachFile(dir string, skipDots bool, visit func(root *os.Root, name string, info fs.FileInfo) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var files, bytes int64
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		dotted := skipDots && name != "." && strings.HasPrefix(name, ".")
		switch {
		case err != nil:
			return err
		case dotted && entry.IsDir():
			return fs.SkipDir
		case dotted || entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file; a plugin may hold only files and folders", name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if files, bytes = files+1, bytes+info.Size(); files > maxFiles || bytes > maxBytes {
			return errors.New("a plugin may have at most 50,000 files and 2 GiB")
		}
		return visit(root, name, info)
	})
}

// digestOf hashes the names and contents of a plugin's files, and whether each is executable.
func digestOf(dir string, skipDots bool) (string, error) {
	all := sha256.New()
	err := eachFile(dir, skipDots, func(root *os.Root, name string, info fs.FileInfo) error {
		content := sha256.New()
		err := copyOut(content, root, name)
		fmt.Fprintf(all, "%x %t %q\n", content.Sum(nil), info.Mode()&0o100 != 0, name)
		return err
	})
	return fmt.Sprintf("%x", all.Sum(nil)), err
}

// stampOf hashes the identities of a plugin's files, which is far quicker than reading them.
func stampOf(dir string) (string, error) {
	all := sha256.New()
	err := eachFile(dir, false, func(_ *os.Root, name string, info fs.FileInfo) error {
		id := system.IdentityOf(filepath.Join(dir, name), info)
		fmt.Fprintf(all, "%q {%d %d %d}\n", name, id.Inode, id.Size, id.Changed)
		return nil
	})
	return fmt.Sprintf("%x", all.Sum(nil)[:12]), err
}

// identity changes whenever a file does.
type identity = system.Identity

// identityAt is zero for a file that isn't there.
func identityAt(path string) identity {
	if info, err := os.Stat(path); err == nil {
		return system.IdentityOf(path, info)
	}
	return identity{}
}

func copyTree(from, to string) error {
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	return eachFile(from, true, func(root *os.Root, name string, info fs.FileInfo) error {
		if err := target.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		file, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|info.Mode()&0o100)
		if err != nil {
			return err
		}
		return errors.Join(copyOut(file, root, name), file.Sync(), file.Close())
	})
}

func copyOut(to io.Writer, root *os.Root, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
