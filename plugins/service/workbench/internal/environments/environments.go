// Package environments gives each account a container of its own, with a home that outlives it.
package environments

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
)

const prefix = "reef-"

// Environments is a [bench.Places] that knows no projects.
type Environments struct {
	*bench.Bench
	targets *targets.Targets
	host    bench.Place
	// boxes has a *box for each name.
	boxes    sync.Map
	sweeping sync.WaitGroup
}

type box struct {
	sync.Mutex
	container.Box
}

// New takes the place that everyone gets while there is no target at all.
func New(b *bench.Bench, all *targets.Targets, host bench.Place) *Environments {
	return &Environments{Bench: b, targets: all, host: host}
}

// lock gives an environment's box, to be unlocked.
func (e *Environments) lock(name string) *box {
	b := e.box(name)
	b.Lock()
	return b
}

func (e *Environments) box(name string) *box {
	stored, _ := e.boxes.LoadOrStore(name, new(box))
	return stored.(*box)
}

// Home gives a user's, which their projects' containers share.
func (e *Environments) Home(ctx context.Context, user bench.User) (container.Mount, error) {
	login := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(user.Login), "-")
	var name string
	err := e.DB.QueryRowContext(ctx, "SELECT name FROM environments WHERE owner = ?", user.ID).Scan(&name)
	if errors.Is(err, sql.ErrNoRows) {
		err = e.DB.QueryRowContext(ctx, `INSERT INTO environments (owner, name, target, engine) VALUES (?, ?, '', '')
			ON CONFLICT (owner) DO UPDATE SET name = name RETURNING name`, user.ID, fmt.Sprintf("%s%.30s-%d", prefix, login, user.ID)).Scan(&name)
	}
	return e.home(name), err
}

func (e *Environments) home(name string) container.Mount {
	return container.Mount{Host: filepath.Join(container.Storage(e.DataDir), name), Path: "/home/" + strings.TrimPrefix(name, prefix)}
}

// Place starts a user's environment where it is, and a new one on the active target.
func (e *Environments) Place(ctx context.Context, user bench.User) (bench.Place, error) {
	all, err := e.targets.All(ctx)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return e.host, nil
	}
	home, err := e.Home(ctx, user)
	if err != nil {
		return nil, err
	}
	spec := container.Spec{Name: filepath.Base(home.Host), Owner: user.ID, Home: home, Base: home}
	b := e.lock(spec.Name)
	defer b.Unlock()
	var id string
	if err := e.DB.QueryRowContext(ctx, "SELECT target FROM environments WHERE owner = ?", user.ID).Scan(&id); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(all, func(target targets.Target) bool { return target.ID == id }) {
		return e.start(b, id, spec)
	}
	if err := e.targets.WithActive(ctx, func(active targets.Target) error {
		id = active.ID
		return e.settle(ctx, spec.Name, id, active.Engine)
	}); err != nil {
		return nil, err
	}
	place, err := e.start(b, id, spec)
	if err != nil { // A target that never worked must not keep them.
		return nil, errors.Join(err, e.settle(context.WithoutCancel(ctx), spec.Name, "", ""))
	}
	return place, nil
}

// start goes on if the caller leaves, since a pull may take longer than they wait.
func (e *Environments) start(b *box, target string, spec container.Spec) (bench.Place, error) {
	engine, err := e.targets.Engine(e.Life, target)
	if err != nil {
		return nil, err
	}
	if !b.Up() { // The flags may name another engine by now.
		if err := e.settle(e.Life, spec.Name, target, engine.Engine); err != nil {
			return nil, err
		}
	}
	place, err := b.Start(e.Life, e.Log, engine, spec)
	if err != nil {
		return nil, err
	}
	return place, nil
}

func (e *Environments) settle(ctx context.Context, name, target, engine string) error {
	_, err := e.DB.ExecContext(ctx, "UPDATE environments SET target = ?, engine = ? WHERE name = ?", target, engine, name)
	return err
}

// Watch stops what an earlier server has left running, and then whatever is idle, until the server stops.
func (e *Environments) Watch() {
	e.sweeping.Go(func() {
		e.stopWhere(e.Life, func(b *box, _ *container.Engine) bool { return !b.Up() })
		for tick := time.Tick(30 * time.Second); ; {
			select {
			case now := <-tick:
				e.Sweep(now)
			case <-e.Life.Done():
				return
			}
		}
	})
}

// Sweep stops the environments that have been idle for as long as their targets allow.
func (e *Environments) Sweep(now time.Time) {
	e.stopWhere(e.Life, func(b *box, engine *container.Engine) bool {
		return b.Up() && engine.IdleMinutes > 0 && b.Idle(now).Minutes() >= float64(engine.IdleMinutes)
	})
}

// Close stops all that run.
func (e *Environments) Close() error {
	e.sweeping.Wait()
	e.stopWhere(context.Background(), func(b *box, _ *container.Engine) bool { return b.Up() })
	return nil
}

func (e *Environments) stopWhere(ctx context.Context, due func(*box, *container.Engine) bool) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			e.Log.Warn("an environment wasn't stopped", "error", err)
		}
	}
	all, err := e.records(ctx)
	report(err)
	var stopping sync.WaitGroup
	for _, record := range slices.DeleteFunc(all, func(r Record) bool { return r.Target == "" }) {
		stopping.Go(func() {
			b := e.lock(record.Name)
			defer b.Unlock()
			engine, err := e.engine(ctx, record)
			if err == nil && due(b, engine) {
				err = b.Stop(ctx, engine, record.Name)
			}
			report(err)
		})
	}
	stopping.Wait()
}
