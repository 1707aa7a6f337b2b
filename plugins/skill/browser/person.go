package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/plugins/skill/browser/internal/chrome"
	"github.com/reef/reef/plugins/skill/browser/internal/proxy"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/sdk"
)

const (
	// maxConversations of one person keep their pages.
	maxConversations = 5
	// idleTime ends one person's browser while others keep the plugin running.
	idleTime = 20 * time.Minute
	// actionTime is what an action has, apart from its own wait and from a person's answer.
	actionTime = 55 * time.Second
)

// driver is a backend that is running for one person.
type driver interface {
	do(*action) (result, error)
	// leave closes a conversation's pages.
	leave(ctx context.Context, conversation string)
	alive() bool
	stop(context.Context)
}

// action is a request that is being served.
type action struct {
	*request
	ctx  context.Context
	call *sdk.Call
	pass *proxy.Pass
	// admitted are the origins whose content it may have read.
	admitted []string
}

// admit judges the address of what is loaded already, perhaps from a cache or before a rule came to cover it.
func (a *action) admit(address string) error {
	address = strings.TrimPrefix(address, "blob:")
	if address == "" || strings.HasPrefix(address, "about:") || strings.HasPrefix(address, "data:") {
		return nil
	}
	if parts := strings.SplitN(address, "/", 4); len(parts) == 4 {
		address = strings.Join(parts[:3], "/") // A browser takes paths that Go doesn't.
	}
	err := a.pass.Clear(address)
	if err == nil && !slices.Contains(a.admitted, address) {
		a.admitted = append(a.admitted, address)
	}
	return err
}

// person has a browser, and a profile, that serve nobody else.
type person struct {
	*skill
	// turn is held by the call that is being served, and guards the rest.
	turn   chan struct{}
	gate   *proxy.Gate
	driver driver
	idle   *time.Timer
	// recent are the conversations that have pages, the latest last.
	recent []*conversation
}

type conversation struct {
	name string
	// long is the text of the last result, and reading what asked for it, so that its parts fit together.
	long, reading string
	// origins are where that text came from.
	origins []string
}

func newPerson(s *skill) *person { return &person{skill: s, turn: make(chan struct{}, 1)} }

// profile names what is kept for a caller under a session_name.
func (s *skill) profile(call *sdk.Call) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(call.Caller+"\x00"+s.SessionName)))
}

func (p *person) serve(ctx context.Context, call *sdk.Call, r *request) (result, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return result{}, ctx.Err()
	}
	if p.gate == nil {
		p.gate, p.idle = proxy.NewGate(p.guard), time.AfterFunc(idleTime, p.rest)
	}
	p.idle.Reset(idleTime)
	if p.driver != nil && !p.driver.alive() {
		p.stop(ctx)
	}
	limited, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a := &action{request: r, ctx: limited, call: call, pass: p.gate.Open(ctx, call.Host)}
	go a.limit(cancel)
	out, err := p.act(a)
	out.notes = append(out.notes, a.pass.Close()...)
	return out, err
}

func (a *action) limit(cancel context.CancelCauseFunc) {
	allowed := actionTime
	if a.is("wait") {
		allowed += a.wait()
	}
	for deadline, left := time.Now().Add(allowed), allowed; left > 0 && pause.For(a.ctx, left) == nil; {
		left = time.Until(deadline.Add(a.pass.Waited()))
	}
	cancel(fmt.Errorf("the browser didn't finish in %v; if the page hangs, use action close", allowed))
}

func (p *person) act(a *action) (out result, err error) {
	if p.driver == nil {
		if p.driver, err = p.start(a); err != nil {
			return out, err
		}
	}
	if _, ok := p.driver.(*sidecar); ok {
		defer p.stop(a.ctx) // The next call chooses anew, since a browser may have been installed by then.
		return p.driver.do(a)
	} else if a.is("mouse_move", "mouse_click", "mouse_drag", "key_type", "key_press", "screen_capture") {
		return out, fmt.Errorf("action %s needs the computer_use backend; use hover, click, type, press or screenshot", a.Action)
	}
	c := p.conversation(a)
	switch {
	case c == nil:
		return out, chrome.ErrNoPage
	case a.is("close"):
		p.leave(a.ctx, c)
		return result{text: "Closed this conversation's tabs. Logins are kept."}, nil
	case a.Offset > 0 && c.reading == a.Action+a.Selector:
		for _, origin := range c.origins {
			if err := a.admit(origin); err != nil {
				return out, err
			}
		}
		return result{text: c.long}, nil
	}
	out, err = p.driver.do(a)
	if c.long, c.reading = "", ""; err == nil && a.is("snapshot", "get_text") {
		c.long, c.reading, c.origins = out.text, a.Action+a.Selector, a.admitted
	}
	return out, err
}

// conversation is nil for one that has no page, and isn't opening one.
func (p *person) conversation(a *action) *conversation {
	c := &conversation{name: a.call.Conversation}
	switch i := slices.IndexFunc(p.recent, func(other *conversation) bool { return other.name == c.name }); {
	case i >= 0:
		c = p.recent[i]
		p.recent = slices.Delete(p.recent, i, i+1)
	case !a.is("open"):
		return nil
	case len(p.recent) == maxConversations:
		p.leave(a.ctx, p.recent[0])
	}
	p.recent = append(p.recent, c)
	return c
}

func (p *person) leave(ctx context.Context, c *conversation) {
	p.driver.leave(ctx, c.name)
	p.recent = slices.DeleteFunc(p.recent, func(other *conversation) bool { return other == c })
}

func (p *person) rest() {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	if p.driver != nil {
		p.stop(context.Background())
	}
}

func (p *person) stop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	p.driver.stop(ctx)
	p.driver, p.recent = nil, nil
}

// start takes the first of the backends that is installed.
func (p *person) start(a *action) (driver, error) {
	type starter func(*action) (driver, error)
	native := p.startNative
	if p.WebDriverURL != "" {
		native = p.startWebDriver
	}
	var missing []string
	for _, start := range map[string][]starter{
		"": {p.startAgentBrowser, native}, "agent_browser": {p.startAgentBrowser}, "native": {native}, "rust_native": {native},
		"computer_use": {p.startSidecar}, "auto": {native, p.startAgentBrowser, p.startSidecar},
	}[strings.ReplaceAll(p.Backend, "-", "_")] {
		d, err := start(a)
		if !errors.Is(err, bridge.ErrMissing) {
			return d, err
		}
		missing = append(missing, err.Error())
	}
	return nil, fmt.Errorf("no browser can be started (%s); the owner can install one, or set browser.backend or browser.native_chrome_path", strings.Join(missing, "; "))
}
