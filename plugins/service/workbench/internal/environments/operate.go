package environments

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
)

// Record is an environment, as an operator sees it.
type Record struct {
	Name, Login  string
	Owner        int64
	Target, Home string
	// State is running, stopped, absent or unknown.
	State string

	engine string
}

func (e *Environments) records(ctx context.Context) ([]Record, error) {
	return store.Collect(ctx, e.DB, func(rows *sql.Rows, r *Record) error {
		err := rows.Scan(&r.Name, &r.Login, &r.Owner, &r.Target, &r.engine)
		r.Home, r.State = e.home(r.Name).Host, "absent"
		return err
	}, "SELECT environments.name, login, owner, target, engine FROM environments JOIN users ON users.id = owner ORDER BY 1")
}

// engine also reaches an environment that flags made, when this process wasn't given them.
func (e *Environments) engine(ctx context.Context, r Record) (*container.Engine, error) {
	engine, err := e.targets.Engine(ctx, r.Target)
	if r.Target == targets.FromFlags && (errors.Is(err, targets.ErrUnknown) || err == nil && engine.Engine != r.engine) && r.engine != "" {
		return container.Open(e.DataDir, r.Target, container.Settings{Name: r.Target, Engine: r.engine}, container.Secrets{})
	}
	return engine, err
}

// List gives all, each with its target's name. The error tells of the engines that couldn't be asked.
func (e *Environments) List(ctx context.Context) ([]Record, error) {
	all, problems := e.records(ctx)
	type answer struct {
		name    string
		running map[string]bool
		err     error
	}
	answers := map[string]answer{"": {name: "-"}}
	for i, r := range all {
		a, asked := answers[r.Target]
		if !asked {
			var engine *container.Engine
			if engine, a.err = e.engine(ctx, r); a.err == nil {
				a.name = engine.Name
				a.running, a.err = engine.List(ctx)
			}
			answers[r.Target], problems = a, errors.Join(problems, a.err)
		}
		switch runs, exists := a.running[r.Name]; {
		case a.err != nil:
			all[i].State = "unknown"
		case runs:
			all[i].State = "running"
		case exists:
			all[i].State = "stopped"
		}
		all[i].Target = cmp.Or(a.name, r.Target)
	}
	return all, problems
}

// Remove removes an environment's container, and with purge its home. Its owner's next session gets one on the active target.
// With force, an engine that can't be asked is no obstacle.
func (e *Environments) Remove(ctx context.Context, name string, purge, force bool) error {
	all, err := e.records(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(r Record) bool { return r.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no environment %q; `host workbench env ls` lists them", name)
	}
	if err := e.removeContainers(ctx, all[i], purge); err != nil && !force {
		return fmt.Errorf("%w; if that engine is gone for good, add --force", err)
	}
	if !purge {
		return e.settle(ctx, name, "", "")
	}
	if err := container.Purge(all[i].Home); err != nil {
		return err
	}
	_, err = e.DB.ExecContext(ctx, "DELETE FROM environments WHERE name = ?", name)
	return err
}

// removeContainers removes an environment's, and with all also those of its owner's projects, which mount the same home.
func (e *Environments) removeContainers(ctx context.Context, r Record, all bool) error {
	used := []string{r.Target}
	if all {
		others, err := store.Column[string](ctx, e.DB, "SELECT DISTINCT target FROM projects WHERE owner = ?", r.Owner)
		if err != nil {
			return err
		}
		used = append(used, others...)
	}
	for _, r.Target = range slices.DeleteFunc(used, func(id string) bool { return id == "" }) {
		engine, err := e.engine(ctx, r)
		if err != nil {
			return err
		}
		found, err := engine.List(ctx, container.OwnedBy(r.Owner))
		for name := range found {
			if all || name == r.Name {
				err = errors.Join(err, engine.Remove(ctx, name))
			}
		}
		if err != nil {
			return err
		} else if all {
			engine.Release(ctx, r.Owner)
		}
	}
	return nil
}
