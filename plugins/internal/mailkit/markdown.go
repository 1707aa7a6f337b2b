package mailkit

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const maxTags, maxNesting = 60_000, 8

// markdownOf escapes nothing, so that a command stays as it was typed.
func markdownOf(page string) (string, error) {
	document, err := html.Parse(strings.NewReader(simplified(page)))
	if err != nil {
		return "", err
	}
	flatten(document, 0)
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
	)
	c.Register.TagType("tr", converter.TagTypeBlock, converter.PriorityEarly)
	for _, tag := range []string{"td", "th"} {
		c.Register.RendererFor(tag, converter.TagTypeInline, cell, converter.PriorityEarly)
	}
	text, err := c.ConvertNode(document)
	return strings.NewReplacer("&lt;", "<", "&gt;", ">").Replace(string(text)), err
}

// simplified is a page's text, structure and links, up to maxTags. Its tree grows no faster than it does,
// since it has nothing that the parser would copy into each later paragraph: no formatting, and no link left open.
func simplified(page string) string {
	var out strings.Builder
	tokens, tags, inLink := html.NewTokenizer(strings.NewReader(page)), 0, false
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.Type != html.TextToken {
			if !isStructure(token.DataAtom) {
				continue
			}
			if inLink {
				out.WriteString("</a>")
			}
			if tags++; tags > maxTags {
				return out.String() + cutMark
			}
			inLink = token.DataAtom == atom.A && token.Type != html.EndTagToken
			token.Attr = slices.DeleteFunc(token.Attr, func(a html.Attribute) bool { return a.Key != "href" && a.Key != "start" })
		}
		out.WriteString(token.String())
	}
	return out.String()
}

func isStructure(tag atom.Atom) bool {
	switch tag {
	case 0, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Img, atom.Nobr,
		atom.S, atom.Small, atom.Span, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return false
	}
	return true
}

// flatten limits the levels that Markdown writes again on every line.
func flatten(n *html.Node, depth int) {
	if n.DataAtom == atom.Blockquote || n.DataAtom == atom.Ul || n.DataAtom == atom.Ol {
		if depth++; depth > maxNesting {
			n.Data, n.DataAtom = "div", atom.Div
		}
	}
	for child := range n.ChildNodes() {
		flatten(child, depth)
	}
}

// cell only keeps cells apart: in mail, most tables are layout, which Markdown's can't hold.
func cell(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	if ctx.RenderChildNodes(ctx, w, n); n.NextSibling != nil {
		_, _ = w.WriteString(" ")
	}
	return converter.RenderSuccess
}
