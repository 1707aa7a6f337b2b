package markup

import (
	"net/url"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/proto/markdown"
)

// typesetter lays out a document for a service that doesn't read Markdown.
type typesetter struct {
	*page
	source []byte
	// tagged says that the service has formatting. Without it, addresses are spelled out and quotes get a margin.
	tagged bool
	// maxAddress is the longest address that can hide behind a label and leave room in the message.
	maxAddress int
	tags       tags
	// margin starts each line.
	margin string
}

func typeset(source string, tagged bool, limit int) *page {
	t := typesetter{page: &page{}, source: []byte(source), tagged: tagged, maxAddress: limit / 2}
	t.blocks(markdown.Parse(t.source), "\n\n")
	return t.page
}

// in gives a typesetter for what is inside a tag.
func (t typesetter) in(inner tag) typesetter {
	if t.tagged {
		t.tags = t.tags.with(inner)
	}
	return t
}

func (t typesetter) put(text string) {
	for line := range strings.Lines(text) {
		if t.atLineStart() && line != "\n" {
			t.add(t.margin, t.tags)
		}
		t.add(line, t.tags)
	}
}

func (t typesetter) blocks(parent ast.Node, gap string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node.PreviousSibling() != nil {
			t.put(gap)
		}
		t.block(node, gap)
	}
}

func (t typesetter) block(node ast.Node, gap string) {
	switch node := node.(type) {
	case *ast.Heading:
		t.in(tag{kind: bold}).inlines(node)
	case *ast.ThematicBreak:
		t.put("———")
	case *ast.CodeBlock:
		code, language, caption := codeOf(node, t.source)
		t.put(caption)
		t.pre(code, language)
	case *gfm.Table:
		t.pre(alignTable(node, t.source), "")
	case *ast.Blockquote:
		t.quote(node)
	case *ast.List:
		if gap = "\n\n"; node.IsTight {
			gap = "\n"
		}
		t.blocks(node, gap)
	case *ast.ListItem:
		marker := t.marker(node)
		t.put(marker)
		t.margin += strings.Repeat(" ", length(marker))
		t.blocks(node, gap)
	default:
		t.inlines(node)
	}
}

// marker keeps the number that was written, which may be a year or a rank.
func (t typesetter) marker(item *ast.ListItem) string {
	list, ok := item.Parent().(*ast.List)
	if !ok || !list.IsOrdered() {
		return "• "
	}
	var number []byte
	for _, c := range t.source[item.Pos():] {
		if c == list.Marker {
			break
		}
		if '0' <= c && c <= '9' {
			number = append(number, c)
		}
	}
	return string(append(number, list.Marker, ' '))
}

func (t typesetter) quote(node *ast.Blockquote) {
	t.endLine(t.tags)
	if t.tagged && !t.tags.has(quote) {
		t.margin = ""
	} else {
		t.margin += "> "
	}
	t.in(tag{kind: quote}).blocks(node, "\n\n")
}

// pre has no margin, so that code can be copied.
func (t typesetter) pre(code, language string) {
	if !isBlank(code) {
		t.endLine(t.tags)
		t.add(code, t.in(tag{kind: pre, arg: language, fence: fenceFor(code)}).tags)
	}
}

func (t typesetter) inlines(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			t.put(node.Value.Value(t.source))
			if node.SoftLineBreak() || node.HardLineBreak() {
				t.put("\n")
			}
		case *ast.CodeSpan:
			t.in(tag{kind: code}).put(node.Value.Value(t.source))
		case *ast.AutoLink:
			t.put(node.Text.Str(t.source)) // With its brackets. Chat apps find addresses by themselves.
		case *ast.Emphasis:
			t.in(tag{kind: italic}).inlines(node)
		case *ast.Strong:
			t.in(tag{kind: bold}).inlines(node)
		case *gfm.Strikethrough:
			t.in(tag{kind: strike}).inlines(node)
		case *ast.Link:
			t.link(node, node.Destination.Value(t.source), node.Title.Value(t.source))
		case *ast.Image:
			t.link(node, node.Destination.Value(t.source), node.Title.Value(t.source))
		}
	}
}

func (t typesetter) link(label ast.Node, address, title string) {
	start := t.text.Len()
	hidden := t.tagged && !t.tags.has(link) && len(address) <= t.maxAddress && isSafe(address)
	if hidden {
		t.in(tag{kind: link, arg: address}).inlines(label)
	} else {
		t.inlines(label)
	}
	switch shown := t.text.String()[start:]; {
	case isBlank(shown):
		t.put(address)
	case !hidden && address != "" && shown != address:
		t.put(" (" + address + ")")
	}
	if title != "" {
		t.put(" (" + title + ")")
	}
}

// isSafe says whether following an address does no more than open a page or start a mail.
func isSafe(address string) bool {
	u, err := url.Parse(address)
	return err == nil && ((u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "mailto")
}
