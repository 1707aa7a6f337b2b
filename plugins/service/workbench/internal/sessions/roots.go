package sessions

import (
	"context"
	"database/sql"
	"errors"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// objection is why the catalog doesn't give a root to an owner alone.
type objection string

func (o objection) Error() string { return string(o) }

const (
	errTaken       objection = "another account keeps its sessions there; pick a folder of your own"
	errQuarantined objection = "the catalog gives it to several accounts, so it is closed to all until `host workbench roots` settles that"
	errUnclaimed   objection = "the catalog no longer gives it to you"
)

func refuseObjection(err error) error {
	if errors.As(err, new(objection)) {
		return archive.Unavailable(err)
	}
	return err
}

type querier interface {
	QueryRowContext(context.Context, string, ...any) *sql.Row
}

// checkClaim fails with an [objection] unless a root is this owner's alone.
func checkClaim(ctx context.Context, db querier, root string, owner int64) error {
	var all, own int
	err := db.QueryRowContext(ctx, "SELECT count(*), count(*) FILTER (WHERE owner = ?) FROM roots WHERE path = ?", owner, root).Scan(&all, &own)
	switch {
	case err != nil:
		return err
	case all == 0:
		return errUnclaimed
	case own == 0:
		return errTaken
	case all > 1:
		return errQuarantined
	}
	return nil
}

// bind gives a root that nobody has to a session's owner.
func bind(ctx context.Context, tx *sql.Tx, session bench.Session) error {
	if err := checkClaim(ctx, tx, session.Root, session.Owner); !errors.Is(err, errUnclaimed) {
		return refuseObjection(err)
	}
	if err := archive.Check(session.Root); err != nil {
		return archive.Unavailable(err)
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO roots (path, owner) VALUES (?, ?)", session.Root, session.Owner)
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
	if err := checkClaim(context.Background(), s.DB, session.Root, session.Owner); err != nil {
		return nil, refuseObjection(err)
	}
	folder, err := archive.Open(session, shelf)
	if err != nil {
		return nil, archive.Unavailable(err)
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
