package policy

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
)

// resolveFrom goes on from a folder that is resolved already. Windows has many spellings of one file, and the rules compare
// text, so it gives the disk's own: in the right case, and without short names, links or junctions.
func resolveFrom(dir, path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	for range maxLinks {
		next, followed, err := followFirstLink(filepath.Clean(path)) // Windows too drops ".." before it looks at the disk.
		if path = next; err != nil || !followed {
			return path, err
		}
	}
	return "", errLoop
}

// followFirstLink replaces the first link in a path with its target. A path that has none is given as the disk spells it.
func followFirstLink(path string) (_ string, followed bool, err error) {
	drive := filepath.VolumeName(path)
	if len(drive) != len("C:") { // Merely looking at a share would send the user's credentials to its server.
		return "", false, errors.New("the path must be on a drive with a letter, not on a share or a device")
	}
	names := strings.FieldsFunc(path[len(drive):], func(r rune) bool { return r == filepath.Separator })
	if slices.ContainsFunc(names, isAlias) {
		return "", false, errors.New("the path has a name that Windows takes for a device, a stream or another file")
	}
	known := strings.ToUpper(drive) + `\`
	for ; len(names) > 0; names = names[1:] {
		next := filepath.Join(known, names[0])
		if _, err := os.Lstat(next); err != nil {
			break
		}
		if target, err := os.Readlink(next); err == nil {
			return filepath.Join(config.ExpandPath(target, known), filepath.Join(names[1:]...)), true, nil
		}
		known = next
	}
	known, err = filepath.EvalSymlinks(known) // It also asks the disk for each name's spelling.
	return filepath.Join(known, filepath.Join(names...)), false, err
}

// isAlias covers NUL and its kind, "file:stream", and the dots and spaces that Windows drops from the end of a name.
func isAlias(name string) bool {
	return !filepath.IsLocal(name) || strings.ContainsAny(name, `:<>"`) || strings.TrimRight(name, ". ") != name
}
