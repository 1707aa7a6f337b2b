package projects

import (
	"context"
	"errors"
)

// Dismiss stops an account's projects and its environment.
func (ps *Projects) Dismiss(ctx context.Context, owner int64) error {
	running, err := ps.find(ctx, "owner = ? AND state IN (?, ?)", owner, Running, Failed)
	ps.each(running, func(p Project) error {
		if busy := ps.liveOf(p.ID).work.Load(); busy != nil {
			_ = busy.wait(ctx) // Whoever began it hears how it went.
		}
		w, err := ps.begin(p.ID, func(now Project) error {
			if !mayRun(now) {
				return errNotDue
			}
			return nil
		}, ps.stop)
		if err != nil {
			return err
		}
		return w.wait(ctx)
	})
	return errors.Join(err, ps.Environments.Dismiss(ctx, owner))
}
