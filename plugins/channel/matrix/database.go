//go:build goolm

package main

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/id"
	"modernc.org/sqlite"

	"github.com/reef/reef/plugins/internal/dbformat"
	"github.com/reef/reef/proto/stored/sqlfile"
)

const (
	options  = "_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_txlock=immediate&_time_format=sqlite"
	lockPoll = 10 * time.Millisecond
	// pickleKey is no secret: mautrix wants one, and it is the private folder that guards the keys.
	pickleKey = "reef"
)

// tables are Reef's own, beside those of mautrix.
const tables = `
	-- Rooms that were seen to be encrypted, with a digest of the devices that have the bot's current key.
	CREATE TABLE reef_encrypted (room TEXT PRIMARY KEY, audience BLOB);
	-- The private chat with each person to whom the bot has written.
	CREATE TABLE reef_direct (user TEXT PRIMARY KEY, room TEXT NOT NULL);
	-- Rooms to join or to leave, and those that the bot is in on trial.
	CREATE TABLE reef_invitation (room TEXT PRIMARY KEY, inviter TEXT NOT NULL, step TEXT NOT NULL);
	-- Messages whose key hasn't come.
	CREATE TABLE reef_waiting (event TEXT PRIMARY KEY, room TEXT NOT NULL, session TEXT NOT NULL, position INTEGER NOT NULL, since INTEGER NOT NULL);
	CREATE INDEX reef_waiting_room ON reef_waiting (room);
	-- Rooms that couldn't be read, and where to go on in each.
	CREATE TABLE reef_behind (room TEXT PRIMARY KEY, token TEXT NOT NULL, event TEXT NOT NULL);
	-- When the bot started from now, in milliseconds.
	CREATE TABLE reef_start (at INTEGER NOT NULL);`

// database is what one device must remember. The daemon's process and a command's may have it open at once.
type database struct {
	*dbutil.Database
	device id.DeviceID
	// turn lets one of this process's goroutines at a time take the lock.
	turn chan struct{}
	lock *flock.Flock
}

func openDatabase(ctx context.Context, dir string, user id.UserID, device id.DeviceID) (*database, error) {
	sum := sha256.Sum256(fmt.Append(nil, user, " ", device))
	path := filepath.Join(dir, fmt.Sprintf("device-%x", sum[:8]))
	steps := [dbformat.Matrix]string{tables}
	pool, err := sqlfile.Open(path+".db", sqlfile.Schema{Steps: steps[:], Options: options})
	if err != nil {
		return nil, sqlfile.Explain("its keys' file", path+".db", err)
	}
	db := &database{device: device, turn: make(chan struct{}, 1), lock: flock.New(path + ".lock")}
	if db.Database, err = dbutil.NewWithDB(pool, "sqlite3"); err == nil {
		err = db.exclusively(ctx, func(store *crypto.SQLCryptoStore) error { return store.DB.Upgrade(ctx) })
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("its keys in %s can't be opened: %w", dir, err), pool.Close())
	}
	return db, nil
}

// exclusively lends the keys to one user at a time, across processes. Each gets a new store,
// because a store caches ratchets that another process may since have turned.
func (db *database) exclusively(ctx context.Context, use func(*crypto.SQLCryptoStore) error) error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if _, err := db.lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer db.lock.Close()
	return use(crypto.NewSQLCryptoStore(db.Database, dbutil.NoopLogger, "", db.device, []byte(pickleKey)))
}

func (db *database) run(ctx context.Context, statement string, args ...any) error {
	_, err := db.Exec(ctx, statement, args...)
	return err
}

// lookUp gives the one value that a query selects, or zero if there is no such row.
func lookUp[T any](ctx context.Context, db *database, query string, args ...any) (value T, err error) {
	if err = db.QueryRow(ctx, query, args...).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return value, err
}

// list gives the rows of a query. fields says where in a T the columns go.
func list[T any](ctx context.Context, db *database, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, query, args...)
	return dbutil.NewRowIterWithError(rows, func(row dbutil.Scannable) (value T, err error) {
		err = row.Scan(fields(&value)...)
		return value, err
	}, err).AsList()
}

func isStorage(err error) bool {
	_, ok := errors.AsType[*sqlite.Error](err)
	return ok
}
