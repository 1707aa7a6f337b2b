// Package sqlfile opens SQLite files so that a newer or a damaged one is never taken for a new one, and checks and copies them.
package sqlfile

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

// Schema describes a file. Its format is the number of its steps, and is kept in user_version.
type Schema struct {
	// Steps has, for each format, the statements that lead to it from the one before. A released one never changes.
	Steps []string
	// Pragmas are those that must precede a new file's first write.
	Pragmas string
	// Options are the driver's, for each connection. All wait 10 s for other processes.
	Options string
}

// Open creates the file or brings it up to date, if need be. It is in WAL mode, and only its owner may read it.
func Open(path string, s Schema) (*sql.DB, error) {
	db, err := sql.Open("sqlite", address(path, s.Options))
	if err != nil {
		return nil, err
	}
	if err := s.prepare(db, path); err != nil {
		return nil, errors.Join(err, closeUntouched(db, path))
	}
	return db, nil
}

// closeUntouched keeps SQLite from moving the log into the file, as the last connection to close does unless it is read-only.
func closeUntouched(db *sql.DB, path string) error {
	if size(path) > 0 && size(path+logSuffix) > 0 {
		if last, err := sql.Open("sqlite", address(path, "mode=ro")); err == nil {
			defer last.Close()
			_, _ = last.Exec("PRAGMA user_version") // It has the file open from its first read.
		}
	}
	return db.Close()
}

func address(path, options string) string {
	file := system.FileURL(path)
	file.OmitHost, file.RawQuery = true, "_pragma=busy_timeout(10000)&"+options
	return file.String()
}

func (s Schema) prepare(db *sql.DB, path string) error {
	if size(path) > 0 { // SQLite deletes the log of an empty file.
		if err := keepBrokenLog(path); err != nil {
			return err
		}
		if format, err := s.format(db); format == len(s.Steps) || err != nil {
			return err
		}
	}
	// SQLite fails rather than waits when two processes switch to WAL at once.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return s.upgrade(db, path)
}

func (s Schema) format(db *sql.DB) (format int, err error) {
	if err := db.QueryRow("PRAGMA user_version").Scan(&format); err != nil {
		return 0, err
	}
	return max(format, 0), stored.Check(format, len(s.Steps))
}

// upgrade takes one transaction. A mark lies beside a file until that is set up, so that
// one whose creation was cut short can be told from one that has lost what it held.
func (s Schema) upgrade(db *sql.DB, path string) error {
	mark := path + ".new"
	if err := create(path, mark); err != nil {
		return err
	}
	unfinished := size(mark) >= 0
	if !unfinished && size(path) == 0 {
		return errEmptied
	}
	format, err := s.format(db)
	if format == len(s.Steps) || err != nil {
		return err
	}
	if format == 0 && !unfinished {
		return whyUnknown(db)
	}
	_, err = db.Exec(fmt.Sprintf("%s PRAGMA journal_mode=WAL; BEGIN IMMEDIATE; %s; PRAGMA user_version=%d; COMMIT",
		s.Pragmas, strings.Join(s.Steps[format:], ";\n"), len(s.Steps)))
	if err != nil || !unfinished {
		return err
	}
	return os.Remove(mark)
}

// create makes a missing file, which SQLite would let everyone read. An existing one isn't opened: closing it would drop SQLite's locks.
func create(path, mark string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if size(path+logSuffix) > 0 { // It belongs to a file that was moved aside, and may hold that one's last writes.
		if err := keepLog(path); err != nil {
			return err
		}
	}
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

func whyUnknown(db *sql.DB) error {
	var tables int
	if err := db.QueryRow("SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil {
		return err
	} else if tables > 0 {
		return errForeign
	}
	return errEmptied
}

// size is -1 for a file that isn't there.
func size(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return -1
}
