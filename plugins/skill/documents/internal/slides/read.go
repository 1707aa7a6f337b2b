// Package slides reads and writes PPTX.
package slides

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// Deck is an open presentation.
type Deck struct {
	*ooxml.Package
	// Slides names their parts, in the order of the show.
	Slides    []string
	templates map[string]*ooxml.Node
}

// Open reads the order of the slides, and none of them.
func Open(p *ooxml.Package, main string) *Deck {
	d := &Deck{Package: p, templates: map[string]*ooxml.Node{}}
	relations := p.Relations(main)
	for slide := range p.Parse(main).Child("sldIdLst").Each("sldId") {
		d.Slides = append(d.Slides, relations.Target(slide.RelationID()))
	}
	return d
}

func (d *Deck) template(part string) *ooxml.Node {
	if _, known := d.templates[part]; !known && d.Has(part) {
		d.templates[part] = d.Parse(part)
	}
	return d.templates[part]
}

// sheet is a slide or its notes, with what it takes places and bullets from.
type sheet struct {
	*Deck
	relations      ooxml.Relations
	layout, master *ooxml.Node
}

// Read gives a slide, counted from 1, as Markdown.
func (d *Deck) Read(number int) (string, error) {
	part := d.Slides[number-1]
	root, s := d.Parse(part), sheet{Deck: d, relations: d.Relations(part)}
	layout := s.relations.First("slideLayout")
	s.layout, s.master = d.template(layout), d.template(d.Relations(layout).First("slideMaster"))
	hidden := root.Attr("show") != "" && !root.Is("show")
	texts := []string{fmt.Sprintf("[Slide %d%s]", number, ooxml.If(hidden, ", hidden")), s.shapes(root.Child("cSld", "spTree"))}
	if part := s.relations.First("notesSlide"); d.Has(part) {
		notes := sheet{Deck: d, relations: d.Relations(part)}
		for _, shape := range d.Parse(part).Below("sp") {
			if role := placeholder(shape); role == nil || role.Attr("type") == "body" {
				text := notes.text(shape.Child("txBody"), nil)
				texts = append(texts, ooxml.If(text != "", "Notes: "+text))
			}
		}
	}
	return join(texts, "\n\n"), d.Err()
}

func join(texts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

func placeholder(shape *ooxml.Node) *ooxml.Node { return shape.Child("", "nvPr", "ph") }

func isTitle(shape *ooxml.Node) bool {
	return slices.Contains([]string{"title", "ctrTitle"}, placeholder(shape).Attr("type"))
}

// lineage is a shape, and the placeholders of the layout and the master that it inherits from.
func (s sheet) lineage(shape *ooxml.Node) []*ooxml.Node {
	all, role := []*ooxml.Node{shape}, placeholder(shape)
	for attribute, template := range []*ooxml.Node{s.layout, s.master} {
		name, usual := []string{"idx", "type"}[attribute], []string{"0", "body"}[attribute]
		for candidate := range template.Child("cSld", "spTree").Each("sp") {
			if other := placeholder(candidate); role != nil && other != nil && cmp.Or(other.Attr(name), usual) == cmp.Or(role.Attr(name), usual) {
				all = append(all, candidate)
				break
			}
		}
	}
	return all
}

// shapes reads the title, and then from top to bottom and left to right. The file's own order is that of stacking.
func (s sheet) shapes(group *ooxml.Node) string {
	type placed struct {
		text string
		x, y int
	}
	var all []placed
	for shape := range group.Each("") {
		if shape.Name == "AlternateContent" {
			shape = shape.Child("", "")
		}
		var corner *ooxml.Node
		for _, n := range s.lineage(shape) {
			corner = cmp.Or(corner, n.Find("xfrm").Child("off"))
		}
		const band, top = 18 * ooxml.Point, -1 << 30 // Shapes that are nearly level are in one row.
		one := placed{s.shape(shape), corner.Int("x", 0), corner.Int("y", 0) / band}
		if isTitle(shape) {
			one.y = top
		}
		all = append(all, one)
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(a.x, b.x)) })
	texts := make([]string, len(all))
	for i, one := range all {
		texts[i] = one.text
	}
	return join(texts, "\n\n")
}

func (s sheet) shape(n *ooxml.Node) string {
	switch {
	case n == nil, placeholder(n).Attr("type") == "sldNum":
		return ""
	case n.Name == "grpSp":
		return s.shapes(n)
	case n.Name == "pic":
		return flow.Label("Picture", n.Find("cNvPr").Attr("descr"))
	case n.Name == "graphicFrame":
		return cmp.Or(s.table(n.Find("tbl")), s.Graphic(n, s.relations))
	case isTitle(n):
		title := strings.Join(strings.Fields(strings.ReplaceAll(s.text(n.Child("txBody"), nil), "**", "")), " ")
		return ooxml.If(title != "", "# "+title)
	}
	var styles []*ooxml.Node
	for _, from := range s.lineage(n) {
		styles = append(styles, from.Child("txBody", "lstStyle"))
	}
	if role := placeholder(n); role != nil && slices.Contains([]string{"", "body", "obj"}, role.Attr("type")) {
		styles = append(styles, s.master.Child("txStyles", "bodyStyle"))
	}
	return s.text(n.Child("txBody"), styles)
}

func (s sheet) table(n *ooxml.Node) string {
	var rows [][]string
	for row := range n.Each("tr") {
		var cells []string
		for cell := range row.Each("tc") {
			cells = append(cells, s.text(cell.Child("txBody"), nil))
		}
		rows = append(rows, cells)
	}
	return flow.MarkTable(rows)
}

func (s sheet) text(body *ooxml.Node, styles []*ooxml.Node) string {
	var lines []string
	var counts [flow.MaxDepth]struct{ start, seen int }
	for paragraph := range body.Each("p") {
		text := strings.TrimRight(s.runs(paragraph).Markdown(), " \n")
		if text == "" {
			continue
		}
		depth := min(max(0, paragraph.Child("pPr").Int("lvl", 0)), flow.MaxDepth-1)
		bullet, count := bulletOf(paragraph.Child("pPr")), &counts[depth]
		for _, style := range styles {
			bullet = cmp.Or(bullet, bulletOf(style.Child(fmt.Sprintf("lvl%dpPr", depth+1))))
		}
		clear(counts[depth+1:])
		if start := bullet.Int("startAt", 1); bullet.Attr("type") == "" || start != count.start {
			count.start, count.seen = start, 0
		}
		if bullet.Attr("type") != "" {
			text = numeral(count.start+count.seen, bullet.Attr("type")) + " " + text
			count.seen++
		} else if bullet != nil && bullet.Name != "buNone" {
			text = "- " + text
		}
		lines = append(lines, strings.Repeat("   ", depth)+text)
	}
	return strings.Join(lines, "\n")
}

func bulletOf(properties *ooxml.Node) *ooxml.Node {
	return cmp.Or(properties.Child("buNone"), properties.Child("buAutoNum"), properties.Child("buChar"), properties.Child("buBlip"))
}

// numeral writes a number in a scheme such as alphaLcParenR.
func numeral(n int, scheme string) string {
	format := ""
	for prefix, name := range map[string]string{"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"} {
		if strings.HasPrefix(scheme, prefix) {
			format = name
		}
	}
	switch text := flow.Numeral(n, format); {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + text + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return text + ")"
	default:
		return text + "."
	}
}

func (s sheet) runs(paragraph *ooxml.Node) (text flow.Text) {
	for n := range paragraph.Each("") {
		look := n.Child("rPr")
		span := flow.Span{Text: ooxml.If(n.Name == "br", "\n") + flow.Raise(ooxml.Math(n), look.Int("baseline", 0) > 0)}
		span.Bold, span.Italic, span.Struck = look.Is("b"), look.Is("i"), cmp.Or(look.Attr("strike"), "noStrike") != "noStrike"
		if click := look.Child("hlinkClick"); click.Attr("action") == "" {
			span.Link = s.relations.Target(click.RelationID())
		}
		if span.Text != "" {
			text = append(text, span)
		}
	}
	return text
}
