package environments

import (
	"context"

	"github.com/reef/reef/plugins/service/workbench/internal/container"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// Dismiss stops an account's environment, and so the daemons in it. Its home stays.
func (e *Environments) Dismiss(ctx context.Context, owner int64) error {
	names, err := store.Column[string](ctx, e.DB, "SELECT name FROM environments WHERE owner = ?", owner)
	for _, name := range names {
		e.stopWhere(ctx, func(b *box, _ *container.Engine) bool { return b == e.box(name) && b.Up() })
	}
	return err
}
