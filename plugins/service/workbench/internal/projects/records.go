package projects

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/checkout"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// State is where a project stands.
type State string

// The states.
const (
	Building   State = "building"
	Running    State = "running"
	Stopped    State = "stopped"
	Reclaiming State = "reclaiming"
	// Reclaimed has only its archive.
	Reclaimed State = "reclaimed"
	// Failed didn't start or stop.
	Failed State = "failed"
	// Unavailable can't reach its repository, or get its archive back. It is never opened empty.
	Unavailable State = "unavailable"
	// Blocked has work that couldn't be saved.
	Blocked State = "blocked"
)

// Project is one as its owner sees it.
type Project struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Repository string `json:"repository"`
	// Target is empty on the host.
	Target string `json:"target"`
	// Dir is where its sessions best start, as they name it.
	Dir     string `json:"dir"`
	State   State  `json:"state"`
	Problem string `json:"problem"`
	// Pending is what is blocked: "reclaim", "rebuild" or "delete".
	Pending string `json:"pending"`
	// Progress says what is being done to it, if anything.
	Progress string           `json:"progress"`
	Saved    []checkout.Saved `json:"saved"`
	ActiveAt time.Time        `json:"active_at"`

	owner    bench.User
	root     string
	retained sql.NullInt64
}

func (p Project) base() string {
	if p.Target == "" {
		return p.root
	}
	return "/workspace"
}

func (ps *Projects) find(ctx context.Context, where string, args ...any) ([]Project, error) {
	return store.Collect(ctx, ps.DB, func(rows *sql.Rows, p *Project) error {
		var saved []byte
		var active int64
		err := rows.Scan(&p.ID, &p.owner.ID, &p.owner.Login, &p.Name, &p.Repository, &p.Target, &p.root, &p.State, &p.Problem, &p.Pending, &saved, &p.retained, &active)
		if p.ActiveAt, p.Dir, p.Progress = time.UnixMilli(active), p.base(), ps.liveOf(p.ID).progress(); p.Repository != "" {
			p.Dir = path.Join(p.Dir, checkout.Folder(p.Repository))
		}
		return errors.Join(err, json.Unmarshal(saved, &p.Saved))
	}, `SELECT p.id, owner, login, p.name, repository, target, root, state, problem, pending, saved, retained, active_at
		FROM projects p JOIN users ON users.id = owner WHERE `+where+" ORDER BY p.rowid", args...)
}

func (ps *Projects) get(ctx context.Context, id string) (Project, error) {
	found, err := ps.find(ctx, "p.id = ?", id)
	if err != nil {
		return Project{}, err
	} else if len(found) == 0 {
		return Project{}, bench.ErrNotFound
	}
	return found[0], nil
}

// Owned fails for a project that is missing or somebody else's.
func (ps *Projects) Owned(ctx context.Context, owner int64, id string) error {
	p, err := ps.get(ctx, id)
	if err == nil && p.owner.ID != owner {
		return bench.ErrNotFound
	}
	return err
}

// update also writes as the server stops.
func (ps *Projects) update(id, assignments string, args ...any) error {
	_, err := ps.DB.ExecContext(context.Background(), "UPDATE projects SET "+assignments+" WHERE id = ?", append(args, id)...) //nolint:gosec // They are constants.
	return err
}

func (ps *Projects) enter(id string, state State) error {
	return ps.update(id, "state = ?, problem = '', pending = '', active_at = ?", state, time.Now().UnixMilli())
}

// fail notes why a project is in a state, and gives that as a refusal.
func (ps *Projects) fail(id string, state State, pending string, cause error) error {
	problem := cause.Error()
	if refusal, ok := errors.AsType[*bench.Refusal](cause); ok {
		problem = refusal.Message
	}
	code := "project_unavailable"
	if state == Blocked {
		code = "preserve_failed"
	}
	return errors.Join(conflict(code, "%s", problem), ps.update(id, "state = ?, problem = ?, pending = ?", state, problem, pending))
}
