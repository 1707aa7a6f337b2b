package browser

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// helpers find things in what can be used now, which is the topmost dialog if one is open.
const helpers = `
	const scope = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document.body;
	const nameOf = (e) => e.ariaLabel ?? e.labels?.[0]?.textContent ?? (e.querySelector('.title, strong') ?? e).textContent;
	const named = (kinds, name) => [...scope.querySelectorAll(kinds)].findLast((e) => e.checkVisibility() && !e.ariaBusy && nameOf(e).trim() === name);
	const count = (selector) => document.querySelectorAll(selector).length;
	const shown = () => document.body.innerText.replaceAll('\u00a0', ' ');`

// Until waits for a script to return something true, and gives that as JSON. The script has the arguments as args, and the helpers above.
func (b *Browser) Until(script string, args ...any) string {
	b.t.Helper()
	encoded, err := json.Marshal(args)
	b.must(err)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("JSON.stringify(((args) => {%s\n%s})(%s) || false)", helpers, script, encoded)))
		if err == nil && result != "false" {
			return result
		}
		if time.Now().After(deadline) {
			shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText.slice(-3000)"))
			b.t.Fatalf("this never held (%v): %s %.500s\nThe page shows %s", err, script, encoded, shown)
		}
	}
}

// Sees waits for a text.
func (b *Browser) Sees(text string) {
	b.t.Helper()
	b.Until(`return shown().includes(args[0])`, text)
}

// SeesNo waits for a text to go.
func (b *Browser) SeesNo(text string) {
	b.t.Helper()
	b.Until(`return !shown().includes(args[0])`, text)
}

// Click waits until the last control of that name is in the same place twice, with nothing over it.
func (b *Browser) Click(name string) {
	b.t.Helper()
	var at [2]float64
	b.must(json.Unmarshal([]byte(b.Until(`
		const control = named('button, a, summary, input[type=checkbox], input[type=radio]', args[0]);
		control?.scrollIntoView({block: 'nearest'});
		const box = control?.getClientRects()[0];
		const at = box && [box.x + box.width / 2, box.y + box.height / 2];
		const still = window.lastAim === String(at);
		window.lastAim = String(at);
		return at && still && control.contains(document.elementFromPoint(...at)) && at`, name)), &at))
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Enter replaces the text of a field.
func (b *Browser) Enter(label, text string) {
	b.t.Helper()
	b.Until(`const box = named('input, textarea', args[0]); box?.focus(); box?.select(); return box && document.activeElement === box`, label)
	b.Type(text)
}

// Choose picks from a list.
func (b *Browser) Choose(label, option string) {
	b.t.Helper()
	b.Until(`
		const list = named('select', args[0]), option = [...list?.options ?? []].find((o) => o.text === args[1]);
		return option && (option.selected = true) && list.dispatchEvent(new Event('change', {bubbles: true}))`, label, option)
}

// Type sends text to whatever has the focus.
func (b *Browser) Type(text string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	b.must(err)
}

// Press takes "Enter", "Escape", or a capital letter that goes with Ctrl.
func (b *Browser) Press(key string) {
	b.t.Helper()
	event := input.DispatchKeyEventParams{Type: "keyDown", Key: key, Code: key}
	switch key {
	case "Enter":
		event.Text, event.WindowsVirtualKeyCode = "\r", 13
	case "Escape":
		event.WindowsVirtualKeyCode = 27
	default:
		event.Key, event.Code, event.WindowsVirtualKeyCode, event.Modifiers = string(key[0]|' '), "Key"+key, int64(key[0]), 2
	}
	for range 2 {
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
		b.must(err)
		event.Type, event.Text = "keyUp", ""
	}
}

// Visit goes to a page, such as "usage" or "settings?section=general".
func (b *Browser) Visit(page string) {
	b.t.Helper()
	b.Until(`return location.hash = '#/' + args[0]`, page)
}

// Reload loads the page anew.
func (b *Browser) Reload() {
	b.t.Helper()
	b.Do(chromedp.Reload())
}
