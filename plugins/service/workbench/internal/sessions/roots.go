package sessions

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

var (
	errTaken       = errors.New("another account keeps its sessions there; pick a folder of your own")
	errQuarantined = errors.New("the catalog gives it to several accounts, so it is closed to all until `host workbench roots` settles that")
	errUnclaimed   = errors.New("the catalog no longer gives it to you")
)

func unavailable(cause error) *bench.Refusal {
	refusal := bench.Refuse(http.StatusConflict, "workspace_persistence_unavailable", "this folder can't keep sessions: %v", cause)
	refusal.Detail = map[string]bool{"retryable": true, "unsafe": errors.Is(cause, archive.ErrUnsafe)}
	return refusal
}

type querier interface {
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

// claims says why the catalog doesn't give a root to this owner alone, if it doesn't.
func claims(ctx context.Context, db querier, root string, owner int64) (objection, err error) {
	var all, own int
	err = db.QueryRowContext(ctx, "SELECT count(*), count(*) FILTER (WHERE owner = ?) FROM roots WHERE path = ?", owner, root).Scan(&all, &own)
	switch {
	case all == 0:
		return errUnclaimed, err
	case own == 0:
		return errTaken, err
	case all > 1:
		return errQuarantined, err
	}
	return nil, err
}

// bind gives a root that nobody has to a session's owner.
func bind(ctx context.Context, tx *sql.Tx, session bench.Session) error {
	objection, err := claims(ctx, tx, session.Root, session.Owner)
	switch {
	case err != nil || objection == nil:
		return err
	case !errors.Is(objection, errUnclaimed):
		return unavailable(objection)
	}
	if err := archive.Check(session.Root); err != nil {
		return unavailable(err)
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO roots (path, owner) VALUES (?, ?)", session.Root, session.Owner)
	return err
}

// release frees a root once its owner has no session there.
func (s *Sessions) release(ctx context.Context, session bench.Session) error {
	_, err := s.DB.ExecContext(ctx, `DELETE FROM roots WHERE path = ?1 AND owner = ?2
		AND NOT EXISTS (SELECT 1 FROM sessions WHERE owner = ?2 AND root = ?1)`, session.Root, session.Owner)
	return err
}

// Archive opens one of a session's folders in its root's archive, which it creates if need be.
func (s *Sessions) Archive(session bench.Session, shelf bench.Shelf) (bench.Folder, error) {
	// Engines also write as the server stops.
	objection, err := claims(context.Background(), s.DB, session.Root, session.Owner)
	if err != nil {
		return nil, err
	} else if objection != nil {
		return nil, unavailable(objection)
	}
	folder, err := archive.Open(session, shelf)
	if err != nil {
		return nil, unavailable(err)
	}
	return folder, nil
}

// Give makes a root that is in the catalog one account's alone. Others keep their records, and can't reach their files there.
func Give(ctx context.Context, db *sql.DB, root string, owner int64) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after the commit.
	var known bool
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM users WHERE id = ?2)
		AND ?1 IN (SELECT path FROM roots UNION SELECT root FROM sessions)`, root, owner).Scan(&known); err != nil {
		return err
	} else if !known {
		return errors.New("the catalog has no such folder, or that account has never signed in")
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM roots WHERE path = ?", root); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "INSERT INTO roots (path, owner) VALUES (?, ?)", root, owner); err != nil {
		return err
	}
	return tx.Commit()
}
