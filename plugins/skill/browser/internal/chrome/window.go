package chrome

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
)

// MaxTabs is how many tabs a window holds.
const MaxTabs = 10

// ErrNoPage means that a window has no tab.
var ErrNoPage = errors.New("no page is open; use action open")

// Window is a set of tabs, which sees no others.
type Window struct {
	browser *Browser
	// tabs end with the current one.
	tabs             []*tab
	lastTab, lastRef int
	notes            []string
}

// NewWindow has no tabs yet.
func (b *Browser) NewWindow() *Window { return &Window{browser: b} }

// note, adopt and drop need the browser's lock. A tab that nobody opened has a nil window.
func (w *Window) note(format string, args ...any) {
	const most = 6
	if text := fmt.Sprintf(format, args...); w != nil && len(w.notes) < most && !slices.Contains(w.notes, text) {
		w.notes = append(w.notes, text)
	}
}

func (w *Window) adopt(t *tab) {
	if len(w.tabs) == MaxTabs {
		w.note("Tab %d was closed, since %d is the most.", w.tabs[0].number, MaxTabs)
		go w.tabs[0].close()
		w.tabs = w.tabs[1:]
	}
	w.lastTab++
	t.window, t.number, t.refs.last, w.tabs = w, w.lastTab, &w.lastRef, append(w.tabs, t)
	if len(w.tabs) > 1 {
		w.note("Tab %d opened, and is now the current one.", t.number)
	}
}

func (w *Window) drop(t *tab) {
	if i := slices.Index(w.tabs, t); i >= 0 {
		w.tabs = slices.Delete(w.tabs, i, i+1)
		w.note("Tab %d has closed.", t.number)
	}
}

// Notes says what has happened since it was last asked.
func (w *Window) Notes() (notes []string) {
	w.browser.mu.Lock()
	defer w.browser.mu.Unlock()
	notes, w.notes = w.notes, nil
	return notes
}

func (w *Window) all() []*tab {
	w.browser.mu.Lock()
	defer w.browser.mu.Unlock()
	return slices.Clone(w.tabs)
}

func (w *Window) current() (*tab, error) {
	tabs := w.all()
	if len(tabs) == 0 {
		return nil, ErrNoPage
	}
	t := tabs[len(tabs)-1]
	<-t.ready
	return t, nil
}

// EnsureTab opens a blank tab, if there is none or another is wanted.
func (w *Window) EnsureTab(ctx context.Context, another bool) error {
	if len(w.all()) > 0 && !another {
		return nil
	}
	b := w.browser
	made, err := call(ctx, b.root, target.CreateTarget, target.CreateTargetParams{URL: "about:blank", NewWindow: new(true)})
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.tabs[made.TargetID] // It is announced before the reply.
	if t == nil {
		return errDetached
	}
	w.adopt(t)
	return nil
}

// TabLine is a tab's line in a list. It has no title or address for a page that isn't admitted.
func TabLine(name string, at Location, current bool, admit func(address string) error) string {
	line := name + ": " + at.String()
	if err := admit(at.URL); err != nil {
		line = fmt.Sprintf("%s: can't be shown (%.300s)", name, err)
	}
	if current {
		line += " (current)"
	}
	return line + "\n"
}

// Tabs lists the tabs.
func (w *Window) Tabs(ctx context.Context, admit func(address string) error) (string, error) {
	current, err := w.current()
	if err != nil {
		return "", err
	}
	var list strings.Builder
	for _, t := range slices.SortedFunc(slices.Values(w.all()), func(a, b *tab) int { return a.number - b.number }) {
		if at, err := t.location(ctx); err == nil {
			list.WriteString(TabLine(fmt.Sprint(t.number), at, t == current, admit))
		}
	}
	return strings.TrimSpace(list.String()), nil
}

// Switch makes the tab of that number the current one.
func (w *Window) Switch(ctx context.Context, number string) error {
	w.browser.mu.Lock()
	i := slices.IndexFunc(w.tabs, func(t *tab) bool { return fmt.Sprint(t.number) == strings.TrimPrefix(number, "t") })
	if i < 0 {
		w.browser.mu.Unlock()
		return fmt.Errorf("there is no tab %.20q; action tabs, without a value, lists them", number)
	}
	t := w.tabs[i]
	w.tabs = append(slices.Delete(w.tabs, i, i+1), t)
	w.browser.mu.Unlock()
	return do(ctx, t.root, page.BringToFront, cdp.Empty{})
}

// Close closes all of its tabs.
func (w *Window) Close() {
	for _, t := range w.all() {
		t.close()
	}
}
