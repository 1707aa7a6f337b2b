// Package store keeps the data directory: its database, and the lease that lets one server write it.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
)

const (
	// Database is the name of its file.
	Database = "app.sqlite"
	// format is the version of the tables, kept in user_version.
	format = 2
)

// schema has a file of tables for each part.
//
//go:embed schema/*.sql
var schema embed.FS

// Open opens a data directory's database, which it creates if need be. A server takes the lease first.
// Transactions take the write lock as they begin, and foreign keys hold.
func Open(ctx context.Context, dir string) (*sql.DB, error) {
	if err := makePrivate(dir); err != nil {
		return nil, err
	}
	_, _ = sqlite.OFDLocking(true) // Where the system has such locks, a stray close of the file doesn't drop them.
	path := filepath.Join(dir, Database)
	// SQLite would let everyone read the file. An existing one isn't opened: closing it would drop SQLite's locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String()+
		"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(4)
	if err = prepare(ctx, db); err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s can't be used: %w", path, err), db.Close())
	}
	return db, nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("the data directory can't be made: %w", err)
	}
	return os.Chmod(dir, 0o700) //nolint:gosec // It is a folder.
}

// prepare writes only to a database that is empty, or of an earlier format.
func prepare(ctx context.Context, db *sql.DB) error {
	var version, tables int
	err := db.QueryRowContext(ctx, "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version").Scan(&version, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("%w; restore a backup, or move it aside to start anew", err)
	case version == format:
		return nil
	case version > format:
		return fmt.Errorf("a newer Reef wrote it, in format %d; upgrade Reef", version)
	case version == 1:
		return addTables(ctx, db, "schema/trust.sql")
	case tables > 0:
		return errors.New("another program wrote it; choose another --data-dir")
	}
	return addTables(ctx, db, "schema/*.sql")
}

func addTables(ctx context.Context, db *sql.DB, files string) error {
	names, err := fs.Glob(schema, files)
	if err != nil {
		return err
	}
	var statements []byte
	for _, name := range names {
		part, err := schema.ReadFile(name)
		if err != nil {
			return err
		}
		statements = append(append(statements, part...), '\n')
	}
	_, err = db.ExecContext(ctx, fmt.Sprintf("PRAGMA journal_mode=WAL; BEGIN IMMEDIATE; %s PRAGMA user_version=%d; COMMIT", statements, format))
	return err
}

// Collect gives what scan makes of each row of a query.
func Collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var one T
		if err := scan(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// Column gives the values of a query that has one column.
func Column[T any](ctx context.Context, db *sql.DB, query string, args ...any) ([]T, error) {
	return Collect(ctx, db, func(rows *sql.Rows, value *T) error { return rows.Scan(value) }, query, args...)
}
