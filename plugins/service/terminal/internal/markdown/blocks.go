// Package markdown renders a model's reply for the terminal, while it arrives.
package markdown

import (
	"fmt"
	"strings"
	"sync"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/reef/reef/plugins/service/internal/display"
)

// minWidth is the width at which nested blocks are no longer indented.
const minWidth = 8

// The parser knows neither HTML nor link definitions. So "Vec<String>" stays
// text, and no block depends on another that may have been printed long ago.
var sharedParser = sync.OnceValue(func() parser.Parser {
	base := parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
	)
	return goldmark.New(goldmark.WithParser(base), goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
})

func parse(source []byte) ast.Node { return sharedParser().Parse(text.NewReader(source)) }

// renderer turns a parsed source into rows. Each piece of the source passes [display.Clean] on the way.
type renderer struct {
	source []byte
	// keep is how many of the last lines of a code block or a table are wanted.
	keep int
}

func (r renderer) children(parent ast.Node, width int, spaced bool) []string {
	var rows []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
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
	case *ast.FencedCodeBlock:
		return r.code(node, string(node.Language(r.source)))
	case *ast.CodeBlock:
		return r.code(node, "")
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
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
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
