// Package pause waits in a way that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits that long. If the context has ended or ends meanwhile, it gives the cause at once.
func For(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
