package chrome

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"
)

// Browser is one Chromium. Its methods, and those of its windows, are for one goroutine at a time.
type Browser struct {
	root *session

	// mu guards all that events change, in its windows and tabs too.
	mu       sync.Mutex
	sessions map[target.SessionID]*session
	tabs     map[target.ID]*tab
}

// Connect takes over a browser, until its wire breaks.
func Connect(ctx context.Context, wire Wire) (*Browser, error) {
	b := &Browser{
		root:     &session{conn: &conn{wire: wire, gone: make(chan struct{})}},
		sessions: map[target.SessionID]*session{}, tabs: map[target.ID]*tab{},
	}
	go b.root.read(b.handle)
	return b, errors.Join(
		do(ctx, b.root, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "deny"}),
		do(ctx, b.root, target.SetAutoAttach, target.SetAutoAttachParams{
			AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}},
		}),
	)
}

// Gone reports whether the browser has exited.
func (b *Browser) Gone() bool {
	select {
	case <-b.root.gone:
		return true
	default:
		return false
	}
}

// Close has the browser save its profile, and waits for it to exit.
func (b *Browser) Close(ctx context.Context) {
	tell(b.root, browser.Close, cdp.Empty{})
	select {
	case <-b.root.gone:
	case <-ctx.Done():
	}
}

// jar holds cookies as the browser spells them, so that no attribute is lost.
type jar struct {
	Cookies []jsonv2.Value `json:"cookies"`
}

// Cookies returns all of them, in a steady order.
func (b *Browser) Cookies(ctx context.Context) ([]byte, error) {
	all, err := call(ctx, b.root, cdp.Command[cdp.Empty, jar]{Method: storage.CommandGetCookies}, cdp.Empty{})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all.Cookies, func(a, b jsonv2.Value) int { return strings.Compare(string(a), string(b)) })
	return jsonv2.Marshal(all, jsonv2.AllowInvalidUTF8(true))
}

// SetCookies replaces all with what [Browser.Cookies] returned.
func (b *Browser) SetCookies(ctx context.Context, saved []byte) error {
	var all jar
	if err := errors.Join(decode(saved, &all), do(ctx, b.root, storage.ClearCookies, storage.ClearCookiesParams{})); err != nil {
		return err
	}
	for one := range slices.Chunk(all.Cookies, 1) { // Sent together, one that it no longer takes would spoil the rest.
		_ = do(ctx, b.root, cdp.Command[jar, cdp.Empty]{Method: storage.CommandSetCookies}, jar{one})
	}
	return context.Cause(ctx)
}
