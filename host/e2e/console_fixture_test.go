package e2e

import (
	"cmp"
	"context"
	"regexp"
	"sync"

	"github.com/chromedp/chromedp"

	"github.com/reef/reef/internal/browsertest"
	"github.com/reef/reef/internal/testkit"
)

// browser is a tab of headless Chromium. Whatever it logs as an error or a warning fails the test, as does a request to anything but its server.
type browser struct {
	*fixture
	*browsertest.Tab
	ctx context.Context
}

// chromium is started once. Each test has a profile of its own in it.
var chromium = sync.OnceValues(func() (ctx context.Context, _ error) {
	ctx, closeChromium = browsertest.Chromium()
	return ctx, chromedp.Do(ctx)
})

var closeChromium = func() {}

// browser opens a tab that may ask only the server at origin. expected are the ways in which a request may fail, such as "400|401".
func (f *fixture) browser(origin, expected string) *browser {
	f.Helper()
	testkit.Need(f, "chromium")
	shared, err := chromium()
	f.must(err)
	ctx, cancel := chromedp.NewContext(shared, chromedp.WithNewBrowserContext(), chromedp.WithNewWindow(true))
	f.Cleanup(cancel)
	failure := regexp.MustCompile(`Failed to load resource.*\b(` + cmp.Or(expected, "none") + `)`)
	tab := browsertest.Watch(ctx, f, browsertest.Rules{
		Own: []string{origin + "/", "data:", "blob:", "file:"}, Warnings: true,
		Expected: func(text, _ string) bool { return failure.MatchString(text) },
	})
	tab.Resize(1280, 860)
	return &browser{f, tab, ctx}
}

// console opens it as `host console` has a browser do.
func (d *daemon) console(expected string) *browser {
	d.Helper()
	b := d.browser(d.URL, expected)
	b.Do(chromedp.Navigate(d.matches(d.host("console", "--print"), `http://\S+`)[0]))
	b.Sees("What can I do for you?")
	return b
}

// counts waits until a selector matches so many elements.
func (b *browser) counts(selector string, n int) {
	b.Helper()
	b.Until(`return count(args[0]) === args[1]`, selector, n)
}

func (b *browser) say(text string) {
	b.Helper()
	b.Until(`return named('button', 'Send')`)
	b.Enter("Message", text)
	b.Press("Enter")
}

// visit goes to a page, and waits until it has loaded.
func (b *browser) visit(page string) {
	b.Helper()
	b.Until(`document.querySelector('main').replaceChildren(); location.hash = '#/' + args[0] + (location.hash === '#/' + args[0] ? '?' : ''); return true`, page)
	b.Until(`return count('main h1') > 0 && count('.skeleton') === 0`)
}

// saves presses a form's button, and waits for the form to be taken.
func (b *browser) saves() {
	b.Helper()
	b.Click("Save")
	b.Until(`return count('[data-unsaved], dialog form [aria-busy]') === 0`)
}
