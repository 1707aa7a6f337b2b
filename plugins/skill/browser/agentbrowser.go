package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/plugins/skill/browser/internal/chrome"
	"github.com/reef/reef/proto/pause"
)

const (
	agentProgram = "agent-browser"
	// These are files in the person's own folder.
	agentState, agentShot = "agent-browser.state", "./screenshot.png"
)

// agentBrowser runs that program in the person's sandbox, with a session for each conversation.
type agentBrowser struct {
	box     *bridge.Bridge
	started map[string]bool
}

// agentReply is the outcome of one command.
type agentReply struct {
	Error  string
	Result struct {
		Snapshot, Text, Title, URL string
		Value                      string
		X, Y, Width, Height        float64
		Visible                    bool
		Tabs                       []struct {
			TabID, Title, URL string
			Active            bool
		}
	}
}

func (p *person) startAgentBrowser(a *action) (driver, error) {
	box, err := p.sandbox(a)
	if err != nil {
		return nil, err
	}
	outcome, err := box.Run(a.ctx, bridge.Job{Argv: []string{agentProgram, "--version"}, Browses: true})
	if err == nil && outcome.Failure != "" {
		err = errors.New(outcome.Failure)
	}
	if err != nil {
		_ = box.Close()
		return nil, err
	}
	return &agentBrowser{box, map[string]bool{}}, nil
}

func (b *agentBrowser) alive() bool          { return !b.box.IsClosed() }
func (b *agentBrowser) stop(context.Context) { _ = b.box.Close() }

func (b *agentBrowser) leave(ctx context.Context, conversation string) {
	_, _, _ = b.run(ctx, conversation, "close") // At the latest, it ends with the sandbox.
	delete(b.started, conversation)
}

// run sends a command on stdin. As arguments, a model's words could be taken for the program's options.
func (b *agentBrowser) run(ctx context.Context, conversation string, command ...string) (reply agentReply, file []byte, err error) {
	stdin, _ := json.Marshal([][]string{command})
	outcome, err := b.box.Run(ctx, bridge.Job{
		Argv: []string{agentProgram, "--session", fmt.Sprintf("c%.12s", conversation), "--json", "batch"}, Stdin: stdin, Collect: agentShot, Browses: true,
	})
	var replies []agentReply
	switch {
	case err != nil:
		return reply, nil, err
	case json.Unmarshal(outcome.Stdout, &replies) != nil || len(replies) != 1:
		return reply, nil, fmt.Errorf("%s failed: %.500s %s", agentProgram, outcome.Stdout, outcome.Failure)
	case replies[0].Error != "":
		return reply, nil, errors.New(replies[0].Error)
	}
	return replies[0], outcome.File, nil
}

func (b *agentBrowser) do(a *action) (out result, err error) {
	run := func(command ...string) (agentReply, []byte, error) {
		return b.run(a.ctx, a.call.Conversation, command...)
	}
	command, err := agentCommand(a.request)
	if err != nil {
		return out, err
	}
	if !b.started[a.call.Conversation] {
		b.started[a.call.Conversation] = true
		_, _, _ = run("state", "load", agentState) // At first there is none.
	}
	if !a.is("open", "back", "tabs", "dialog") {
		at, _, err := run("get", "url")
		if err = cmp.Or(err, a.admit(at.Result.URL)); err != nil {
			return out, err
		}
	}
	if a.is("press") && a.Selector != "" {
		if err := b.focus(a); err != nil {
			return out, err
		}
	}
	reply, image, err := run(command...)
	if err != nil {
		return out, err
	}
	if a.is("open", "wait", "find") || !a.is(looks()...) {
		if a.is("click", "press", "select", "dialog", "find") {
			// What it set off must get out during the call. To wait for networkidle would take 25 s on a page that polls.
			_ = pause.For(a.ctx, 500*time.Millisecond)
			_, _, _ = run("wait", "--fn", "document.readyState == 'complete'", "--timeout", "4000")
		}
		if _, _, err := run("state", "save", agentState); err != nil {
			out.notes = []string{fmt.Sprintf("Its cookies weren't saved: %v.", err)}
		}
	}
	if err := a.admit(reply.Result.URL); err != nil {
		return out, fmt.Errorf("that was done, and led to a page that can't be shown: %w", err)
	}
	if a.is("fill") {
		out.notes = append(out.notes, b.compare(a)...)
	}
	out.text, out.image = reply.text(a), image
	return out, nil
}

// focus knows the focused element by its place, since the program reports success whether or not it took the focus.
func (b *agentBrowser) focus(a *action) error {
	if _, _, err := b.run(a.ctx, a.call.Conversation, "focus", a.Selector); err != nil {
		return err
	}
	place := func(selector string) [4]float64 {
		reply, _, _ := b.run(a.ctx, a.call.Conversation, "get", "box", selector) // What isn't found has none.
		return [4]float64{reply.Result.X, reply.Result.Y, reply.Result.Width, reply.Result.Height}
	}
	if wanted := place(a.Selector); wanted == [4]float64{} || wanted != place(":focus") {
		return errors.New("it isn't seen to take the focus, so no key was pressed; without a selector, the key goes wherever the focus is")
	}
	return nil
}

// compare quotes nothing, since the field may be a password's.
func (b *agentBrowser) compare(a *action) []string {
	reply, _, err := b.run(a.ctx, a.call.Conversation, "get", "value", a.Selector)
	if err == nil && reply.Result.Value == "" { // It may be an editor, which has only text.
		reply, _, err = b.run(a.ctx, a.call.Conversation, "get", "text", a.Selector)
	}
	note := chrome.Field{Text: cmp.Or(reply.Result.Value, reply.Result.Text), Secret: true}.Differs(a.value())
	return when(err == nil && note != "", note)
}

func (reply agentReply) text(a *action) string {
	switch r, got := a.request, reply.Result; {
	case r.is("snapshot"):
		return got.Snapshot
	case r.is("get_text") || r.is("find") && r.FindAction == "text":
		return got.Text
	case r.is("get_title"):
		return got.Title
	case r.is("get_url"):
		return got.URL
	case r.is("is_visible"):
		return fmt.Sprint(got.Visible)
	case len(got.Tabs) > 0:
		var list strings.Builder
		for _, tab := range got.Tabs {
			list.WriteString(chrome.TabLine(tab.TabID, chrome.Location{Title: tab.Title, URL: tab.URL}, tab.Active, a.admit))
		}
		return list.String()
	case got.URL != "":
		return "Done. The page is " + chrome.Location{Title: got.Title, URL: got.URL}.String()
	}
	return "Done."
}
