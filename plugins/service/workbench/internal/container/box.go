package container

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// revision changes with how containers are made, so that older ones are made anew.
const revision = 2

// Activity knows since when a place has been idle.
type Activity struct {
	mu    sync.Mutex
	holds int
	last  time.Time
}

// Hold keeps it from being idle.
func (a *Activity) Hold() (release func()) {
	add := func(holds int) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.holds, a.last = a.holds+holds, time.Now()
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// Idle says for how long nothing has held it. It is 0 while something does.
func (a *Activity) Idle(now time.Time) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.holds > 0 {
		return 0
	}
	return max(1, now.Sub(a.last))
}

// Box is one container over the life of a server. Its user calls one of Start and Stop at a time.
type Box struct {
	Activity
	// up says that this server has started it. One that runs otherwise still has the processes of a server that crashed.
	up bool
}

// Up says that it was started, and not stopped since.
func (b *Box) Up() bool { return b.up }

// Start makes the container run, and creates it if it is missing, or is stopped and no longer as its target has it.
func (b *Box) Start(ctx context.Context, log *slog.Logger, e *Engine, spec Spec) (*Place, error) {
	defer b.Hold()()
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	place := &Place{Activity: &b.Activity, engine: e, spec: spec, log: log}
	found, err := e.List(ctx, label("name", spec.Name))
	if err == nil && (!b.up || !found[spec.Name]) {
		err = place.boot(ctx, found)
		b.up = err == nil
	}
	if err != nil {
		log.Error("a container didn't start", "name", spec.Name, "target", e.Name, "error", err)
		return nil, bench.Refuse(http.StatusServiceUnavailable, "environment_unavailable", "the container on %s didn't start: %v", e.Name, err)
	}
	return place, nil
}

// Stop ends all in the container.
func (b *Box) Stop(ctx context.Context, e *Engine, name string) error {
	err := e.Stop(ctx, name)
	b.up = b.up && err != nil
	return err
}

func (p *Place) boot(ctx context.Context, found map[string]bool) error {
	e, spec := p.engine, p.spec
	for _, mount := range spec.mounts() {
		if err := os.MkdirAll(mount.Host, 0o700); err != nil {
			return err
		}
	}
	labels := []string{label("name", spec.Name), label("shape", digest(e.Image, e.CPUs, e.Memory, e.Setup, spec, os.Getuid(), revision))}
	if len(found) > 0 {
		if resumed, err := p.resume(ctx, found[spec.Name], labels); resumed || err != nil {
			return err
		}
	}
	err := e.driver.create(ctx, p.name(), spec, append(labels, OwnedBy(spec.Owner), e.installation()))
	if err == nil {
		err = p.probe(ctx)
	}
	if err == nil && e.Setup != "" {
		if _, failure := p.script(ctx, e.Setup, `eval "$(cat)" >&2`); failure != nil {
			p.log.Warn("the set-up command failed", "name", spec.Name, "error", failure)
		}
		err = ctx.Err() // One that was cut short runs again, in a new container.
	}
	if err != nil {
		_ = e.Remove(context.WithoutCancel(ctx), spec.Name) // If the engine is down, there is none.
	}
	return err
}

// resume restarts a container that has these labels, and removes one that hasn't.
func (p *Place) resume(ctx context.Context, running bool, labels []string) (bool, error) {
	e := p.engine
	if same, err := e.List(ctx, labels...); err != nil {
		return false, err
	} else if len(same) == 0 || e.Engine == Kubernetes {
		return false, e.driver.remove(ctx, p.name())
	}
	if running {
		if err := e.driver.stop(ctx, p.name()); err != nil {
			return false, err
		}
	}
	return true, e.driver.resume(ctx, p.name())
}

// probe shows that the container has this machine's folder, and not an empty one of the same name elsewhere.
func (p *Place) probe(ctx context.Context) error {
	name := ".reef-probe-" + rand.Text()
	_, err := p.script(ctx, "", `cat /proc/self/stat >"$1"`, path.Join(p.Base(), name))
	if err == nil && os.Remove(filepath.Join(p.spec.Base.Host, name)) != nil {
		return errors.New("it doesn't share this machine's folder of environments")
	} else if err != nil {
		return fmt.Errorf("it can't run sh and cat, read /proc, or write %s: %w", p.Base(), err)
	}
	return nil
}
