package chrome

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Roles, by what is made of them.
var (
	controls = []string{
		"button", "link", "textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider", "spinbutton", "tab", "treeitem", "option",
		"menuitem", "menuitemcheckbox", "menuitemradio", "DisclosureTriangle", "Date", "DateTime", "InputTime", "ColorWell",
	}
	// inline ones only style their text, and plain ones only group it.
	inline = []string{"RootWebArea", "none", "strong", "emphasis", "code", "mark", "time", "insertion", "Abbr", "MenuListPopup"}
	plain  = []string{
		"generic", "paragraph", "group", "list", "rowgroup", "section", "sectionheader", "sectionfooter", "LabelText", "Legend", "Pre",
		"LayoutTable", "LayoutTableRow", "LayoutTableCell", "image",
	}
	// selfNamed ones take their name from their text.
	selfNamed = []string{"heading", "cell", "gridcell", "columnheader", "rowheader", "button", "link", "tab", "option", "menuitem", "treeitem", "DisclosureTriangle"}
	// unseen ones add nothing, and whole ones are told by their value.
	unseen = []string{"InlineTextBox", "ListMarker"}
	whole  = []string{"Date", "DateTime", "InputTime", "ColorWell"}
)

func is(role string, among []string) bool { return slices.Contains(among, role) }

// marksOf are for the roles without which a number reads as another.
func marksOf(role string) (before, after string) {
	switch role {
	case "superscript":
		return "^(", ")"
	case "subscript":
		return "_(", ")"
	case "deletion":
		return "~~", "~~"
	}
	return "", ""
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// tree is one frame's nodes, by id.
type tree struct {
	frame
	nodes map[string]*axNode
}

// phrase is the text at and below a node.
type phrase struct {
	bare, marked strings.Builder
	hasControl   bool
}

func (p *phrase) add(t *tree, n *axNode) *phrase {
	if p.hasControl = p.hasControl || is(n.Role.Value, controls); n.Role.Value == "StaticText" {
		p.bare.WriteString(n.Name.Value)
		p.marked.WriteString(n.Name.Value)
		return p
	}
	before, after := marksOf(n.Role.Value)
	p.marked.WriteString(before)
	for _, id := range n.Children {
		if child := t.nodes[id]; child != nil {
			p.add(t, child)
		}
	}
	p.marked.WriteString(after)
	return p
}

// nameOf puts back the marks that a name which is made of a node's text has lost.
func (t *tree) nameOf(n *axNode) string {
	name := squeeze(n.Name.Value)
	if name == "" || n.Role.Value == "StaticText" || n.Role.Value == "RootWebArea" {
		return name
	}
	p := new(phrase).add(t, n)
	if p.marked.Len() > p.bare.Len() && strings.ReplaceAll(name, " ", "") == strings.Join(strings.Fields(p.bare.String()), "") {
		return squeeze(p.marked.String())
	}
	return name
}

// outline writes a snapshot.
type outline struct {
	View
	page   Page
	frames []frame
	lines  strings.Builder
	// text gathers a run of words, which is written at textDepth.
	text      strings.Builder
	textDepth int
}

// walk is told what the nearest line above has said, which the text below it needn't repeat.
func (o *outline) walk(ctx context.Context, t *tree, n *axNode, depth int, said string) {
	role, name, words := n.Role.Value, t.nameOf(n), n.Name.Value
	if before, _ := marksOf(role); before != "" {
		if p := new(phrase).add(t, n); !p.hasControl {
			role, name, words = "StaticText", squeeze(p.marked.String()), p.marked.String()
		}
	}
	control := is(role, controls) || role != "RootWebArea" && n.property("focusable") == true
	frame := strings.HasPrefix(role, "Iframe")
	switch {
	case n.Ignored || is(role, inline) && !control:
	case is(role, unseen):
		return
	case role == "StaticText" || role == "LineBreak":
		if !o.Controls && (name == "" || !strings.Contains(said, name)) {
			o.text.WriteString(words)
			o.textDepth = depth
		}
		return
	case !control && (o.Controls && !frame || !o.Verbose && name == "" && is(role, plain)):
		o.flush()
		defer o.flush()
	default:
		o.line(depth, o.describe(t, n, name, control && !frame))
		if is(role, whole) || is(role, controls) && n.property("editable") == "plaintext" {
			return
		}
		if depth, said = depth+1, ""; is(role, selfNamed) {
			said = name
		}
		defer o.flush()
	}
	if frame && !n.Ignored {
		o.embedded(ctx, node{t.frame, n.DOM}, depth)
	}
	for _, id := range n.Children {
		if child := t.nodes[id]; child != nil {
			o.walk(ctx, t, child, depth, said)
		}
	}
}

func (o *outline) describe(t *tree, n *axNode, name string, control bool) string {
	words := []string{strings.ToLower(n.Role.Value)}
	if name != "" {
		words = append(words, fmt.Sprintf("%q", name))
	}
	if value := n.Value.Value; value != nil && value != "" {
		words = append(words, fmt.Sprintf("= %q", fmt.Sprint(value)))
	}
	for _, state := range []string{"checked", "pressed", "selected", "expanded", "disabled", "required", "invalid"} {
		if value := n.property(state); value == "mixed" {
			words = append(words, "[partly "+state+"]")
		} else if value == true || value == "true" {
			words = append(words, "["+state+"]")
		}
	}
	if address, _ := n.property("url").(string); o.Verbose && n.Role.Value == "link" {
		words = append(words, fmt.Sprintf("%.500s", strings.Join(strings.Fields(address), "%20"))) // A javascript: link keeps its spaces.
	}
	if control && n.DOM != 0 {
		o.page.locked(func() { words = append(words, fmt.Sprint("@e", o.page.refs.of(node{t.frame, n.DOM}))) })
	}
	return strings.Join(words, " ")
}

func (o *outline) line(depth int, text string) {
	o.flush()
	const deepest = 20
	if o.Depth == 0 || depth < o.Depth {
		o.lines.WriteString(strings.Repeat(" ", min(depth, deepest)) + text + "\n")
	}
}

// flush writes the words in quotes, so that a page can't pass them off as a control.
func (o *outline) flush() {
	text := squeeze(o.text.String())
	if o.text.Reset(); text != "" {
		o.line(o.textDepth, fmt.Sprintf("%q", text))
	}
}
