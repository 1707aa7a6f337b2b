package journal

import (
	"database/sql"
	"time"
)

// Tx is a transaction. Its methods are the journal's records.
type Tx struct {
	db         *sql.DB
	statements map[string]*sql.Stmt
	now        time.Time
}

func (tx *Tx) prepare(query string) (*sql.Stmt, error) {
	if statement := tx.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := tx.db.Prepare(query)
	if err == nil {
		tx.statements[query] = statement
	}
	return statement, err
}

func (tx *Tx) exec(query string, args ...any) error {
	statement, err := tx.prepare(query) //nolint:sqlclosecheck // It is kept until the database closes.
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// each scans every row of a query into columns, and calls visit, if there is one, after each.
func (tx *Tx) each(query string, args, columns []any, visit func() error) error {
	statement, err := tx.prepare(query) //nolint:sqlclosecheck // It is kept until the database closes.
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if visit != nil {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return rows.Err()
}

// collect gathers the rows of a query. columns gives the places in a T that one row fills.
func collect[T any](tx *Tx, query string, args []any, columns func(*T) []any) ([]T, error) {
	var (
		all []T
		row T
	)
	err := tx.each(query, args, columns(&row), func() error {
		all = append(all, row)
		return nil
	})
	return all, err
}
