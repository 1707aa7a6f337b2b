package chrome

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"github.com/reef/reef/proto/pause"
)

const (
	// A page has settled when nothing has started or ended for quiet. It has these times for its own document, and then for the rest.
	quiet, documentTime, restTime = 150 * time.Millisecond, 20 * time.Second, 4 * time.Second
	pollInterval                  = 25 * time.Millisecond
)

// Settle waits for the current tab to stop loading, and returns the question of its dialog if it has one.
// What has just been done to the page is given a moment to take effect.
func (w *Window) Settle(ctx context.Context, justActed bool) error {
	began := time.Now()
	arrived := began
	for {
		t, err := w.current()
		if err != nil {
			return err
		}
		settled := (!justActed || time.Since(began) > quiet) && t.parsed(ctx)
		t.locked(func() {
			if slices.Contains(slices.Collect(maps.Values(t.pending)), true) && time.Since(began) < documentTime {
				arrived = time.Now()
			}
			switch {
			case t.dialog != nil:
				settled, err = true, t.dialog.question
			case settled && !t.loading && len(t.pending) == 0 && time.Since(t.stirred) > quiet:
				settled = len(w.tabs) > 0 && w.tabs[len(w.tabs)-1] == t
			case time.Since(arrived) > restTime:
				settled, t.loading = true, false
				clear(t.pending) // It may be a request that never ends.
				w.note("The page is still loading or busy.")
			default:
				settled = false
			}
		})
		if settled {
			return err
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// parsed asks the page itself, whose answer follows its events: on a busy machine, silence says little.
func (t *tab) parsed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // A dialog keeps it from answering.
	defer cancel()
	got, err := call(ctx, t.root, runtime.Evaluate, runtime.EvaluateParams{Expression: "document.readyState"})
	return err == nil && string(got.Result.Value) != `"loading"`
}
