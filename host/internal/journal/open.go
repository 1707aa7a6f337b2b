package journal

import (
	"database/sql"
	_ "embed"

	"github.com/reef/reef/proto/stored/sqlfile"
)

// FileName is a journal's, in its agent's folder.
const FileName = "journal.db"

// format1 is released, and so never changes. A change to the tables, or to what their JSON means, is a further step.
//
//go:embed formats/1.sql
var format1 string

func openDatabase(path string) (*sql.DB, error) {
	db, err := sqlfile.Open(path, sqlfile.Schema{
		Steps: []string{format1},
		// A log grows while a backup reads the file, and is cut back to 8 MiB afterwards.
		Options: "_pragma=synchronous(FULL)&_pragma=journal_size_limit(8388608)",
	})
	if err == nil {
		db.SetMaxOpenConns(1) // Transactions are plain statements on this one connection.
	}
	return db, err
}
