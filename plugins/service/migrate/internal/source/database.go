package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // The driver.
)

// DB is a private copy of a SQLite database. It has one connection, so close each query's rows before the next.
type DB struct {
	*sql.DB
	dir string
}

// OpenDB copies a database with its log, and opens the copy. Even to read the original, SQLite would write beside it.
func OpenDB(ctx context.Context, path string) (*DB, error) {
	dir, err := os.MkdirTemp("", "reef-migrate-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, no copy outlives this process, however that ends.
	defer os.RemoveAll(dir)
	private := filepath.Join(dir, "db")
	if err := snapshot(ctx, path, private); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", private)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(ctx, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA locking_mode = EXCLUSIVE; SELECT count(*) FROM sqlite_schema"); err != nil {
		return nil, errors.Join(fmt.Errorf("%s can't be read: %w", path, err), db.Close())
	}
	return &DB{DB: db, dir: dir}, nil
}

// Close removes the copy.
func (db *DB) Close() error { return errors.Join(db.DB.Close(), os.RemoveAll(db.dir)) }

// Row has a query's columns as text. One that is NULL, or that this version of the product lacks, is empty.
type Row map[string]string

// Each visits the rows of a query. The row is valid until visit returns.
func (db *DB) Each(ctx context.Context, visit func(Row), query string, args ...any) error {
	rows, err := db.QueryContext(context.WithoutCancel(ctx), query, args...) // Cancelling could cost the only connection.
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	row, values, targets := Row{}, make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for ctx.Err() == nil && rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, name := range names {
			row[name] = values[i].String
		}
		visit(row)
	}
	return errors.Join(ctx.Err(), rows.Err())
}

// Has reports whether there is such a table.
func (db *DB) Has(ctx context.Context, table string) (found bool) {
	_ = db.Each(ctx, func(Row) { found = true }, "SELECT 1 FROM sqlite_schema WHERE name = ?", table) // Opening has read this table.
	return found
}

// snapshot copies until the main file has stood still meanwhile. The log may grow: SQLite drops a torn end.
func snapshot(ctx context.Context, from, to string) error {
	const attempts = 10
	for range attempts {
		before, err := os.Stat(from)
		if err != nil {
			return err
		}
		for _, suffix := range []string{"", "-wal", "-journal"} {
			_ = os.Remove(to + suffix) // It is there only after an earlier attempt.
			if err := copyFile(from+suffix, to+suffix); err != nil && (suffix == "" || !errors.Is(err, fs.ErrNotExist)) {
				return err
			}
		}
		after, err := os.Stat(from)
		if err = errors.Join(err, ctx.Err()); err != nil || after.ModTime().Equal(before.ModTime()) && after.Size() == before.Size() {
			return err
		}
	}
	return fmt.Errorf("%s keeps changing; stop the program that writes to it", from)
}

func copyFile(from, to string) error {
	in, err := Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
