package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/reef/reef/proto/stored/sqlfile"
)

const (
	fileName = "memory.db"

	// A launch reads the whole write-ahead log, so the log is kept short, and its pages small.
	pageSize   = 1024
	maxLogSize = 128 << 10

	// usually has a connection wait for other processes, and blank deleted text where that takes no further write.
	usually = "PRAGMA busy_timeout=10000; PRAGMA secure_delete=FAST;"
)

// database is one connection to the file, which other processes may be using too.
//
// Its methods take no context: their work is bounded, and the driver
// would start a goroutine for each statement in order to watch one.
type database struct {
	path string
	mu   sync.Mutex // Held for a whole transaction.
	pool *sql.DB
	conn *sql.Conn
}

func open(dir string) (*database, error) {
	if !filepath.IsAbs(dir) {
		return nil, errors.New("the memory plugin was given no data folder")
	}
	db := &database{path: filepath.Join(dir, fileName)}
	var err error
	db.pool, err = sqlfile.Open(db.path, sqlfile.Schema{
		Steps: formats[:], Pragmas: "PRAGMA page_size=" + strconv.Itoa(pageSize) + ";",
		// The process may not write to the system's temporary folder.
		Options: "_pragma=secure_delete(FAST)&_pragma=temp_store(MEMORY)&_pragma=journal_size_limit(" + strconv.Itoa(maxLogSize) + ")",
	})
	if err != nil {
		return nil, db.explain(err)
	}
	if db.conn, err = db.pool.Conn(context.Background()); err != nil {
		return nil, errors.Join(db.explain(err), db.pool.Close())
	}
	return db, nil
}

func (db *database) close() error { return errors.Join(db.conn.Close(), db.pool.Close()) }

// durability is what a commit survives. Neither kind risks the rest of the file.
type durability string

const (
	survivesKill      durability = "PRAGMA synchronous=NORMAL;"
	survivesPowerLoss durability = "PRAGMA synchronous=FULL;"
)

func (db *database) read(body func() error) error { return db.transact("BEGIN", body) }

// write first empties a log that has grown long. SQLite does so on closing, which never happens here. Its
// checkpoint after a commit is no help either: only a later commit rewinds the log, and a kill comes first.
func (db *database) write(d durability, body func() error) error {
	begin := string(d)
	if log, err := os.Stat(db.path + "-wal"); err == nil && log.Size() > maxLogSize {
		begin += "PRAGMA wal_checkpoint(PASSIVE);"
	}
	return db.transact(begin+"BEGIN IMMEDIATE", body)
}

// erase is a write that leaves what it deletes in neither the file nor the log, unless another process keeps the log in use.
func (db *database) erase(body func() error) error {
	err := db.transact(string(survivesPowerLoss)+"PRAGMA secure_delete=ON; BEGIN IMMEDIATE", body)
	db.mu.Lock()
	defer db.mu.Unlock()
	_ = db.exec("PRAGMA busy_timeout=100; PRAGMA wal_checkpoint(TRUNCATE)") // The deletion holds without it.
	return errors.Join(err, db.exec(usually))
}

func (db *database) transact(begin string, body func() error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	err := db.exec(begin)
	if err == nil {
		err = body()
	}
	if err == nil {
		err = db.exec("COMMIT")
	}
	if err != nil {
		_ = db.exec("ROLLBACK") // It fails only where SQLite has rolled back already.
		return db.explain(err)
	}
	return nil
}

func (db *database) exec(query string, args ...any) error {
	_, err := db.conn.ExecContext(context.Background(), query, args...)
	return err
}

func (db *database) row(query string, args ...any) *sql.Row {
	return db.conn.QueryRowContext(context.Background(), query, args...)
}

// each scans every row of a query into fields, and then calls visit.
func (db *database) each(query string, args, fields []any, visit func()) error {
	rows, err := db.conn.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// idList is what follows IN.
func idList(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return "(" + strings.Join(texts, ",") + ")"
}

func (db *database) explain(err error) error { return sqlfile.Explain("the memory file", db.path, err) }
