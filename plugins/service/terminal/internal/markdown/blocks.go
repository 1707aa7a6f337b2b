// Package markdown renders a model's reply for the terminal, while it arrives.
package markdown

import (
	"fmt"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/plugins/service/internal/display"
)

// minWidth is the width at which nested blocks are no longer indented.
const minWidth = 8

// renderer turns a parsed source into rows. Each piece of the source passes [display.Clean] on the way.
type renderer struct {
	source []byte
	// keep is how many of the last lines of a code block or a table are wanted.
	keep int
}

func (r renderer) children(parent ast.Node, width int, spaced bool) []string {
	var rows []string
	for node := range parent.Children() {
		block := r.block(node, width)
		if spaced && len(rows) > 0 && len(block) > 0 {
			rows = append(rows, "")
		}
		rows = append(rows, block...)
	}
	return rows
}

func (r renderer) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Heading:
		style := display.Bold
		if node.Level <= 2 {
			style.Fg = display.Accent.Fg
		}
		return display.Wrap(r.inline(node, style), width)
	case *ast.ThematicBreak:
		return []string{display.Dim.Styled(strings.Repeat("─", min(width, 40)))}
	case *ast.CodeBlock:
		return r.code(node)
	case *ast.Blockquote:
		bar := display.Dim.Styled("│ ")
		return r.nested(node, bar, bar, width, true)
	case *ast.List:
		return r.list(node, width)
	case *gfm.Table:
		return r.table(node, width)
	default:
		return display.Wrap(r.inline(node, uv.Style{}), width)
	}
}

func (r renderer) nested(node ast.Node, first, rest string, width int, spaced bool) []string {
	if width <= minWidth {
		return r.children(node, width, spaced)
	}
	rows := r.children(node, width-ansi.StringWidth(first), spaced)
	if len(rows) == 0 {
		rows = []string{""}
	}
	return display.Prefix(rows, first, rest)
}

func (r renderer) list(list *ast.List, width int) []string {
	var rows []string
	number := list.Start
	for item := range list.Children() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%d. ", number)
			number++
		}
		if !list.IsTight && len(rows) > 0 {
			rows = append(rows, "")
		}
		rows = append(rows, r.nested(item, marker, strings.Repeat(" ", ansi.StringWidth(marker)), width, !list.IsTight)...)
	}
	return rows
}
