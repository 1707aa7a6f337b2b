package email

import (
	"fmt"
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"github.com/reef/reef/proto/markdown"
)

// htmlOf renders Markdown so that the reader's program runs nothing and fetches nothing.
func htmlOf(reply string) (string, error) {
	source := []byte(reply)
	var page strings.Builder
	err := html.New(
		html.WithHardWraps(),
		html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()),
		html.WithNodeRenderer(ast.KindImage, html.NodeRendererFunc(asText)),
	).Render(&page, source, markdown.Parse(source))
	return page.String(), err
}

// asText shows an image's address after its description.
func asText(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (_ ast.WalkStatus, err error) {
	if image, ok := node.(*ast.Image); ok && !entering {
		_, err = fmt.Fprintf(w, " (%s)", util.EscapeHTML([]byte(image.Destination.Value(source))))
	}
	return ast.WalkContinue, err
}
