package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reef/reef/plugins/skill/browser/internal/chrome"
	"github.com/reef/reef/proto/pause"
)

// onPage does what a request asks of the current tab.
func onPage(ctx context.Context, r *request, page chrome.Page) (out result, err error) {
	switch r.Action {
	case "open":
		return out, page.Navigate(ctx, string(r.URL))
	case "back":
		return out, page.Back(ctx)
	case "dialog":
		return out, page.Answer(ctx, r.value() == "accept", r.Text)
	case "screenshot":
		out.image, err = page.Screenshot(ctx, r.FullPage)
		return out, err
	}
	var element *chrome.Element
	verb, value, query := r.Action, r.Value, chrome.ParseSelector(r.Selector)
	if r.is("find") {
		verb, value, query = r.FindAction, r.FillValue, chrome.Query{By: r.By, Value: r.value(), Name: r.Text}
	}
	if query.Value != "" || query.By != "css" {
		found, err := page.Find(ctx, query)
		if r.is("is_visible") && errors.Is(err, chrome.ErrNoMatch) {
			return result{text: "false"}, nil
		} else if err != nil {
			return out, err
		}
		element = &found
	}
	out.text, err = onElement(ctx, r, page, element, verb, value)
	return out, err
}

// onElement has a nil element only for a verb that can do without.
func onElement(ctx context.Context, r *request, page chrome.Page, element *chrome.Element, verb string, value *string) (string, error) {
	switch verb {
	case "snapshot":
		return page.Snapshot(ctx, chrome.View{Controls: r.InteractiveOnly, Verbose: r.verbose(), Depth: r.Depth, Within: element})
	case "get_text", "text":
		if element == nil {
			return page.Text(ctx)
		}
		return element.Text(ctx)
	case "is_visible":
		visible, err := element.Visible(ctx)
		return fmt.Sprint(visible), err
	case "click":
		return "", element.Click(ctx, cmp.Or(r.Button, "left"))
	case "check":
		return "", element.Check(ctx)
	case "hover":
		return "", element.Hover(ctx)
	case "fill":
		return "", element.Fill(ctx, *value)
	case "select":
		return "", element.Select(ctx, *value)
	case "type":
		return "", page.Type(ctx, element, r.Text)
	case "press":
		return "", page.Press(ctx, element, r.Key)
	case "scroll":
		direction, pixels := r.scroll()
		way := map[string][2]int{"up": {0, -1}, "down": {0, 1}, "left": {-1, 0}, "right": {1, 0}}[direction]
		position, err := page.Scroll(ctx, element, way[0]*pixels, way[1]*pixels)
		return "Scrolled to " + position + " pixels.", err
	}
	return "", fmt.Errorf("there is no action %q", verb)
}

// await waits for an element or some text to show in whichever tab is current or, if neither is named, just waits.
func await(a *action, w *chrome.Window) error {
	query := chrome.ParseSelector(a.Selector)
	if a.Selector == "" && a.Text == "" {
		return pause.For(a.ctx, a.wait())
	} else if a.Selector == "" {
		query = chrome.Query{By: "text", Value: a.Text}
	}
	for deadline := time.Now().Add(a.wait()); ; {
		var visible bool
		err := w.Use(a.ctx, a.admit, func(ctx context.Context, page chrome.Page) error {
			element, err := page.Find(ctx, query) // It also fails while one document replaces another.
			if err == nil {
				visible, err = element.Visible(ctx)
			}
			return err
		})
		if visible || errors.Is(err, chrome.ErrDialog) {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("after %v, %w", a.wait(), cmp.Or(err, errors.New("it is still hidden")))
		}
		if err := pause.For(a.ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}
