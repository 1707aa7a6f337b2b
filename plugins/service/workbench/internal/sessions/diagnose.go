package sessions

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// Root is a workspace, as the diagnostics show it.
type Root struct {
	Path     string `json:"path"`
	Owner    int64  `json:"owner"`
	Login    string `json:"login"`
	Sessions int    `json:"sessions"`
	// Problem says why it is unavailable, if it is.
	Problem string `json:"problem"`
}

// Everyone stands for all owners.
const Everyone = 0

// Diagnose checks each root that an owner has a claim to or a session in. It looks nowhere else, and creates nothing.
func Diagnose(ctx context.Context, db *sql.DB, owner int64) ([]Root, error) {
	roots, err := store.Collect(ctx, db, func(rows *sql.Rows, r *Root) error { return rows.Scan(&r.Path, &r.Owner, &r.Login, &r.Sessions) }, `
		SELECT path, owner, login, sum(one) FROM (SELECT path, owner, 0 AS one FROM roots UNION ALL SELECT root, owner, 1 FROM sessions)
		JOIN users ON users.id = owner WHERE ?1 IN (owner, ?2) GROUP BY path, owner ORDER BY path, owner`, owner, Everyone)
	for i, root := range roots {
		problem := checkClaim(ctx, db, root.Path, root.Owner)
		switch {
		case problem == nil:
			problem = archive.Check(root.Path)
		case errors.Is(problem, errTaken):
			problem = errUnclaimed
		case !errors.As(problem, new(objection)):
			return nil, problem
		}
		if problem != nil {
			roots[i].Problem = problem.Error()
		}
	}
	return roots, err
}

// Revalidate logs the roots that are unavailable.
func (s *Sessions) Revalidate(ctx context.Context) error {
	roots, err := Diagnose(ctx, s.DB, Everyone)
	for _, root := range roots {
		if root.Problem != "" {
			s.Log.Warn("workspace_persistence_unavailable", "root", root.Path, "owner", root.Login, "sessions", root.Sessions, "problem", root.Problem)
		}
	}
	return err
}

func (s *Sessions) servePersistence(c *bench.Call) error {
	roots, err := Diagnose(c.Request.Context(), s.DB, c.User.ID)
	if err != nil {
		return err
	}
	records := 0
	for _, root := range roots {
		records += root.Sessions
	}
	failing := slices.DeleteFunc(slices.Clone(roots), func(root Root) bool { return root.Problem == "" })
	return c.Reply(map[string]any{"sessions": records, "roots": roots, "unavailable": failing})
}
