package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/plugins/skill/browser/internal/chrome"
	"github.com/reef/reef/proto/reefv1"
)

// native drives Chromium itself.
type native struct {
	browser *chrome.Browser
	release func(context.Context)
	windows map[string]*chrome.Window
	// cookies are what the caller's store holds under jar. Chromium saves its own too late for a process that may be killed after any call.
	jar     string
	cookies []byte
}

// sandbox starts one in which all that leads out is the person's gate.
func (p *person) sandbox(a *action) (*bridge.Bridge, error) {
	server := &reefv1.Server{Name: "browser-" + p.profile(a.call), Browser: true, Display: p.headed(a.call)}
	program := p.ChromePath
	if target, err := filepath.EvalSymlinks(program); err == nil && filepath.IsAbs(program) {
		program = target
	} else if filepath.IsAbs(program) {
		return nil, fmt.Errorf("browser.native_chrome_path: %w", err)
	}
	if strings.Contains(program, "/") {
		server.Read = []string{filepath.Dir(program)}
	}
	server.Argv = []string{fmt.Sprint("-headed=", p.headed(a.call)), "--", program}
	box, err := bridge.Start(a.call.Host, server)
	if err == nil {
		go p.gate.Serve(box)
	}
	return box, err
}

func (p *person) startNative(a *action) (driver, error) {
	box, err := p.sandbox(a)
	if err != nil {
		return nil, err
	}
	pipe, err := box.Chromium(a.ctx)
	if err != nil {
		_ = box.Close()
		return nil, err
	}
	return p.connect(a, chrome.Pipe(pipe), func(context.Context) { _ = box.Close() })
}

func (p *person) connect(a *action, wire chrome.Wire, release func(context.Context)) (_ driver, err error) {
	n := &native{release: release, windows: map[string]*chrome.Window{}, jar: "cookies/" + p.profile(a.call)}
	if n.browser, err = chrome.Connect(a.ctx, wire); err == nil {
		n.cookies, _, err = a.call.Store.Get(a.ctx, n.jar)
	}
	if err == nil && n.cookies != nil {
		err = n.browser.SetCookies(a.ctx, n.cookies)
	}
	if err != nil {
		release(a.ctx)
		return nil, err
	}
	return n, nil
}

func (n *native) alive() bool { return !n.browser.Gone() }

func (n *native) stop(ctx context.Context) {
	n.browser.Close(ctx)
	n.release(ctx)
}

func (n *native) leave(_ context.Context, conversation string) {
	if w := n.windows[conversation]; w != nil {
		w.Close()
		delete(n.windows, conversation)
	}
}

func (n *native) do(a *action) (out result, err error) {
	w := n.windows[a.call.Conversation]
	if w == nil {
		w = n.browser.NewWindow()
		n.windows[a.call.Conversation] = w
	}
	if err = prepare(a, w); err == nil {
		out, err = perform(a, w)
	}
	out.notes = append(out.notes, w.Notes()...)
	if failure := n.keepCookies(a); failure != nil && err == nil {
		out.notes = append(out.notes, fmt.Sprintf("Its cookies weren't saved: %v.", failure))
	}
	return out, err
}

func (n *native) keepCookies(a *action) error {
	cookies, err := n.browser.Cookies(a.ctx)
	if err != nil || bytes.Equal(cookies, n.cookies) {
		return err
	}
	if err = a.call.Store.Set(a.ctx, n.jar, cookies); err == nil {
		n.cookies = cookies
	}
	return err
}

// prepare lets the page catch up on what was held back since the last call, and judges where it then is.
func prepare(a *action, w *chrome.Window) error {
	switch a.Action {
	case "open":
		if err := a.admit(string(a.URL)); err != nil {
			return err
		}
		return w.EnsureTab(a.ctx, a.NewTab)
	case "tabs", "back":
		return nil
	case "dialog", "get_url", "get_title":
	default:
		if err := w.Settle(a.ctx, false); err != nil {
			return err
		}
	}
	at, err := w.Location(a.ctx)
	if err != nil {
		return err
	}
	return a.admit(at.URL)
}

func perform(a *action, w *chrome.Window) (out result, err error) {
	if a.is("tabs") {
		if a.value() != "" {
			err = w.Switch(a.ctx, a.value())
		}
		if err == nil {
			out.text, err = w.Tabs(a.ctx, a.admit)
		}
		return out, err
	}
	if a.is("get_title", "get_url") {
		at, err := w.Location(a.ctx)
		return result{text: map[string]string{"get_title": at.Title, "get_url": at.URL}[a.Action]}, err
	}
	if a.is("wait") {
		return conclude(a, w, "", await(a, w))
	}
	err = w.Use(a.ctx, a.admit, func(ctx context.Context, page chrome.Page) (err error) {
		out, err = onPage(ctx, a.request, page)
		return err
	})
	if a.is("snapshot", "get_text", "is_visible", "screenshot") || a.is("find") && a.FindAction == "text" {
		return out, err
	}
	return conclude(a, w, out.text, err)
}

// conclude waits for what an action has set off, and says where that led.
func conclude(a *action, w *chrome.Window, said string, err error) (result, error) {
	var at chrome.Location
	if err == nil {
		err = w.Settle(a.ctx, true)
	}
	if err == nil {
		at, err = w.Location(a.ctx)
	}
	switch {
	case errors.Is(err, chrome.ErrDialog):
		return result{text: "Now " + err.Error() + "."}, nil
	case errors.Is(err, chrome.ErrNoPage):
		return result{text: "Done. No page is open now."}, nil
	case err != nil:
		return result{}, err
	}
	if err := a.admit(at.URL); err != nil {
		return result{}, fmt.Errorf("that was done, and led to a page that can't be shown: %w", err)
	}
	return result{text: strings.TrimSpace(said + " Done. The page is " + at.String())}, nil
}
