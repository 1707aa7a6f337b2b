package chrome

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
)

// MaxElements is the largest document that a snapshot is taken of.
const MaxElements = 60_000

// axNode is the little of an accessibility node that a snapshot needs.
type axNode struct {
	ID         string            `json:"nodeId"`
	DOM        cdp.BackendNodeID `json:"backendDOMNodeId"`
	Children   []string          `json:"childIds"`
	Ignored    bool              `json:"ignored"`
	Role       axValue[string]   `json:"role"`
	Name       axValue[string]   `json:"name"`
	Value      axValue[any]      `json:"value"`
	Properties []struct {
		Name  string       `json:"name"`
		Value axValue[any] `json:"value"`
	} `json:"properties"`
}

type axValue[T any] struct {
	Value T `json:"value"`
}

func (n *axNode) property(name string) any {
	for _, p := range n.Properties {
		if p.Name == name {
			return p.Value.Value
		}
	}
	return nil
}

// accessibility returns a frame's nodes, its root first.
func (f frame) accessibility(ctx context.Context) ([]*axNode, error) {
	var size int
	if err := f.run(ctx, "size", &size); err != nil {
		return nil, err
	} else if size > MaxElements {
		return nil, fmt.Errorf("the page has %d elements, and a snapshot takes %d; use get_text, and selectors by CSS or text", size, MaxElements)
	}
	type tree struct {
		Nodes []*axNode `json:"nodes"`
	}
	got, err := call(ctx, f.session, cdp.Command[map[string]any, tree]{Method: "Accessibility.getFullAXTree"}, map[string]any{"frameId": f.id})
	return got.Nodes, err
}

// View says what a snapshot shows.
type View struct {
	// Controls leaves out all that can't be acted on. Verbose adds nameless groups, and where links lead.
	Controls, Verbose bool
	// Depth, unless it is 0, is how many levels are shown.
	Depth int
	// Within, if set, is the only part that is shown.
	Within *Element
}

// Snapshot outlines the page as a screen reader finds it, with a reference for each control.
func (p Page) Snapshot(ctx context.Context, view View) (string, error) {
	frames, err := p.frames(ctx)
	if err != nil {
		return "", err
	}
	o := &outline{View: view, page: p, frames: frames}
	start := node{frame: frames[0]}
	if view.Within != nil {
		got, err := call(ctx, view.Within.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: view.Within.object})
		if err != nil {
			return "", err
		}
		start = node{view.Within.frame, got.Node.BackendNodeID}
	}
	if err := o.document(ctx, start, 0); err != nil {
		return "", err
	}
	o.flush()
	return strings.TrimSuffix(o.lines.String(), "\n"), context.Cause(ctx)
}

// document outlines a frame from one of its nodes or, without an id, from its root.
func (o *outline) document(ctx context.Context, start node, depth int) error {
	nodes, err := start.accessibility(ctx)
	if err != nil {
		return err
	}
	t := &tree{frame: start.frame, nodes: make(map[string]*axNode, len(nodes))}
	for _, n := range nodes {
		t.nodes[n.ID] = n
	}
	i := slices.IndexFunc(nodes, func(n *axNode) bool { return start.id == 0 || n.DOM == start.id })
	if i < 0 {
		return errors.New("that element has no part in the outline; choose one around it, or use get_text")
	}
	o.walk(ctx, t, nodes[i], depth, "")
	return nil
}

// embedded outlines the frame that an element holds.
func (o *outline) embedded(ctx context.Context, owner node, depth int) {
	got, err := call(ctx, owner.session, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: owner.id})
	i := slices.IndexFunc(o.frames, func(f frame) bool { return err == nil && f.id == got.Node.FrameID })
	if i < 0 {
		o.line(depth, "(blocked, or not loaded)")
	} else if err := o.document(ctx, node{frame: o.frames[i]}, depth); err != nil {
		o.line(depth, "("+err.Error()+")")
	}
}
