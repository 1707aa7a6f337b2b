package chrome

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"
)

// MaxTyped is how many characters are typed key by key.
const MaxTyped = 1000

// The protocol's modifier keys.
const (
	alt = 1 << iota
	control
	meta
	shift
)

// Hover moves the mouse to the element.
func (e Element) Hover(ctx context.Context) error { return e.mouse(ctx, "none", "mouseMoved") }

// Click clicks with the left, right or middle button.
func (e Element) Click(ctx context.Context, button string) error {
	return e.mouse(ctx, button, "mouseMoved", "mousePressed", "mouseReleased")
}

// Check clicks a box, unless it is ticked.
func (e Element) Check(ctx context.Context) error {
	var checked bool
	if err := e.run(ctx, "checked", &checked); err != nil || checked {
		return err
	}
	if err := e.Click(ctx, "left"); err != nil {
		return err
	}
	if e.run(ctx, "checked", &checked) == nil && !checked { // The click may have led away from it.
		return errors.New("it was clicked, and isn't ticked")
	}
	return nil
}

func (e Element) mouse(ctx context.Context, button string, steps ...input.DispatchMouseEventType) error {
	if err := e.run(ctx, "target", &e.object); err != nil {
		return err
	}
	if err := e.run(ctx, "aim", nil); err != nil {
		return err
	}
	got, err := call(ctx, e.session, dom.GetContentQuads, dom.GetContentQuadsParams{ObjectID: e.object})
	if err != nil {
		return err
	}
	for _, q := range got.Quads {
		if q[0] == q[4] || q[1] == q[5] { // These are opposite corners.
			continue
		}
		for i, step := range steps {
			event := input.DispatchMouseEventParams{Type: step, X: (q[0] + q[4]) / 2, Y: (q[1] + q[5]) / 2}
			if i > 0 {
				event.Button, event.ClickCount = input.MouseButton(button), 1
			}
			if err := do(ctx, e.session, input.DispatchMouseEvent, event); err != nil {
				return unlessClosed(err)
			}
		}
		return nil
	}
	return errors.New("that element isn't visible")
}

// unlessClosed is for input, which may well close its own tab or frame.
func unlessClosed(err error) error {
	if errors.Is(err, errDetached) {
		return nil
	}
	return err
}

// Fill replaces a field's content.
func (e Element) Fill(ctx context.Context, value string) error {
	var set bool
	if err := e.run(ctx, "fill", &set, value); err != nil || set {
		return err
	}
	defer e.compare(ctx, value)
	if value == "" {
		return e.tab.strike(ctx, keyOf('\b'))
	}
	return do(ctx, e.tab.root, input.InsertText, input.InsertTextParams{Text: value})
}

// Field is what one holds.
type Field struct {
	Text   string
	Secret bool
}

// Differs says so if the field doesn't hold what was put in, apart from spacing.
func (f Field) Differs(wanted string) (note string) {
	switch {
	case squeeze(f.Text) == squeeze(wanted):
		return ""
	case f.Secret:
		return fmt.Sprintf("The field holds something else, of %d characters.", utf8.RuneCountInString(f.Text))
	}
	return fmt.Sprintf("The field holds something else, of %d characters: %.200q.", utf8.RuneCountInString(f.Text), f.Text)
}

// compare is silent about a field that has gone.
func (e Element) compare(ctx context.Context, wanted string) {
	var field Field
	if e.run(ctx, "content", &field) == nil && field.Differs(wanted) != "" {
		e.tab.locked(func() { e.tab.window.note("%s", field.Differs(wanted)) })
	}
}

// Type presses a key for each character, at the end of a field or else wherever the focus is.
func (p Page) Type(ctx context.Context, field *Element, text string) error {
	if n := utf8.RuneCountInString(text); n > MaxTyped {
		return fmt.Errorf("that is %d characters, and type takes %d; use fill", n, MaxTyped)
	}
	if field != nil {
		if err := field.run(ctx, "edit", nil, true); err != nil {
			return err
		}
		if before := (Field{}); !strings.ContainsFunc(text, unicode.IsControl) && field.run(ctx, "content", &before) == nil {
			defer field.compare(ctx, before.Text+text)
		}
	}
	for _, r := range strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text) {
		if err := p.strike(ctx, keyOf(r)); err != nil {
			return err
		}
	}
	return nil
}

// Press presses a key such as Enter or Control+a, on an element or else wherever the focus is.
func (p Page) Press(ctx context.Context, on *Element, chord string) error {
	key, err := parseChord(chord)
	if err == nil && on != nil {
		err = on.run(ctx, "focus", nil)
	}
	if err != nil {
		return err
	}
	return p.strike(ctx, key)
}

func (t *tab) strike(ctx context.Context, key input.DispatchKeyEventParams) error {
	key.Type = "keyDown"
	if err := do(ctx, t.root, input.DispatchKeyEvent, key); err != nil {
		return unlessClosed(err)
	}
	key.Type, key.Text = "keyUp", ""
	return unlessClosed(do(ctx, t.root, input.DispatchKeyEvent, key))
}

func keyOf(r rune) input.DispatchKeyEventParams {
	// Beyond ASCII, the table lends real characters' numbers to keys such as the arrows.
	if key := kb.Keys[r]; key != nil && r <= unicode.MaxASCII {
		return eventOf(key)
	}
	return input.DispatchKeyEventParams{Key: string(r), Text: string(r)}
}

func eventOf(key *kb.Key) input.DispatchKeyEventParams {
	event := input.DispatchKeyEventParams{Key: key.Key, Code: key.Code, Text: key.Text, WindowsVirtualKeyCode: key.Windows}
	if key.Shift {
		event.Modifiers = shift
	}
	return event
}

func parseChord(chord string) (input.DispatchKeyEventParams, error) {
	held := map[string]int64{"alt": alt, "option": alt, "control": control, "ctrl": control, "meta": meta, "cmd": meta, "command": meta, "shift": shift}
	var modifiers int64
	name := chord
	for {
		first, rest, _ := strings.Cut(name, "+")
		modifier := held[strings.ToLower(strings.TrimSpace(first))]
		if modifier == 0 || rest == "" {
			break
		}
		modifiers, name = modifiers|modifier, strings.TrimSpace(rest)
	}
	if modifiers != 0 && len(name) == 1 { // People write Ctrl+A for the key, and mean no Shift.
		if name = strings.ToLower(name); modifiers&shift != 0 {
			name = strings.ToUpper(name)
		}
	}
	key, ok := keyNamed(name)
	if !ok {
		return key, fmt.Errorf("%.50q is no key; write one like Enter, Tab, ArrowDown, a or Control+a", chord)
	}
	if key.Modifiers |= modifiers; modifiers&^shift != 0 {
		key.Text = ""
	}
	return key, nil
}

func keyNamed(name string) (input.DispatchKeyEventParams, bool) {
	if runes := []rune(name); len(runes) == 1 {
		return keyOf(runes[0]), true
	}
	aliases := map[string]string{"esc": "escape", "return": "enter", "del": "delete", "space": " ", "up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright"}
	if alias := aliases[strings.ToLower(name)]; alias != "" {
		name = alias
	}
	for _, key := range kb.Keys {
		if strings.EqualFold(key.Key, name) {
			return eventOf(key), true
		}
	}
	return input.DispatchKeyEventParams{}, false
}
