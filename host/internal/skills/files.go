package skills

import (
	"crypto/sha256"
	"encoding/hex"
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

	"github.com/reef/reef/host/internal/workspace"
)

const (
	maxFiles = 5000
	maxBytes = 100 << 20
	// maxText is the size up to which a file is audited line by line, and so may be shown to the model.
	maxText     = 2 << 20
	maxManifest = 512 << 10
)

// place is where a skill's files are.
type place struct {
	Dir string
	// only names the one file of a skill that has no folder of its own.
	only string
}

// Path is the skill's folder, or its one file.
func (p place) Path() string { return filepath.Join(p.Dir, p.only) }

func (p place) baseName() string {
	if p.only != "" {
		return strings.TrimSuffix(p.only, path.Ext(p.only))
	}
	return filepath.Base(p.Dir)
}

type file struct {
	name string
	workspace.Stamp
}

// listing is a skill's files, in order of name.
type listing []file

// isLitter spots what tools leave behind. It is no part of a skill: not copied, hashed or shown.
func isLitter(name string) bool {
	return name == ".git" || strings.HasSuffix(name, ".pyc") || name == ".DS_Store"
}

// list finds the files without opening any. Its error is a fatal [Finding].
func (p place) list() (files listing, err error) {
	var entries, bytes int64
	err = filepath.WalkDir(p.Path(), func(full string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(p.Dir, full) // Both are absolute.
		name = filepath.ToSlash(name)
		if entries++; err != nil {
			return unreadable(name, err)
		}
		switch {
		case name != "." && isLitter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entries > maxFiles || bytes > maxBytes:
			return fs.SkipAll
		case entry.IsDir() || name != "." && isLitter(entry.Name()):
			return nil
		case entry.Type() == fs.ModeSymlink:
			return fatal(name, 0, "is a link; put a copy of its target in its place")
		case !entry.Type().IsRegular():
			return fatal(name, 0, "is not a regular file; remove it")
		}
		stamp, err := workspace.StampOf(full)
		if err != nil {
			return unreadable(name, err)
		}
		files, bytes = append(files, file{name, stamp}), bytes+stamp.Size
		return nil
	})
	if err == nil && (entries > maxFiles || bytes > maxBytes) {
		err = fatal(".", 0, "a skill may have %d files and %d MiB; remove what it doesn't need", maxFiles, maxBytes>>20)
	}
	return files, err
}

func unreadable(name string, err error) Finding {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fatal(name, 0, "can't be read: %v", err)
}

// identity differs after any change to the files. changed is when the last one was, in nanoseconds.
func (files listing) identity() (identity string, changed int64) {
	sum := sha256.New()
	for _, f := range files {
		fmt.Fprintf(sum, "%s\x00%d %d %d\n", f.name, f.Inode, f.Size, f.Changed)
		changed = max(changed, f.Changed)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]), changed
}

// manifest names the file that describes the skill, or is "".
func (p place) manifest(files listing) string {
	for _, want := range []string{"SKILL.toml", "SKILL.md"} {
		if i := slices.IndexFunc(files, func(f file) bool { return strings.EqualFold(f.name, want) }); i >= 0 {
			return files[i].name
		}
	}
	return p.only
}

// open stays inside the folder, whatever has become of the file since it was listed.
func (p place) open(name string) (*os.File, error) {
	root, err := os.OpenRoot(p.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// read returns a file's start, one byte past maxText at most. If whole is set, it is given all of the file.
func (p place) read(name string, whole io.Writer) ([]byte, error) {
	f, err := p.open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxText+1))
	if err == nil && whole != nil {
		_, _ = whole.Write(data) // A hash never fails.
		_, err = io.Copy(whole, io.LimitReader(f, maxBytes))
	}
	if err != nil {
		return nil, unreadable(name, err)
	}
	return data, nil
}

// asText is a file's text, unless it is too large or holds none.
func asText(data []byte) (text string, ok bool) {
	if len(data) > maxText {
		return "", false
	}
	text = workspace.Text(data)
	return text, !strings.Contains(text, "\x00")
}
