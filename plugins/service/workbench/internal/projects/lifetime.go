package projects

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Lifetime holds for all projects.
type Lifetime struct {
	MaxRunning  int `json:"max_running"`
	StopMinutes int `json:"stop_minutes"`
	ReclaimDays int `json:"reclaim_days"`
}

func (ps *Projects) lifetime(ctx context.Context) (l Lifetime, err error) {
	err = ps.DB.QueryRowContext(ctx, "SELECT max_running, stop_minutes, reclaim_days FROM project_lifetime").Scan(&l.MaxRunning, &l.StopMinutes, &l.ReclaimDays)
	if errors.Is(err, sql.ErrNoRows) {
		return Lifetime{MaxRunning: 3, StopMinutes: 60, ReclaimDays: 7}, nil
	}
	return l, err
}

func (ps *Projects) serveLifetime(c *bench.Call) error {
	l, err := ps.lifetime(c.Request.Context())
	if err != nil {
		return err
	}
	return c.Reply(l)
}

func (ps *Projects) serveSetLifetime(c *bench.Call) error {
	var l Lifetime
	if err := c.Decode(&l); err != nil {
		return err
	}
	invalid := func(why string) error { return bench.Refuse(http.StatusBadRequest, "invalid_settings", "%s", why) }
	switch {
	case l.MaxRunning < 1 || l.MaxRunning > maxProjects:
		return invalid("from 1 to 1000 projects may run at once")
	case l.ReclaimDays < 1 || l.ReclaimDays > 3650:
		return invalid("the idle reclaim must be from 1 to 3650 days")
	case l.StopMinutes < 1 || l.StopMinutes >= l.ReclaimDays*24*60:
		return invalid("the idle stop must be at least a minute, and shorter than the idle reclaim")
	}
	if _, err := ps.DB.ExecContext(c.Request.Context(), "REPLACE INTO project_lifetime (rowid, max_running, stop_minutes, reclaim_days) VALUES (1, ?, ?, ?)",
		l.MaxRunning, l.StopMinutes, l.ReclaimDays); err != nil {
		return err
	}
	return c.Reply(l)
}

// Reconcile settles what an earlier server has left, before anything is served. A project that it can't settle says why.
func (ps *Projects) Reconcile() error {
	left, err := ps.find(ps.Life, "retained IS NOT NULL OR state IN (?, ?, ?, ?)", Building, Running, Reclaiming, Failed)
	ps.each(left, func(p Project) error {
		if err := ps.mend(p); err != nil {
			return ps.fail(p.ID, Unavailable, "", err)
		}
		return ps.stop(p)
	})
	return err
}

func (ps *Projects) each(all []Project, do func(Project) error) {
	var doing sync.WaitGroup
	for _, p := range all {
		doing.Go(func() {
			if err := do(p); err != nil {
				ps.Log.Warn("a project needs its owner", "project", p.ID, "owner", p.owner.Login, "error", err)
			}
		})
	}
	doing.Wait()
}

// Watch sweeps until the server stops.
func (ps *Projects) Watch() {
	ps.working.Go(func() {
		for tick := time.Tick(30 * time.Second); ; {
			select {
			case now := <-tick:
				ps.Sweep(now)
			case <-ps.Life.Done():
				return
			}
		}
	})
}

var errNotDue = errors.New("it isn't due")

// mayRun includes a project whose stop has failed.
func mayRun(p Project) bool { return p.State == Running || p.State == Failed }

// Sweep stops the projects that are idle, and reclaims those that have long been stopped, one at a time.
func (ps *Projects) Sweep(now time.Time) {
	limits, err := ps.lifetime(ps.Life)
	all, findErr := ps.find(ps.Life, "state IN (?, ?, ?)", Running, Stopped, Failed)
	if err != nil || findErr != nil {
		ps.Log.Debug("no sweep", "error", errors.Join(err, findErr))
		return
	}
	due := func(p Project) error {
		switch {
		case mayRun(p) && ps.liveOf(p.ID).box.Idle(now).Minutes() >= float64(limits.StopMinutes):
		case p.State != Stopped, now.Before(p.ActiveAt.AddDate(0, 0, limits.ReclaimDays)):
			return errNotDue
		case p.Repository == "" && hasFiles(p): // They could go nowhere.
			return errNotDue
		}
		return nil
	}
	for _, p := range all {
		w, err := ps.begin(p.ID, due, func(p Project) error {
			if mayRun(p) {
				return ps.stop(p)
			}
			return ps.reclaim(p, unasked, false)
		})
		if err == nil && w.wait(context.Background()) != nil {
			ps.Log.Warn("a project needs its owner", "project", p.ID, "owner", p.owner.Login, "error", w.err)
		}
	}
}

// Close waits for all work, which the end of the server's life cuts short, and stops all projects.
func (ps *Projects) Close() error {
	ps.mu.Lock()   // Whatever has begun is counted once this is had.
	ps.mu.Unlock() //nolint:staticcheck // See above.
	ps.working.Wait()
	running, err := ps.find(context.Background(), "state IN (?, ?)", Running, Failed)
	ps.each(running, ps.stop)
	return err
}
