// Package store keeps the data directory: its database, and the lease that lets one server write it.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"github.com/reef/reef/plugins/internal/dbformat"
	"github.com/reef/reef/proto/stored/sqlfile"
)

// Database is the name of its file.
const Database = "app.sqlite"

// schema has a file of tables for each part.
//
//go:embed schema/*.sql
var schema embed.FS

// Open opens a data directory's database, which it creates if need be. A server takes the lease first.
// Transactions take the write lock as they begin, and foreign keys hold.
func Open(_ context.Context, dir string) (*sql.DB, error) {
	if err := makePrivate(dir); err != nil {
		return nil, err
	}
	_, _ = sqlite.OFDLocking(true) // Where the system has such locks, a stray close of the file doesn't drop them.
	path := filepath.Join(dir, Database)
	steps := [dbformat.Workbench]string{tables("accounts", "chats", "places", "profiles", "sessions", "tasks", "usage"), tables("trust")}
	db, err := sqlfile.Open(path, sqlfile.Schema{
		Steps:   steps[:],
		Options: "_txlock=immediate&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)",
	})
	if err != nil {
		return nil, sqlfile.Explain("the database", path, err)
	}
	db.SetMaxIdleConns(4)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("the data directory can't be made: %w", err)
	}
	return os.Chmod(dir, 0o700) //nolint:gosec // It is a folder.
}

func tables(parts ...string) string {
	var statements []byte
	for _, part := range parts {
		text, _ := schema.ReadFile("schema/" + part + ".sql") // It is embedded.
		statements = append(append(statements, text...), '\n')
	}
	return string(statements)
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
