package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reef/reef/plugins/internal/tarball"
	"github.com/reef/reef/plugins/service/backup/internal/salvage"
	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// findDamaged names those of Reef's databases in a home that are damaged, among the names that a filter lets through.
// It goes on past one that it can't check.
func (h helpers) findDamaged(ctx context.Context, home string, include func(name string) bool) (names []string, err error) {
	for _, kind := range ownDatabases {
		for _, name := range glob(home, kind.pattern) {
			if !include(name) {
				continue
			}
			if failure := h.inspect(ctx, name, filepath.Join(home, name)); sqlfile.IsDamaged(failure) {
				names = append(names, name)
			} else if failure != nil {
				err = errors.Join(err, fmt.Errorf("%s can't be checked: %w", name, withRemedy(failure)))
			}
		}
	}
	return names, err
}

// inspect has SQLite check a database's pages, and then the file's own program its rows.
func (h helpers) inspect(ctx context.Context, name, file string) error {
	switch err := sqlfile.Check(ctx, file); {
	case err != nil:
		return err
	case matches(name, memoryFile):
		return h.memory.Check(filepath.Dir(file))
	case matches(name, journalFile):
		if faults, err := h.host(ctx, "check-journal", file); len(faults) == 0 {
			return err
		}
		return sqlfile.ErrDamaged
	}
	return nil
}

func withRemedy(err error) error {
	if sqlfile.IsFull(err) {
		return fmt.Errorf("%w; free some space on its disk, since a repair needs room for a copy", err)
	}
	return err
}

// repairAll goes on past a database that it can't repair.
func (h helpers) repairAll(ctx context.Context, home string) (notes []string, err error) {
	release, err := occupy(home)
	if err != nil {
		return nil, err
	}
	defer release()
	// Only the owner can have made a journal a link. A plugin could have in its folder.
	damaged, err := h.findDamaged(ctx, home, func(name string) bool { return matches(name, journalFile) || unlinked(home)(name) })
	for _, name := range damaged {
		said, failure := h.repair(ctx, home, name)
		notes, err = append(notes, said...), errors.Join(err, failure)
	}
	return notes, err
}

// repair replaces a database with one that has all its readable rows, and says what that lacks. Until the new one is whole, nothing changes.
func (h helpers) repair(ctx context.Context, home, name string) (notes []string, err error) {
	file, err := filepath.EvalSymlinks(filepath.Join(home, name))
	if err != nil {
		return nil, err
	}
	x := exchange{file: file}
	if !x.resume() {
		if err := h.beginRepair(ctx, name, &x); err != nil {
			discard(x.scratch())
			return nil, fmt.Errorf("%s is damaged, and wasn't repaired: %w", name, inFolder(withRemedy(err), x.scratch()))
		}
	}
	if err := x.finish(); err != nil {
		return nil, fmt.Errorf("the repair of %s isn't finished: %w; run it again", name, err)
	}
	return append(x.Notes, "the damaged file is kept beside it, as "+x.Kept), nil
}

func (h helpers) beginRepair(ctx context.Context, name string, x *exchange) (err error) {
	discard(x.scratch()) // One that was killed has left it.
	if err := os.Mkdir(x.scratch(), 0o700); err != nil {
		return err
	}
	before := version(x.file)
	if x.Notes, err = h.rebuild(ctx, name, x.file, x.fresh()); err != nil {
		return err
	} else if isOpen(x.file) || version(x.file) != before {
		return errors.New("another process is using it; end Reef's chats, editors, daemons and workbench first")
	}
	return x.begin()
}

// version changes with each write to a database.
func version(database string) (stamps string) {
	for _, file := range []string{database, database + "-wal"} {
		if info, err := os.Stat(file); err == nil && info.Size() > 0 {
			stamps += fmt.Sprintln(info.Size(), info.ModTime())
		}
	}
	return stamps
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
	switch latest := kindOf(name).format; {
	case blank != "":
		notes, err = h.host(ctx, "mend-journal", fresh, fmt.Sprint("--rewound=", result.LogBroken))
	case matches(name, memoryFile):
		notes, err = h.memory.Mend(filepath.Dir(fresh))
	case latest > 0:
		err = stored.Check(result.Format, latest)
	}
	if err != nil {
		return nil, err
	}
	return describeRepair(name, result, notes), errors.Join(sqlfile.Check(ctx, fresh), tarball.Flush(fresh))
}

// describeRepair ends with the notes of the file's own program.
func describeRepair(name string, result salvage.Result, mended []string) []string {
	var losses []string
	saved := 0
	for _, table := range result.Tables {
		if saved += table.Saved; table.Lost > 0 {
			losses = append(losses, describeLoss(table, kindOf(name).tables[table.Name]))
		}
	}
	if result.LogBroken {
		losses = append(losses, "its last writes are lost, since a part of its log is unreadable")
	}
	head := fmt.Sprintf("%s was damaged, and is repaired; %d rows were read", name, saved)
	if losses = append(losses, mended...); len(losses) == 0 {
		head += ", and none is lost"
	}
	return append([]string{head}, losses...)
}

func describeLoss(table salvage.Table, holds string) string {
	loss := fmt.Sprintf("lost from its table %s: an unknown number of rows; %d are saved", table.Name, table.Saved)
	if table.Counted {
		loss = fmt.Sprintf("lost from its table %s: %d of %d rows", table.Name, table.Lost, table.Lost+table.Saved)
	}
	if holds == "" {
		return loss
	}
	return loss + ". It holds " + holds
}
