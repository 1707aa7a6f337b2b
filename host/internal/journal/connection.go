package journal

import (
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/reef/reef/proto/stored/sqlfile"
)

// connection is locked while it is in use.
type connection struct {
	sync.Mutex
	path       string
	db         *sql.DB
	statements map[string]*sql.Stmt
	closed     bool
	// unsynced is how its commits are set to be made. It opens syncing them.
	unsynced bool
}

func (c *connection) open() (err error) {
	if c.closed {
		return errors.New("it is closed")
	} else if c.db == nil {
		c.statements = map[string]*sql.Stmt{}
		c.db, err = openDatabase(c.path)
	}
	return err
}

func (c *connection) read(f func(*Tx) error) error { return c.transact("BEGIN", c.unsynced, f) }

func (c *connection) write(synced bool, f func(*Tx) error) error {
	return c.transact("BEGIN IMMEDIATE", !synced, f)
}

func (c *connection) transact(begin string, unsynced bool, f func(*Tx) error) (err error) {
	defer func() { err = sqlfile.Explain("the journal", c.path, err) }()
	if err := c.open(); err != nil {
		return err
	}
	if unsynced != c.unsynced { // A pragma acts when it is prepared, so this one can't be kept.
		if _, err := c.db.Exec("PRAGMA synchronous = " + map[bool]string{false: "FULL", true: "NORMAL"}[unsynced]); err != nil {
			return err
		}
		c.unsynced = unsynced
	}
	tx := &Tx{db: c.db, statements: c.statements, now: time.Now()}
	if err := tx.exec(begin); err != nil {
		return err
	}
	if err = f(tx); err == nil {
		err = tx.exec("COMMIT")
	}
	if err != nil {
		_ = tx.exec("ROLLBACK") // SQLite may have rolled back already.
	}
	return err
}

func (c *connection) close() error {
	c.Lock()
	defer c.Unlock()
	if c.closed = true; c.db == nil {
		return nil
	}
	return c.db.Close()
}
