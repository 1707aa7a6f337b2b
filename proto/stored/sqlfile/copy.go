package sqlfile

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"

	"modernc.org/sqlite"
)

// Check reads all of a file, changes nothing in it, and fails if it is damaged.
func Check(ctx context.Context, path string) error {
	return inspect(ctx, path, func(conn *sql.Conn) error {
		var result string
		if err := conn.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&result); err != nil || result == "ok" {
			return err
		}
		return ErrDamaged
	})
}

// Copy writes a file as it is at one instant, page by page, while others go on writing it. path must have no link in it.
func Copy(ctx context.Context, path, to string) error {
	return inspect(ctx, path, func(conn *sql.Conn) error {
		var opened string // SQLite follows links, and whoever can write the folder could have slipped one in.
		if err := conn.QueryRowContext(ctx, "SELECT file FROM pragma_database_list").Scan(&opened); err != nil {
			return err
		} else if filepath.Clean(opened) != path {
			return errors.New("it has been replaced by a link")
		}
		return conn.Raw(func(driver any) error {
			copier, err := driver.(interface {
				NewBackup(string) (*sqlite.Backup, error)
			}).NewBackup(address(to, "_pragma=synchronous(OFF)&_pragma=journal_mode(OFF)"))
			if err != nil {
				return err
			}
			_, err = copier.Step(-1)
			return errors.Join(err, copier.Finish())
		})
	})
}

// Format reads the number of a file's format, and changes nothing.
func Format(ctx context.Context, path string) (format int, err error) {
	err = inspect(ctx, path, func(conn *sql.Conn) error { return conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format) })
	return format, err
}

func inspect(ctx context.Context, path string, look func(*sql.Conn) error) error {
	if size(path) == 0 {
		return errEmptied
	} else if logIsBroken(path) {
		return damage("its log has lost a part")
	}
	db, err := sql.Open("sqlite", address(path, "mode=ro"))
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return look(conn)
}
