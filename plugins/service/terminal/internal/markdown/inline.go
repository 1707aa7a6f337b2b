package markdown

import (
	"bufio"
	"html"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/reef/reef/plugins/service/internal/display"
)

func (r renderer) inline(parent ast.Node, style uv.Style) string {
	var out strings.Builder
	r.spans(&out, parent, style)
	return out.String()
}

func (r renderer) spans(out *strings.Builder, parent ast.Node, outer uv.Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		style := outer
		switch node := node.(type) {
		case *ast.Text:
			out.WriteString(style.Styled(r.text(node)))
		case *ast.CodeSpan:
			style.Fg = display.Accent.Fg
			r.spans(out, node, style)
		case *ast.Emphasis:
			if node.Level == 1 {
				style.Attrs |= uv.AttrItalic
			} else {
				style.Attrs |= uv.AttrBold
			}
			r.spans(out, node, style)
		case *gfm.Strikethrough:
			style.Attrs |= uv.AttrStrikethrough
			r.spans(out, node, style)
		case *ast.Link:
			r.link(out, node, node.Destination, style)
		case *ast.Image:
			r.link(out, node, node.Destination, style)
		}
	}
}

// text keeps the model's line breaks, which in a chat are nearly always meant.
func (r renderer) text(node *ast.Text) string {
	if node.IsRaw() {
		return display.Clean(strings.ReplaceAll(string(node.Value(r.source)), "\n", " "))
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		return decode(node.Value(r.source)) + "\n"
	}
	return decode(node.Value(r.source))
}

// link spells out where it leads, so that its label can't mislead.
func (r renderer) link(out *strings.Builder, node ast.Node, destination []byte, style uv.Style) {
	style.Underline = uv.UnderlineSingle
	label, address := r.inline(node, style), decode(destination)
	out.WriteString(label)
	if label != style.Styled(address) {
		out.WriteString(display.Dim.Styled(" (" + address + ")"))
	}
}

// decode resolves backslashes and entities, which goldmark does only while writing HTML.
// It cleans afterwards, since an entity can spell any character.
func decode(source []byte) string {
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, len(source)+1)
	goldhtml.DefaultWriter.Write(w, source)
	_ = w.Flush() // A Builder can't fail.
	return display.Clean(html.UnescapeString(escaped.String()))
}
