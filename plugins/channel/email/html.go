package email

import (
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"
)

// htmlOf renders Markdown so that the reader's program runs nothing and fetches nothing.
func htmlOf(markdown string) (string, error) {
	source := []byte(markdown)
	document := parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser())).Parse(source)
	var page strings.Builder
	err := html.New(
		html.WithHardWraps(),
		html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()),
		html.WithNodeRenderer(ast.KindHTMLBlock, html.NodeRendererFunc(asText)),
		html.WithNodeRenderer(ast.KindRawHTML, html.NodeRendererFunc(asText)),
		html.WithNodeRenderer(ast.KindImage, html.NodeRendererFunc(asText)),
	).Render(&page, source, document)
	return page.String(), err
}

// asText shows the model's own tags, and an image's address.
func asText(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if entering {
		return ast.WalkContinue, nil
	}
	var text strings.Builder
	switch n := node.(type) {
	case *ast.HTMLBlock:
		_, _ = n.Value.WriteTo(&text, source)
	case *ast.RawHTML:
		_, _ = n.Value.WriteTo(&text, source)
	case *ast.Image:
		text.WriteString(" (" + n.Destination.Value(source) + ")")
	}
	_, err := io.WriteString(w, strings.ReplaceAll(string(util.EscapeHTML([]byte(text.String()))), "\n", "<br>\n"))
	return ast.WalkContinue, err
}
