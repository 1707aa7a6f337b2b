package markdown

import (
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/plugins/service/internal/display"
)

func (r renderer) inline(parent ast.Node, style uv.Style) string {
	var out strings.Builder
	r.spans(&out, parent, style)
	return out.String()
}

func (r renderer) spans(out *strings.Builder, parent ast.Node, outer uv.Style) {
	for node := range parent.Children() {
		style := outer
		switch node := node.(type) {
		case *ast.Text:
			out.WriteString(style.Styled(r.text(node)))
		case *ast.CodeSpan:
			style.Fg = display.Accent.Fg
			out.WriteString(style.Styled(display.Clean(strings.ReplaceAll(node.Value.Value(r.source), "\n", " "))))
		case *ast.Emphasis:
			style.Attrs |= uv.AttrItalic
			r.spans(out, node, style)
		case *ast.Strong:
			style.Attrs |= uv.AttrBold
			r.spans(out, node, style)
		case *gfm.Strikethrough:
			style.Attrs |= uv.AttrStrikethrough
			r.spans(out, node, style)
		case *ast.AutoLink:
			style.Underline = uv.UnderlineSingle
			out.WriteString(style.Styled(display.Clean(node.Label.Value(r.source))))
		case *ast.Link:
			r.link(out, node, node.Destination.Value(r.source), style)
		case *ast.Image:
			r.link(out, node, node.Destination.Value(r.source), style)
		}
	}
}

// text keeps the model's line breaks, which in a chat are nearly always meant.
// It cleans what is decoded, since an entity can spell any character.
func (r renderer) text(node *ast.Text) string {
	text := display.Clean(node.Value.Value(r.source))
	if node.SoftLineBreak() || node.HardLineBreak() {
		return text + "\n"
	}
	return text
}

// link spells out where it leads, so that its label can't mislead.
func (r renderer) link(out *strings.Builder, node ast.Node, destination string, style uv.Style) {
	style.Underline = uv.UnderlineSingle
	label, address := r.inline(node, style), display.Clean(destination)
	out.WriteString(label)
	if label != style.Styled(address) {
		out.WriteString(display.Dim.Styled(" (" + address + ")"))
	}
}
