package flow

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/reef/reef/plugins/skill/documents/internal/picture"
)

const (
	maxSource = 4 << 20
	// MaxDepth is how many levels a list has in DOCX and PPTX. Deeper items join the last.
	MaxDepth = 9
	// The parser's work on a line grows with its nesting, and on a row with the table's columns, of which Word takes 63.
	maxNesting, maxColumns = 40, 63
)

// Parse reads Markdown, and has load fetch each picture that it names.
func Parse(markdown string, load func(name string) (*picture.Picture, error)) ([]Block, error) {
	markdown = strings.Map(printable, strings.ReplaceAll(strings.TrimPrefix(markdown, "\uFEFF"), "\r\n", "\n"))
	if err := check(markdown); err != nil {
		return nil, err
	}
	root, source := parse([]byte(markdown))
	r := reader{source: source, load: load}
	r.children(root, Block{})
	return r.blocks, r.err
}

// printable drops the control characters, which XML can't hold.
func printable(c rune) rune {
	if c < ' ' && c != '\n' && c != '\t' {
		return -1
	}
	return c
}

func check(markdown string) error {
	if len(markdown) > maxSource {
		return fmt.Errorf("the content is over %d MB", maxSource>>20)
	}
	nested := regexp.MustCompile(fmt.Sprintf(`^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){%d}`, maxNesting+1))
	for line := range strings.Lines(markdown) {
		if nested.MatchString(line) {
			return fmt.Errorf("lists and quotes are nested over %d deep", maxNesting)
		} else if strings.Count(line, "|") > maxColumns+1 && strings.Trim(line, "|-:> \t\n") == "" {
			return fmt.Errorf("a table has over %d columns; write a spreadsheet", maxColumns)
		}
	}
	return nil
}

type reader struct {
	source []byte
	load   func(string) (*picture.Picture, error)
	blocks []Block
	// pictures wait for the end of the block that holds them.
	pictures []Block
	err      error
}

// children reads what a node holds. The place gives the blocks their depth, and the first of them its item.
func (r *reader) children(parent ast.Node, place Block) {
	for node := range parent.Children() {
		if _, isText := node.(*ast.Paragraph); !isText && place.List != nil { // Only a paragraph can bear the item's mark.
			r.blocks, place.List = append(r.blocks, place), nil
		}
		r.block(node, place)
		r.placePictures()
		place.List = nil
	}
	if place.List != nil {
		r.blocks = append(r.blocks, place)
	}
}

func (r *reader) placePictures() { r.blocks, r.pictures = append(r.blocks, r.pictures...), nil }

func (r *reader) block(node ast.Node, b Block) {
	switch node := node.(type) {
	case *ast.Paragraph:
		r.paragraph(node, b)
		return
	case *ast.Blockquote:
		b.Quoted = true
		r.children(node, b)
		return
	case *ast.List:
		b.Depth, b.List, b.Number = min(b.Depth+1, MaxDepth), &List{node.IsOrdered(), node.Start}, node.Start
		for item := range node.Children() {
			r.children(item, b)
			b.Number++
		}
		return
	case *ast.Heading:
		b.Kind, b.Level, b.Text = Heading, node.Level, r.inlines(nil, node, Style{})
	case *ast.CodeBlock:
		b.Kind, b.Text = Code, Text{{Style{Code: true}, strings.TrimSuffix(node.Value.Str(r.source), "\n")}}
	case *ast.HTMLBlock:
		b.Text = Plain(strings.TrimSpace(node.Value.Str(r.source)))
	case *ast.ThematicBreak:
		b.Kind = Rule
	case *gfm.Table:
		b.Kind = Table
		r.rows(node, &b)
	default:
		return
	}
	r.blocks = append(r.blocks, b)
}

// paragraph ends the text at each picture.
func (r *reader) paragraph(node ast.Node, b Block) {
	if status, isTask := extension.TaskStatusOf(node.Parent()); isTask && b.List != nil {
		b.Text = Plain(Box(status == extension.TaskStatusCompleted) + " ")
	}
	for inline := range node.Children() {
		b.Text = r.inline(b.Text, inline, Style{})
		if len(r.pictures) == 0 && inline.NextSibling() != nil {
			continue
		}
		if b.List != nil || strings.TrimSpace(b.Text.String()) != "" {
			if len(b.Text) > 0 {
				b.Text[0].Text = strings.TrimLeft(b.Text[0].Text, " \n")
			}
			r.blocks = append(r.blocks, b)
		}
		r.placePictures()
		b.Text, b.List = nil, nil
	}
}

func (r *reader) rows(parent ast.Node, table *Block) {
	var cells []Text
	read := parent.Pos()
	for node := range parent.Children() {
		cell, ok := node.(*gfm.TableCell)
		if !ok {
			r.rows(node, table)
			continue
		}
		if cells = append(cells, r.inlines(nil, cell, Style{})); len(table.Rows) == 0 {
			table.Columns = append(table.Columns, map[gfm.Alignment]Alignment{gfm.AlignCenter: Center, gfm.AlignRight: End}[cell.Alignment])
		}
		for _, segment := range cell.Source() {
			read = max(read, segment.Stop)
		}
	}
	if cells == nil {
		return
	}
	table.Rows = append(table.Rows, append(cells, make([]Text, len(table.Columns)-len(cells))...))
	// The parser drops the cells that the header has no column for.
	if rest, _, _ := bytes.Cut(r.source[read:], []byte("\n")); len(bytes.Trim(rest, "| \t")) > 0 {
		r.err = fmt.Errorf(`a table's row has more cells than its header, at %.40q; write a | in a cell as \|`, rest)
	}
}

func (r *reader) inlines(text Text, parent ast.Node, style Style) Text {
	for node := range parent.Children() {
		text = r.inline(text, node, style)
	}
	return text
}

func (r *reader) inline(text Text, node ast.Node, style Style) Text {
	switch node := node.(type) {
	case *ast.Text:
		if node.SoftLineBreak() || node.HardLineBreak() {
			return append(text, Span{style, node.Value.Value(r.source) + "\n"})
		}
		return append(text, Span{style, node.Value.Value(r.source)})
	case *ast.CodeSpan:
		style.Code = true
		return append(text, Span{style, node.Value.Value(r.source)})
	case *ast.RawHTML:
		tag := node.Value.Str(r.source)
		if strings.EqualFold(strings.Trim(tag, "</ >"), "br") {
			tag = "\n"
		}
		return append(text, Span{style, tag})
	case *ast.AutoLink:
		style.Link = safe(node.Destination.Value(r.source))
		return append(text, Span{style, node.Label.Value(r.source)})
	case *ast.Image:
		r.picture(node)
		return text
	case *ast.Link:
		address := node.Destination.Value(r.source)
		if style.Link = safe(address); style.Link == "" && address != "" && address[0] != '#' {
			return append(r.inlines(text, node, style), Span{style, " (" + address + ")"})
		}
	case *ast.Emphasis:
		style.Italic = true
	case *ast.Strong:
		style.Bold = true
	case *gfm.Strikethrough:
		if !bytes.HasPrefix(r.source[node.Pos():], []byte("~~")) { // As in 5~10 or 20~30.
			return append(r.inlines(append(text, Span{style, "~"}), node, style), Span{style, "~"})
		}
		style.Struck = true
	}
	return r.inlines(text, node, style)
}

func (r *reader) picture(node *ast.Image) {
	if r.err == nil {
		b := Block{Kind: Picture, Text: r.inlines(nil, node, Style{})}
		loaded, err := r.load(node.Destination.Value(r.source))
		b.Picture, r.err = loaded, cmp.Or(r.err, err)
		r.pictures = append(r.pictures, b)
	}
}

// safe is the address if following it does no more than open a page, or start a mail or a call.
func safe(address string) string {
	u, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "mailto", "tel"}, u.Scheme) {
		return ""
	}
	return strings.ReplaceAll(u.String(), " ", "%20")
}
