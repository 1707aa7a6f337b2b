package chrome

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

// ErrNoMatch means that the page has no such element.
var ErrNoMatch = errors.New("nothing on the page matches")

// node is an element, for as long as its document lasts.
type node struct {
	frame
	id cdp.BackendNodeID
}

// refs are the numbers by which snapshots name elements. An element keeps its own, and no other ever gets it.
type refs struct {
	last    *int
	numbers map[node]int
}

func (r *refs) of(n node) int {
	if r.numbers == nil {
		r.numbers = map[node]int{}
	}
	if r.numbers[n] == 0 {
		*r.last++
		r.numbers[n] = *r.last
	}
	return r.numbers[n]
}

func (r *refs) find(number int) (node, bool) {
	for n, its := range r.numbers {
		if its == number {
			return n, true
		}
	}
	return node{}, false
}

// forget follows a navigation, after which another process may use the same ids.
func (r *refs) forget(id cdp.FrameID, all bool) {
	maps.DeleteFunc(r.numbers, func(n node, _ int) bool { return all || n.frame.id == id })
}

// Query says which element is meant.
type Query struct {
	// By is ref, css, text, label, placeholder, testid or role.
	By, Value string
	// Name narrows a role.
	Name string
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[?(?:@|ref=)?e(\d{1,9})\]?$`) })

// ParseSelector reads @e12, text=Words or CSS.
func ParseSelector(selector string) Query {
	selector = strings.TrimSpace(selector)
	if ref := reference().FindStringSubmatch(selector); ref != nil {
		return Query{By: "ref", Value: ref[1]}
	}
	if text, ok := strings.CutPrefix(selector, "text="); ok {
		return Query{By: "text", Value: strings.Trim(text, `"'`)}
	}
	return Query{By: "css", Value: selector}
}

// Element is valid during the action that found it.
type Element struct {
	frame
	object runtime.RemoteObjectID
}

// Find looks in every frame, for a visible element first.
func (p Page) Find(ctx context.Context, q Query) (Element, error) {
	frames, err := p.frames(ctx)
	switch {
	case err != nil:
		return Element{}, err
	case q.By == "ref":
		return p.findRef(ctx, frames, q.Value)
	case q.By == "role":
		return findRole(ctx, frames, q)
	}
	for _, mustShow := range []bool{true, false} {
		for i, f := range frames {
			found := Element{frame: f}
			if err := f.run(ctx, "find", &found.object, q.By, q.Value, mustShow); err != nil && i == 0 || found.object != "" {
				return found, err
			}
		}
	}
	return Element{}, fmt.Errorf("%w the %s %.200q", ErrNoMatch, q.By, q.Value)
}

func (p Page) findRef(ctx context.Context, frames []frame, digits string) (Element, error) {
	number, _ := strconv.Atoi(digits)
	var n node
	var known bool
	if p.locked(func() { n, known = p.refs.find(number) }); known && slices.Contains(frames, n.frame) {
		if found, err := n.resolve(ctx); err == nil || ctx.Err() != nil {
			return found, err
		}
	}
	return Element{}, fmt.Errorf("%w @e%d now; take a new snapshot", ErrNoMatch, number)
}

func findRole(ctx context.Context, frames []frame, q Query) (Element, error) {
	var partial []node
	for _, f := range frames {
		nodes, err := f.accessibility(ctx)
		if err != nil {
			return Element{}, err
		}
		for _, n := range nodes {
			name := strings.ToLower(squeeze(n.Name.Value))
			switch wanted := strings.ToLower(squeeze(q.Name)); {
			case n.Ignored || !strings.EqualFold(n.Role.Value, q.Value) || !strings.Contains(name, wanted):
			case name == wanted || wanted == "":
				return node{f, n.DOM}.resolve(ctx)
			default:
				partial = append(partial, node{f, n.DOM})
			}
		}
	}
	if len(partial) == 0 {
		return Element{}, fmt.Errorf("%w the role %.50q with the name %.200q", ErrNoMatch, q.Value, q.Name)
	}
	return partial[0].resolve(ctx)
}

func (n node) resolve(ctx context.Context) (Element, error) {
	id, err := n.context(ctx)
	if err != nil {
		return Element{}, err
	}
	got, err := call(ctx, n.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: n.id, ExecutionContextID: id, ObjectGroup: world})
	if err != nil {
		return Element{}, err
	}
	found := Element{n.frame, got.Object.ObjectID}
	return found, found.run(ctx, "element", nil)
}

func (e Element) run(ctx context.Context, function string, result any, args ...any) error {
	return e.invoke(ctx, runtime.CallFunctionOnParams{ObjectID: e.object}, function, result, args)
}

// Text is what it shows, or a field's value.
func (e Element) Text(ctx context.Context) (text string, err error) {
	err = e.run(ctx, "text", &text)
	return text, err
}

// Visible reports whether it is drawn, in or out of the window's view.
func (e Element) Visible(ctx context.Context) (visible bool, err error) {
	err = e.run(ctx, "visible", &visible)
	return visible, err
}

// Select chooses a list's option by its label or its value.
func (e Element) Select(ctx context.Context, option string) error {
	return e.run(ctx, "choose", nil, option)
}
