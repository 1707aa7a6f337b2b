package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/plugins/service/backup/internal/salvage"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// findDamaged names those of Reef's databases in a home that are damaged, among the names that a filter lets through.
func findDamaged(ctx context.Context, home string, include func(name string) bool) (names []string) {
	for _, kind := range ownDatabases {
		for _, name := range glob(home, kind.pattern) {
			if include(name) && sqlfile.IsDamaged(sqlfile.Check(ctx, filepath.Join(home, name))) {
				names = append(names, name)
			}
		}
	}
	return names
}

// repairAll goes on past a database that it can't repair.
func (h helpers) repairAll(ctx context.Context, home string) (notes []string, err error) {
	release, err := occupy(home)
	if err != nil {
		return nil, err
	}
	defer release()
	// Only the owner can have made a journal a link. A plugin could have in its folder.
	for _, name := range findDamaged(ctx, home, func(name string) bool { return matches(name, journalFile) || unlinked(home)(name) }) {
		said, failure := h.repair(ctx, home, name)
		notes, err = append(notes, said...), errors.Join(err, failure)
	}
	return notes, errors.Join(err, ctx.Err())
}

// repair replaces a database with one that has all its readable rows, and says what that lacks. Until the new one is whole, nothing changes.
func (h helpers) repair(ctx context.Context, home, name string) (notes []string, err error) {
	defer func() {
		if err != nil {
			notes, err = nil, fmt.Errorf("%s is damaged, and wasn't repaired: %w", name, err)
		}
	}()
	file, err := filepath.EvalSymlinks(filepath.Join(home, name))
	if err != nil {
		return nil, err
	}
	scratch := file + ".repairing"
	discard(scratch) // One that was killed has left it.
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return nil, err
	}
	defer discard(scratch)
	fresh := filepath.Join(scratch, path.Base(name))
	if notes, err = h.rebuild(ctx, name, file, fresh); err != nil {
		return nil, err
	} else if isOpen(file) {
		return nil, errors.New("another process is using it; end Reef's chats, editors, daemons and workbench first")
	}
	kept := unused(file+damagedSuffix, "")
	if err := exchange(file, kept, fresh); err != nil {
		return nil, err
	}
	return append(notes, fmt.Sprintf("the damaged file is kept beside it, as %s", filepath.Base(kept))), nil
}

func (h helpers) rebuild(ctx context.Context, name, damaged, fresh string) (notes []string, err error) {
	blank := ""
	if matches(name, journalFile) {
		blank = fresh + ".blank"
		if _, err := h.host(ctx, "mend-journal", blank); err != nil {
			return nil, err
		}
	}
	result, err := salvage.Copy(ctx, damaged, blank, fresh)
	if errors.Is(err, salvage.ErrNoSchema) {
		return nil, fmt.Errorf("%w; go back to a backup with `host restore`, or move the file aside to start it anew", err)
	} else if err != nil {
		return nil, err
	}
	switch {
	case blank != "":
		notes, err = h.host(ctx, "mend-journal", fresh)
	case matches(name, memoryFile):
		err = h.mendMemory(filepath.Dir(fresh))
	}
	if err != nil {
		return nil, err
	}
	return append(describeSalvage(name, result), notes...), errors.Join(sqlfile.Check(ctx, fresh), tarball.Flush(fresh))
}

func describeSalvage(name string, result salvage.Result) []string {
	notes, saved := []string{""}, 0
	for _, table := range result.Tables {
		switch saved += table.Saved; {
		case table.Lost > 0 && table.Counted:
			notes = append(notes, fmt.Sprintf("lost from its table %s: %d of %d rows", table.Name, table.Lost, table.Lost+table.Saved))
		case table.Lost > 0:
			notes = append(notes, fmt.Sprintf("lost from its table %s: an unknown number of rows; %d are saved", table.Name, table.Saved))
		}
	}
	if result.LogBroken {
		notes = append(notes, "its last writes are lost, since a part of its log is unreadable")
	}
	if notes[0] = fmt.Sprintf("%s was damaged, and is repaired; %d rows are saved", name, saved); len(notes) == 1 {
		notes[0] += ", and none is lost"
	}
	return notes
}

// exchange moves a database's log with it, or SQLite would apply that to the new file.
func exchange(file, kept, fresh string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := os.Rename(file+suffix, kept+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.Rename(fresh, file); err != nil {
		return err
	}
	return tarball.Flush(filepath.Dir(file))
}
