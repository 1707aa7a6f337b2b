package chrome

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// ErrDialog is why nothing can be done on a page that has asked a question.
var ErrDialog = errors.New("a dialog is open")

type tab struct {
	browser *Browser
	id      target.ID
	root    *session
	// ready is closed once its events have been asked for.
	ready chan struct{}

	// The browser's lock guards the rest.
	window *Window
	number int
	// sessions are those of its main frame, and of the frames that run in other processes.
	sessions map[cdp.FrameID]*session
	refs     refs
	loading  bool
	// pending says of each request whether it is for the tab's own document.
	pending map[string]bool
	stirred time.Time
	dialog  *dialog
	// interrupt ends the latest action.
	interrupt context.CancelCauseFunc
}

type dialog struct {
	from     *session
	question error
}

func newTab(b *Browser, root *session, id target.ID) *tab {
	return &tab{
		browser: b, id: id, root: root, ready: make(chan struct{}), stirred: time.Now(), interrupt: func(error) {},
		sessions: map[cdp.FrameID]*session{}, pending: map[string]bool{},
	}
}

func (t *tab) close() {
	tell(t.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.id})
}

func (t *tab) locked(f func()) {
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	f()
}

func (t *tab) allSessions() (all []*session) {
	t.locked(func() { all = slices.Collect(maps.Values(t.sessions)) })
	return all
}

// Location is where a tab is.
type Location struct{ Title, URL string }

func (l Location) String() string { return fmt.Sprintf("%.150q %.400s", l.Title, l.URL) }

func (t *tab) location(ctx context.Context) (Location, error) {
	got, err := call(ctx, t.browser.root, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: t.id})
	if err != nil {
		return Location{}, err
	}
	return Location{got.TargetInfo.Title, got.TargetInfo.URL}, nil
}

// Location is that of the current tab.
func (w *Window) Location(ctx context.Context) (Location, error) {
	t, err := w.current()
	if err != nil {
		return Location{}, err
	}
	at, err := t.location(ctx)
	if err != nil {
		select {
		case <-t.root.detached: // It was closing, and another is the current one.
			return w.Location(ctx)
		case <-time.After(time.Second):
		}
	}
	return at, err
}

// Page is the current tab, for the length of one action.
type Page struct {
	*tab
	// admit judges the address of each frame that is read or acted in.
	admit func(address string) error
}

// Use runs an action on the current tab. A dialog that opens ends its context.
func (w *Window) Use(ctx context.Context, admit func(address string) error, action func(context.Context, Page) error) error {
	t, err := w.current()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.locked(func() { t.interrupt = cancel })
	err = action(ctx, Page{t, admit})
	for _, s := range t.allSessions() {
		tell(s, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: world})
	}
	return err
}
