// Package browsertest gives a test headless Chromium, to use as a person would: by labels, with the mouse and the keyboard.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/reef/reef/internal/testkit"
)

const patience = time.Minute

// Chromium gives the context of a browser that can reach only 127.0.0.1, and starts at its first use. more overrides its flags.
func Chromium(more ...chromedp.ExecAllocatorOption) (_ context.Context, stop func()) {
	allocator, release := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.StartTimeout(2 * patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("blink-settings", "primaryPointerType=4,availablePointerTypes=4"), chromedp.Flag("force-prefers-reduced-motion", true),
	}, more)...)
	ctx, cancel := chromedp.NewContext(allocator)
	return ctx, func() {
		cancel()
		release()
	}
}

// Rules say what a page may do. All else fails the test.
type Rules struct {
	// Own are the beginnings of the addresses that it may ask for.
	Own []string
	// Warnings counts those in the log as errors.
	Warnings bool
	// Expected picks out the errors that the test causes on purpose.
	Expected func(text, url string) bool
}

// Tab is one page.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

// Watch holds the tab of a chromedp context to the rules, until the test ends.
func Watch(ctx context.Context, t testing.TB, rules Rules) *Tab {
	tab := &Tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		tab.mu.Lock()
		defer tab.mu.Unlock()
		if len(tab.complaints) > 0 {
			t.Errorf("the browser complained:\n%s", strings.Join(tab.complaints, "\n"))
		}
	})
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error" || rules.Warnings && message.Type == "warning") && !rules.Expected(message.Text, message.URL) {
				tab.complain(fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
			}
		}
	}()
	go func() {
		for sent, err := range requests {
			if err == nil && !slices.ContainsFunc(rules.Own, func(start string) bool { return strings.HasPrefix(sent.Request.URL, start) }) {
				tab.complain("it asked for " + sent.Request.URL)
			}
		}
	}()
	return tab
}

func (tab *Tab) complain(text string) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.complaints = append(tab.complaints, text)
}

// Do takes any of chromedp's steps.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	testkit.Must(tab.t, chromedp.Do(ctx, steps...))
}

// Resize is in CSS pixels.
func (tab *Tab) Resize(width, height int64) {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(width, height))
}
