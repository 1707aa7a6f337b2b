// Package word reads and writes DOCX.
package word

import (
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// document is what all of a file's parts share.
type document struct {
	*ooxml.Package
	styles    styles
	numbering *numbering
	// notes holds footnotes, endnotes and comments by kind and ID, until they are referred to.
	notes    map[[2]string]note
	numbered int
}

type note struct {
	*ooxml.Node
	relations ooxml.Relations
}

// story is one flow of text: the body, a cell, a text box or a note.
type story struct {
	*document
	relations ooxml.Relations
	out       strings.Builder
	// text is the paragraph so far, and after is what is shown below it.
	text   flow.Text
	after  []string
	fields []field
	inList bool
}

// Read gives the document as Markdown, with its tracked changes accepted.
func Read(p *ooxml.Package, main string) (string, error) {
	relations := p.Relations(main)
	d := &document{Package: p, styles: index(p.Parse(relations.First("styles")), "style", "styleId"), notes: map[[2]string]note{}}
	delete(d.styles, "")
	d.numbering = newNumbering(p.Parse(relations.First("numbering")), d.styles)
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		if part := relations.First(kind + "s"); part != "" {
			own := p.Relations(part)
			for n := range p.Parse(part).Each(kind) {
				d.notes[[2]string{kind, n.Attr("id")}] = note{n, own}
			}
		}
	}
	body := story{document: d, relations: relations}
	p.Walk(main, "body", body.block)
	body.endParagraph(nil)
	body.margins()
	return body.out.String(), p.Err()
}

// margins adds the headers and footers, each wording once.
func (s *story) margins() {
	seen := map[string]bool{}
	for _, r := range s.relations.All {
		if kind := map[string]string{"header": "Page header", "footer": "Page footer"}[r.Kind]; kind != "" {
			if text := s.tell(s.Parse(r.Target), s.Relations(r.Target)); text != "" && !seen[text] {
				seen[text] = true
				s.put(flow.Label(kind, text), false)
			}
		}
	}
}

// tell reads the blocks in a node as a story of their own.
func (d *document) tell(parent *ooxml.Node, relations ooxml.Relations) string {
	s := story{document: d, relations: relations}
	s.blocks(parent)
	s.endParagraph(nil)
	return s.out.String()
}

func (s *story) put(text string, item bool) {
	if text == "" {
		return
	}
	if s.out.Len() > 0 {
		s.out.WriteString("\n" + ooxml.If(!item || !s.inList, "\n"))
	}
	s.out.WriteString(text)
	s.inList = item
}

func (s *story) blocks(parent *ooxml.Node) {
	for n := range parent.Each("") {
		s.block(n)
	}
}

func (s *story) block(n *ooxml.Node) {
	switch n.Name {
	case "p":
		s.inlines(n, "")
		// With its mark deleted, a paragraph runs on into the next.
		if mark := n.Child("pPr", "rPr"); mark.Child("del") == nil && mark.Child("moveFrom") == nil {
			s.endParagraph(n.Child("pPr"))
		}
	case "tbl":
		s.endParagraph(nil)
		s.put(s.table(n), false)
	case "altChunk":
		s.put(flow.Label("Embedded document", "not read"), false)
	case "del", "moveFrom":
	default:
		s.blocks(n)
	}
}

func (s *story) endParagraph(properties *ooxml.Node) {
	mark, depth := s.numbering.next(properties)
	level := s.styles.headingLevel(properties)
	if level > 0 {
		for i := range s.text {
			s.text[i].Bold = false
		}
	}
	switch text := strings.TrimRight(s.text.Markdown(), " \t\n"); {
	case text == "":
	case level > 0:
		s.put(strings.Repeat("#", level)+" "+strings.Join(strings.Fields(ooxml.If(mark != "-", mark)+" "+text), " "), false)
	case mark != "":
		s.put(strings.Repeat("   ", depth)+mark+" "+text, true)
	default:
		s.put(text, false)
	}
	for _, text := range s.after {
		s.put(text, s.inList)
	}
	s.text, s.after = nil, nil
}

func (s *story) table(n *ooxml.Node) string {
	const widest = 63
	blanks := func(count int) []string { return make([]string, min(max(0, count), widest)) }
	var rows [][]string
	for _, row := range n.Below("tr") {
		if row.Child("trPr", "del") != nil {
			continue
		}
		cells := blanks(row.Child("trPr", "gridBefore").Int("val", 0))
		for _, cell := range row.Below("tc") {
			if cell.Child("tcPr", "cellDel") == nil {
				cells = append(append(cells, s.tell(cell, s.relations)), blanks(cell.Child("tcPr", "gridSpan").Int("val", 1)-1)...)
			}
		}
		rows = append(rows, cells)
	}
	return flow.MarkTable(rows)
}

// refer puts a note below the paragraph that refers to it, so that both are in the same part of a long document.
func (s *story) refer(kind, id string) (mark string) {
	n, found := s.notes[[2]string{kind, id}]
	if !found {
		return ""
	}
	delete(s.notes, [2]string{kind, id}) // It may refer to itself.
	text := strings.TrimSpace(s.tell(n.Node, n.relations))
	if kind == "comment" {
		s.after = append(s.after, flow.Label("Comment"+ooxml.If(n.Attr("author") != "", " by "+n.Attr("author")), text))
		return ""
	}
	s.numbered++
	mark = fmt.Sprintf("[^%d]", s.numbered)
	s.after = append(s.after, mark+": "+text)
	return mark
}
