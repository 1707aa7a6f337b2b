package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// browser is a tab of headless Chromium, used as a person would: by labels, with the mouse and the keyboard.
// Whatever it logs as an error fails the test, as does a request to anything but its server.
type browser struct {
	*fixture
	ctx context.Context

	mu         sync.Mutex
	complaints []string
	// expected matches the complaints that the test causes on purpose.
	expected *regexp.Regexp
}

// chromium is started once. Each test has a profile of its own in it.
var chromium = sync.OnceValues(func() (context.Context, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.StartTimeout(2*patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("blink-settings", "primaryPointerType=4,availablePointerTypes=4"), chromedp.Flag("force-prefers-reduced-motion", true))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeChromium = func() {
		cancel()
		release()
	}
	return ctx, chromedp.Do(ctx)
})

var closeChromium = func() {}

// browser opens a tab that may ask only the server at origin. expected are the ways in which a request may fail, such as "400|401".
func (f *fixture) browser(origin, expected string) *browser {
	f.Helper()
	shared, err := chromium()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		f.Skip(err)
	}
	f.must(err)
	ctx, cancel := chromedp.NewContext(shared, chromedp.WithNewBrowserContext(), chromedp.WithNewWindow(true))
	b := &browser{fixture: f, ctx: ctx, expected: regexp.MustCompile(`Failed to load resource.*\b(` + cmp.Or(expected, "none") + `)`)}
	f.Cleanup(func() {
		b.mu.Lock()
		if len(b.complaints) > 0 {
			f.Errorf("the browser complained:\n%s", strings.Join(b.complaints, "\n"))
		}
		b.mu.Unlock()
		cancel()
	})
	b.watch(origin)
	b.do(chromedp.EmulateViewport(1280, 860))
	return b
}

func (b *browser) watch(origin string) {
	messages, requests := chromedp.Console(b.ctx), chromedp.Events(b.ctx, network.RequestWillBeSent)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error" || message.Type == "warning") && !b.expected.MatchString(message.Text) {
				b.complain(fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
			}
		}
	}()
	go func() {
		for sent, err := range requests {
			if err == nil && !slices.ContainsFunc([]string{origin + "/", "data:", "blob:", "file:"}, func(own string) bool { return strings.HasPrefix(sent.Request.URL, own) }) {
				b.complain("it asked for " + sent.Request.URL)
			}
		}
	}()
}

func (b *browser) complain(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.complaints = append(b.complaints, text)
}

// console opens it as `host console` has a browser do.
func (d *daemon) console(expected string) *browser {
	d.Helper()
	b := d.browser(d.URL, expected)
	b.do(chromedp.Navigate(d.matches(d.host("console", "--print"), `http://\S+`)[0]))
	b.sees("What can I do for you?")
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.must(chromedp.Do(ctx, steps...))
}

// pageHelpers find things in what can be used now, which is the topmost dialog if one is open.
const pageHelpers = `
	const scope = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document.body;
	const nameOf = (e) => e.ariaLabel ?? e.labels?.[0]?.textContent ?? (e.querySelector('.title, strong') ?? e).textContent;
	const named = (kinds, name) => [...scope.querySelectorAll(kinds)].findLast((e) => e.checkVisibility() && !e.ariaBusy && nameOf(e).trim() === name);
	const count = (selector) => document.querySelectorAll(selector).length;`

// until waits for a script to return something true, and gives that as JSON. The script has the arguments as args.
func (b *browser) until(script string, args ...any) string {
	b.Helper()
	encoded, err := json.Marshal(args)
	b.must(err)
	var result string
	if !eventually(func() bool {
		result, err = chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("JSON.stringify(((args) => {%s\n%s})(%s) || false)", pageHelpers, script, encoded)))
		return err == nil && result != "false"
	}) {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText.slice(-3000)"))
		b.Fatalf("this never held (%v): %s %s\nThe page shows %s", err, script, encoded, shown)
	}
	return result
}

func (b *browser) sees(text string) {
	b.Helper()
	b.until(`return document.body.innerText.includes(args[0])`, text)
}

func (b *browser) seesNo(text string) {
	b.Helper()
	b.until(`return !document.body.innerText.includes(args[0])`, text)
}

// counts waits until a selector matches so many elements.
func (b *browser) counts(selector string, n int) {
	b.Helper()
	b.until(`return count(args[0]) === args[1]`, selector, n)
}

// click waits until the control is in the same place twice, with nothing over it.
func (b *browser) click(name string) {
	b.Helper()
	var at [2]float64
	b.must(json.Unmarshal([]byte(b.until(`
		const control = named('button, a, summary, input[type=checkbox], input[type=radio]', args[0]);
		control?.scrollIntoView({block: 'center'});
		const box = control?.getClientRects()[0];
		const at = box && [box.x + box.width / 2, box.y + box.height / 2];
		const still = window.lastAim === String(at);
		window.lastAim = String(at);
		return at && still && control.contains(document.elementFromPoint(...at)) && at`, name)), &at))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// enter replaces the text of a field.
func (b *browser) enter(label, text string) {
	b.Helper()
	b.until(`const box = named('input, textarea', args[0]); box?.focus(); box?.select(); return box && document.activeElement === box`, label)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	b.must(err)
}

func (b *browser) choose(label, option string) {
	b.Helper()
	b.until(`
		const list = named('select', args[0]), option = [...list?.options ?? []].find((o) => o.text === args[1]);
		return option && (option.selected = true) && list.dispatchEvent(new Event('change', {bubbles: true}))`, label, option)
}

func (b *browser) say(text string) {
	b.Helper()
	b.until(`return named('button', 'Send')`)
	b.enter("Message", text)
	b.pressEnter()
}

// pressEnter sends one event, as a keyboard does, so that a page which takes the key gets no line break.
func (b *browser) pressEnter() {
	b.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13})
	b.must(err)
}

// visit goes to a page, and waits until it has loaded.
func (b *browser) visit(page string) {
	b.Helper()
	b.until(`document.querySelector('main').replaceChildren(); location.hash = '#/' + args[0] + (location.hash === '#/' + args[0] ? '?' : ''); return true`, page)
	b.until(`return count('main h1') > 0 && count('.skeleton') === 0`)
}

// saves presses a form's button, and waits for the form to be taken.
func (b *browser) saves() {
	b.Helper()
	b.click("Save")
	b.until(`return count('[data-unsaved], dialog form [aria-busy]') === 0`)
}
