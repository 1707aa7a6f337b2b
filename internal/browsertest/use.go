package browsertest

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/reef/reef/internal/testkit"
)

// helpers find things in what can be used now, which is the topmost dialog if one is open.
const helpers = `
	const scope = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document.body;
	const nameOf = (e) => e.ariaLabel ?? e.labels?.[0]?.textContent ?? (e.querySelector('.title, strong') ?? e).textContent;
	const named = (kinds, name) => [...scope.querySelectorAll(kinds)].findLast((e) => e.checkVisibility() && !e.ariaBusy && nameOf(e).trim() === name);
	const count = (selector) => document.querySelectorAll(selector).length;
	const shown = () => document.body.innerText.replaceAll('\u00a0', ' ');`

// Until waits for a script to return something true, and gives that as JSON. The script has the arguments as args, and the helpers above.
func (tab *Tab) Until(script string, args ...any) string {
	tab.t.Helper()
	encoded, err := json.Marshal(args)
	testkit.Must(tab.t, err)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		result, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string](fmt.Sprintf("JSON.stringify(((args) => {%s\n%s})(%s) || false)", helpers, script, encoded)))
		if err == nil && result != "false" {
			return result
		}
		if time.Now().After(deadline) {
			shown, _ := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText.slice(-3000)"))
			tab.t.Fatalf("this never held (%v): %s %.500s\nThe page shows %s", err, script, encoded, shown)
		}
	}
}

// Sees waits for a text.
func (tab *Tab) Sees(text string) {
	tab.t.Helper()
	tab.Until(`return shown().includes(args[0])`, text)
}

// SeesNo waits for a text to go.
func (tab *Tab) SeesNo(text string) {
	tab.t.Helper()
	tab.Until(`return !shown().includes(args[0])`, text)
}

// Click waits until the last control of that name is in the same place twice, with nothing over it.
// One that is covered, as by a bar at the edge, is moved to the middle.
func (tab *Tab) Click(name string) {
	tab.t.Helper()
	var at [2]float64
	testkit.Must(tab.t, json.Unmarshal([]byte(tab.Until(`
		const control = named('button, a, summary, input[type=checkbox], input[type=radio]', args[0]);
		control?.scrollIntoView({block: 'nearest'});
		const box = control?.getClientRects()[0];
		const at = box && [box.x + box.width / 2, box.y + box.height / 2];
		const still = window.lastAim === String(at);
		window.lastAim = String(at);
		if (!at || !still) return false;
		if (control.contains(document.elementFromPoint(...at))) return at;
		control.scrollIntoView({block: 'center'})`, name)), &at))
	tab.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Enter replaces the text of a field.
func (tab *Tab) Enter(label, text string) {
	tab.t.Helper()
	tab.Until(`const box = named('input, textarea', args[0]); box?.focus(); box?.select(); return box && document.activeElement === box`, label)
	tab.Type(text)
}

// Choose picks from a list.
func (tab *Tab) Choose(label, option string) {
	tab.t.Helper()
	tab.Until(`
		const list = named('select', args[0]), option = [...list?.options ?? []].find((o) => o.text === args[1]);
		return option && (option.selected = true) && list.dispatchEvent(new Event('change', {bubbles: true}))`, label, option)
}

// Type sends text to whatever has the focus.
func (tab *Tab) Type(text string) {
	tab.t.Helper()
	_, err := chromedp.Call(tab.ctx, input.InsertText, input.InsertTextParams{Text: text})
	testkit.Must(tab.t, err)
}

// Press takes "Enter", "Escape", or a capital letter that goes with Ctrl.
func (tab *Tab) Press(key string) {
	tab.t.Helper()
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
		_, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, event)
		testkit.Must(tab.t, err)
		event.Type, event.Text = "keyUp", ""
	}
}

// Reload loads the page anew.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.Do(chromedp.Reload())
}
