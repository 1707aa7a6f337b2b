package projects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/checkout"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
)

// admit takes one of the owner's places among running projects, under the projects' lock.
func (ps *Projects) admit(p Project) error {
	if p.State == Running {
		return nil
	}
	limits, err := ps.lifetime(ps.Life)
	if err != nil {
		return err
	}
	running, err := ps.find(ps.Life, "owner = ? AND state IN (?, ?)", p.owner.ID, Building, Running)
	if err != nil {
		return err
	}
	if len(running) >= limits.MaxRunning {
		now := time.Now()
		slices.SortStableFunc(running, func(a, b Project) int {
			return cmp.Compare(ps.liveOf(b.ID).box.Idle(now), ps.liveOf(a.ID).box.Idle(now))
		})
		refusal := conflict("run_limit", "as many of your projects are running as may (%d); stop one first", limits.MaxRunning)
		refusal.Detail = running // The longest idle is first.
		return refusal
	}
	return ps.enter(p.ID, Building)
}

// build makes whatever is missing of a project that has been admitted, and opens it.
func (ps *Projects) build(p Project) error {
	l := ps.liveOf(p.ID)
	if l.open.Load() {
		return nil
	}
	if err := ps.mend(p); err != nil {
		return ps.fail(p.ID, Unavailable, "", err)
	}
	if err := ps.clone(p); err != nil {
		return ps.fail(p.ID, Unavailable, "", err)
	}
	l.report("Starting")
	l.turn.Lock()
	defer l.turn.Unlock()
	if _, err := ps.start(p); err != nil {
		return ps.fail(p.ID, Failed, "", err)
	}
	l.open.Store(true)
	return ps.enter(p.ID, Running)
}

// clone works beside the root, so that no half of a checkout is ever in it.
func (ps *Projects) clone(p Project) error {
	if _, err := os.Lstat(p.root); err != nil {
		return fmt.Errorf("the project's folder is missing; restore it from a backup: %w", err)
	}
	dir := filepath.Join(p.root, checkout.Folder(p.Repository))
	if _, err := os.Lstat(dir); p.Repository == "" || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ps.liveOf(p.ID).report("Cloning the repository")
	remote, err := ps.remote(ps.Life, p.owner, p.Repository)
	if err != nil {
		return err
	}
	return withScratch(p, func(scratch string) error {
		tips, err := remote.Clone(ps.Life, scratch)
		if err == nil {
			err = ps.update(p.ID, "cloned = ?", tips)
		}
		if err != nil {
			return err
		}
		return os.Rename(scratch, dir)
	})
}

// beside is a folder next to a project's root, which its container can't see.
func beside(p Project, purpose string) string {
	return filepath.Join(filepath.Dir(p.root), "."+p.ID+"."+purpose)
}

func withScratch(p Project, use func(dir string) error) error {
	dir := beside(p, "scratch")
	if err := errors.Join(container.Purge(dir), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	defer container.Purge(dir) //nolint:errcheck // The next use tries again.
	return use(dir)
}

// quiesce returns once none of a project's sessions runs, and nothing in its container.
func (ps *Projects) quiesce(ctx context.Context, p Project) error {
	l := ps.liveOf(p.ID)
	l.report("Stopping")
	l.open.Store(false)
	if err := ps.endSessions(ctx, p); err != nil {
		return err
	}
	if p.Target == "" {
		return nil
	}
	engine, err := ps.targets.Engine(ctx, p.Target)
	if err != nil {
		return err
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	return l.box.Stop(ctx, engine, containerName(p))
}

// endSessions goes on until nothing holds the project, since a session may have been starting.
func (ps *Projects) endSessions(ctx context.Context, p Project) error {
	for range 100 {
		if err := ps.Sessions.EndIn(ctx, p.owner.ID, p.ID, false); err != nil || ps.liveOf(p.ID).box.Idle(time.Now()) > 0 {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("something in the project is still in use; try again")
}

func (ps *Projects) removeContainer(p Project) error {
	if p.Target == "" {
		return nil
	}
	engine, err := ps.targets.Engine(ps.Life, p.Target)
	if err != nil {
		return err
	}
	return engine.Remove(ps.Life, containerName(p))
}

func (ps *Projects) stop(p Project) error {
	if err := ps.quiesce(context.WithoutCancel(ps.Life), p); err != nil {
		ps.liveOf(p.ID).box.Hold()() // The sweep tries again after the idle time.
		return ps.fail(p.ID, Failed, "", err)
	}
	if p.State == Reclaimed {
		return nil
	}
	return ps.enter(p.ID, Stopped)
}

// reclaim leaves a project only its archive.
func (ps *Projects) reclaim(p Project, action string, discard bool) error {
	if err := ps.mend(p); err != nil {
		return ps.fail(p.ID, Unavailable, "", err)
	}
	if _, err := ps.secure(p, action, discard); err != nil {
		return err
	}
	ps.liveOf(p.ID).report("Removing the old files")
	for _, step := range ps.emptying(p) {
		ps.beforeStep(step.name)
		if err := step.do(); err != nil {
			return ps.fail(p.ID, Unavailable, "", errors.Join(fmt.Errorf("couldn't %s: %w", step.name, err), ps.mend(p)))
		}
	}
	return nil
}

func (ps *Projects) rebuild(p Project, discard bool) (err error) {
	if err := ps.reclaim(p, "rebuild", discard); err != nil {
		return err
	}
	ps.mu.Lock()
	p.State = Reclaimed
	err = ps.admit(p)
	ps.mu.Unlock()
	if err != nil {
		return err
	}
	return ps.build(p)
}

// delete removes all of a project. The record goes last, so that one that was cut short can be done again.
func (ps *Projects) delete(p Project, force bool) ([]checkout.Saved, error) {
	saved, err := ps.secure(p, "delete", force)
	if err == nil {
		err = ps.removeContainer(p)
	}
	if err != nil && force {
		ps.Log.Warn("a deleted project's container may be left", "name", containerName(p), "error", err)
	} else if _, noted := errors.AsType[*bench.Refusal](err); noted {
		return nil, err
	} else if err != nil {
		return nil, ps.fail(p.ID, Failed, "", err)
	}
	ps.liveOf(p.ID).report("Deleting")
	err = errors.Join(ps.Sessions.EndIn(ps.Life, p.owner.ID, p.ID, true), discardFiles(p))
	for _, dir := range []string{p.root, archive.Retained(p.root), beside(p, "scratch"), beside(p, "displaced")} {
		if err == nil {
			err = container.Purge(dir)
		}
	}
	if err != nil {
		return nil, ps.fail(p.ID, Failed, "", err)
	}
	_, err = ps.DB.ExecContext(context.Background(), "DELETE FROM roots WHERE path = ?2; DELETE FROM projects WHERE id = ?1", p.ID, p.root)
	return saved, err
}
