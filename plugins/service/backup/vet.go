package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// dataFormat is that of every bundled plugin's folder, and of its key-value store.
const dataFormat = 1

// vet is [check], and also fails for what a restore would refuse, and lists the damaged databases. For that it unpacks Reef's own files.
func (h helpers) vet(ctx context.Context, file string) (b backup, damaged []string, err error) {
	scratch, err := os.MkdirTemp("", "reef-check-")
	if err != nil {
		return b, nil, err
	}
	defer discard(scratch)
	tree, err := tarball.OpenTree(scratch)
	if err != nil {
		return b, nil, err
	}
	defer tree.Close()
	if b, err = read(ctx, file, func(name string, header *tar.Header, content io.Reader) error {
		if header.Typeflag == tar.TypeSymlink || !isVetted(name) {
			return nil
		} else if err := tree.Put(name, header, content); err != nil {
			return fmt.Errorf("its databases don't fit in %s, where they are checked (%w); name another folder in TMPDIR", os.TempDir(), err)
		}
		return nil
	}); err != nil {
		return b, nil, err
	}
	if err := h.checkFormats(ctx, scratch); err != nil {
		return b, nil, fmt.Errorf("%s can't be restored: %w", file, inFolder(err, scratch))
	}
	if damaged, err = h.findDamaged(ctx, scratch, unlinked(scratch)); err != nil {
		return b, nil, inFolder(err, scratch)
	}
	return b, damaged, nil
}

// isVetted reports whether an entry may have a format, or be a folder on the way to one that has.
func isVetted(name string) bool {
	return !isKeptDamaged(name) && !isBelow(name, "workspace") && !matches(name, "workspace") &&
		matches(name, "* profiles/* state/* workbench/app.sqlite* data/* data/*/.format data/*/kv* data/*/*.db*")
}

// inFolder words an error without the passing folder in which its files lay.
func inFolder(err error, dir string) error {
	return errors.New(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), ""))
}

// unlinked gives a filter for the names in a folder that lead through no link.
func unlinked(dir string) func(name string) bool {
	dir, _ = filepath.EvalSymlinks(dir)
	return func(name string) bool {
		resolved, _ := filepath.EvalSymlinks(filepath.Join(dir, name))
		return resolved == filepath.Join(dir, name)
	}
}

// checkFormats fails if a newer Reef wrote a file of an unpacked home. Plugins that the backup brings along answer for their own data.
func (h helpers) checkFormats(ctx context.Context, home string) error {
	if _, err := h.host(ctx, "check-formats", home); err != nil {
		return err
	}
	var refusal error
	check := func(name string, found, known int) {
		if err := stored.Check(found, known); err != nil && refusal == nil {
			refusal = fmt.Errorf("%s can't be used: %w", name, err)
		}
	}
	for _, kind := range ownDatabases {
		for _, name := range glob(home, kind.pattern) {
			if kind.format > 0 && unlinked(home)(name) {
				found, _ := sqlfile.Format(ctx, filepath.Join(home, name)) // Damage is looked for later.
				check(name, found, kind.format)
			}
		}
	}
	for _, name := range glob(home, "data/*/.format") {
		if isBundled(path.Base(path.Dir(name))) && unlinked(home)(name) {
			text, _ := os.ReadFile(filepath.Join(home, name))
			found, _ := strconv.Atoi(strings.TrimSpace(string(text)))
			check(name, found, dataFormat)
		}
	}
	for _, name := range glob(home, "data/*/kv[0-9]*") {
		if isBundled(path.Base(path.Dir(name))) {
			found, _ := strconv.Atoi(strings.TrimPrefix(path.Base(name), "kv"))
			check(name, found, dataFormat)
		}
	}
	return refusal
}

// isBundled reports whether a plugin has its folder beside this program.
func isBundled(plugin string) bool {
	self, err := os.Executable()
	return err == nil && exists(filepath.Join(filepath.Dir(self), plugin, "plugin.toml"))
}
