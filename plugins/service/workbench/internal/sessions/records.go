package sessions

import (
	"context"
	"database/sql"
	"net/http"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const columns = "id, owner, kind, name, runtime, command, bypass, dir, root, project, parent, created_at, updated_at"

// Get fails with [bench.ErrNotFound] for a session that is somebody else's.
func (s *Sessions) Get(ctx context.Context, owner int64, id string) (bench.Session, error) {
	found, err := s.find(ctx, "id = ? AND owner = ?", id, owner)
	if err != nil {
		return bench.Session{}, err
	} else if len(found) == 0 {
		return bench.Session{}, bench.ErrNotFound
	}
	return found[0], nil
}

// find gives the sessions that meet a condition, the latest to change first.
func (s *Sessions) find(ctx context.Context, condition string, args ...any) ([]bench.Session, error) {
	return store.Collect(ctx, s.DB, func(rows *sql.Rows, r *bench.Session) error {
		var created, updated int64
		err := rows.Scan(&r.ID, &r.Owner, &r.Kind, &r.Name, &r.Runtime, &r.Command, &r.Bypass, &r.Dir, &r.Root, &r.Project, &r.Parent, &created, &updated)
		r.CreatedAt, r.UpdatedAt = time.UnixMilli(created), time.UnixMilli(updated)
		return err
	}, "SELECT "+columns+" FROM sessions WHERE "+condition+" ORDER BY updated_at DESC", args...)
}

// insert binds the root and stores the record, or does neither.
func (s *Sessions) insert(ctx context.Context, r bench.Session) error {
	tx, err := s.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It fails after the commit.
	var count int
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM sessions WHERE owner = ?", r.Owner).Scan(&count); err != nil {
		return err
	} else if count >= maxSessions {
		return bench.Refuse(http.StatusConflict, "too_many_sessions", "you have %d sessions; delete some first", count)
	}
	if err := bind(ctx, tx, r); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "INSERT INTO sessions ("+columns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		r.ID, r.Owner, r.Kind, r.Name, r.Runtime, r.Command, r.Bypass, r.Dir, r.Root, r.Project, r.Parent, r.CreatedAt.UnixMilli(), r.UpdatedAt.UnixMilli(),
	); err != nil {
		return err
	}
	return tx.Commit()
}
