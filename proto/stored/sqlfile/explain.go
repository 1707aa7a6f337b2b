package sqlfile

import (
	"errors"
	"fmt"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/reef/reef/proto/stored"
)

// ErrDamaged is wrapped by the errors for damage that SQLite has no error of its own for.
var ErrDamaged = errors.New("it is damaged")

var (
	errEmptied = damage("it has lost all that it held")
	errForeign = errors.New("it is another program's database")
)

type damage string

func (d damage) Error() string { return ErrDamaged.Error() + ": " + string(d) }
func (damage) Unwrap() error   { return ErrDamaged }

// Explain words a failure for the owner, with what to do. name is the file's for people, such as "the journal".
func Explain(name, path string, err error) error {
	remedy := ""
	switch primary := code(err) & 0xff; { // The other bits refine the code.
	case err == nil:
		return nil
	case errors.Is(err, stored.ErrNewer):
		return fmt.Errorf("%s %s can't be used: %w", name, path, err)
	case IsDamaged(err):
		if !errors.Is(err, ErrDamaged) {
			err = fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		remedy = "; stop Reef and run `host repair`, which saves all that can still be read, or go back to a backup with `host restore`"
	case errors.Is(err, errForeign):
		remedy = "; move it aside"
	case IsFull(err):
		remedy = "; free some space on its disk. Nothing that was stored is lost"
	case primary == sqlite3.SQLITE_BUSY:
		remedy = "; it is locked by another program, so close that"
	case primary != 0:
		remedy = "; check the disk's free space and the folder's permissions"
	}
	return fmt.Errorf("%s %s can't be used (%w)%s", name, path, err, remedy)
}

// IsDamaged reports whether an error is for a damaged file.
func IsDamaged(err error) bool {
	primary := code(err) & 0xff
	return primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_NOTADB || errors.Is(err, ErrDamaged)
}

// IsFull reports whether a write failed for lack of room. SQLite takes a quota, or a limit on a file's size, for an I/O error.
func IsFull(err error) bool {
	switch code(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE:
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return 0
}
