package word

import (
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

const (
	mainPart  = "word/document.xml"
	namespace = `xmlns:w="` + ooxml.Schemas + `wordprocessingml/2006/main"`
	// Lengths are in twentieths of a point.
	twips, margin, indent = 20, 1304, 425
)

type writer struct {
	*ooxml.Builder
	body          strings.Builder
	width, height int
	lists         map[*flow.List]int
	instances     strings.Builder
	pictures      int
}

// Write makes a document, for paper of a size in points.
func Write(blocks []flow.Block, width, height float64) ([]byte, error) {
	w := writer{Builder: ooxml.NewBuilder(mainPart), width: int(width*twips) - 2*margin, height: int(height*twips) - 2*margin, lists: map[*flow.List]int{}}
	for _, b := range blocks {
		w.block(b)
	}
	w.Add(mainPart, "wordprocessingml.document.main", fmt.Sprintf(`<w:document %s xmlns:r="%s"><w:body>%s<w:sectPr><w:pgSz w:w="%d" w:h="%d"/>`+
		`<w:pgMar w:top="%[6]d" w:right="%[6]d" w:bottom="%[6]d" w:left="%[6]d" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr></w:body></w:document>`,
		namespace, ooxml.RelationTypes, w.body.String(), w.width+2*margin, w.height+2*margin, margin))
	w.part("styles", styleDefinitions())
	w.part("numbering", listDefinitions()+w.instances.String())
	w.part("settings", `<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>`)
	return w.Bytes()
}

func (w *writer) part(name, content string) {
	w.Add("word/"+name+".xml", "wordprocessingml."+name, "<w:"+name+" "+namespace+">"+content+"</w:"+name+">")
	w.Relate(mainPart, name, name+".xml")
}

func (w *writer) block(b flow.Block) {
	inset := ooxml.If(b.Depth > 0 && b.List == nil, fmt.Sprintf(`<w:ind w:left="%d"/>`, b.Depth*indent))
	switch {
	case b.Kind == flow.Heading:
		w.paragraph(b.Text, fmt.Sprint("Heading", b.Level), "", inset)
	case b.Kind == flow.Code:
		w.paragraph(b.Text, "Code", "", inset)
	case b.Kind == flow.Rule:
		w.paragraph(nil, "Rule", "", "")
	case b.Kind == flow.Table:
		w.table(b)
	case b.Kind == flow.Picture:
		w.picture(b)
	case b.List != nil:
		w.paragraph(b.Text, "ListParagraph", fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, b.Depth-1, w.list(b)), "")
	case b.Quoted:
		w.paragraph(b.Text, "Quote", "", inset)
	default:
		w.paragraph(b.Text, "Normal", "", inset)
	}
}

// list gives each list an instance of its own, which starts its count anew.
func (w *writer) list(b flow.Block) int {
	if w.lists[b.List] == 0 {
		w.lists[b.List] = len(w.lists) + 1
		definition := bulleted
		if b.List.Ordered {
			definition = numbered
		}
		fmt.Fprintf(&w.instances, `<w:num w:numId="%d"><w:abstractNumId w:val="%d"/><w:lvlOverride w:ilvl="%d"><w:startOverride w:val="%d"/></w:lvlOverride></w:num>`,
			w.lists[b.List], definition, b.Depth-1, b.List.Start)
	}
	return w.lists[b.List]
}

// paragraph takes the properties that the schema wants before the direction, and those after.
func (w *writer) paragraph(text flow.Text, style, before, after string) {
	backwards := text.RightToLeft() && style != "Code"
	fmt.Fprintf(&w.body, `<w:p><w:pPr><w:pStyle w:val="%s"/>%s%s%s</w:pPr>`, style, before, ooxml.If(backwards, "<w:bidi/>"), after)
	for _, span := range text {
		if span.Link != "" {
			fmt.Fprintf(&w.body, `<w:hyperlink r:id="%s">`, w.Relate(mainPart, "hyperlink", span.Link))
		}
		span.Code = span.Code && style != "Code"
		w.runs(span, backwards)
		w.body.WriteString(ooxml.If(span.Link != "", "</w:hyperlink>"))
	}
	w.body.WriteString("</w:p>")
}

// runs starts a new one where the direction changes, which Word must be told.
func (w *writer) runs(span flow.Span, backwards bool) {
	start := 0
	for i, c := range span.Text {
		if direction, isLetter := flow.Direction(c); isLetter && direction != backwards {
			w.run(span.Text[start:i], span.Style, backwards)
			start, backwards = i, direction
		}
	}
	w.run(span.Text[start:], span.Style, backwards)
}

func (w *writer) run(text string, s flow.Style, backwards bool) {
	if text == "" {
		return
	}
	const open = `<w:t xml:space="preserve">`
	text = strings.ReplaceAll(ooxml.Escape(text), "&#xA;", "</w:t><w:br/>"+open)
	text = strings.ReplaceAll(text, "&#x9;", "</w:t><w:tab/>"+open)
	properties := ooxml.If(s.Link != "", `<w:rStyle w:val="Hyperlink"/>`) + ooxml.If(s.Code && s.Link == "", `<w:rStyle w:val="InlineCode"/>`) +
		ooxml.If(s.Bold, "<w:b/><w:bCs/>") + ooxml.If(s.Italic, "<w:i/><w:iCs/>") + ooxml.If(s.Struck, "<w:strike/>") + ooxml.If(backwards, "<w:rtl/>")
	w.body.WriteString("<w:r>" + ooxml.If(properties != "", "<w:rPr>"+properties+"</w:rPr>") + open + text + "</w:t></w:r>")
}

func (w *writer) table(b flow.Block) {
	const character = 6 * twips
	widths := b.Widths(float64(w.width) / character)
	fmt.Fprintf(&w.body, `<w:tbl><w:tblPr><w:tblStyle w:val="Table"/>%s<w:tblW w:w="%d" w:type="dxa"/><w:tblLook w:val="0020" w:firstRow="1"/></w:tblPr><w:tblGrid>`,
		ooxml.If(b.Rows[0][0].RightToLeft(), "<w:bidiVisual/>"), w.width)
	for _, share := range widths {
		fmt.Fprintf(&w.body, `<w:gridCol w:w="%.0f"/>`, share*float64(w.width))
	}
	w.body.WriteString("</w:tblGrid>")
	for i, row := range b.Rows {
		w.body.WriteString("<w:tr>" + ooxml.If(i == 0, "<w:trPr><w:tblHeader/></w:trPr>"))
		for column, cell := range row {
			fmt.Fprintf(&w.body, `<w:tc><w:tcPr><w:tcW w:w="%.0f" w:type="dxa"/></w:tcPr>`, widths[column]*float64(w.width))
			w.paragraph(cell, "TableText", "", [...]string{flow.Center: `<w:jc w:val="center"/>`, flow.End: `<w:jc w:val="right"/>`}[b.Columns[column]])
			w.body.WriteString("</w:tc>")
		}
		w.body.WriteString("</w:tr>")
	}
	// Two tables with no paragraph between them would become one.
	w.body.WriteString(`</w:tbl><w:p><w:pPr><w:spacing w:after="0" w:line="200" w:lineRule="exact"/></w:pPr></w:p>`)
}

func (w *writer) picture(b flow.Block) {
	w.pictures++
	width, height := b.Picture.Fit(float64(w.width)/twips, float64(w.height)/twips*0.9)
	fmt.Fprintf(&w.body, `<w:p><w:pPr><w:jc w:val="center"/></w:pPr><w:r><w:drawing><wp:inline xmlns:wp="%[1]s/wordprocessingDrawing">`+
		`<wp:extent %[2]s/><wp:docPr id="%[3]d" name="Picture %[3]d" descr="%[4]s"/><a:graphic xmlns:a="%[1]s/main"><a:graphicData uri="%[1]s/picture">`+
		`<pic:pic xmlns:pic="%[1]s/picture"><pic:nvPicPr><pic:cNvPr id="%[3]d" name="Picture %[3]d"/><pic:cNvPicPr/></pic:nvPicPr>`+
		`<pic:blipFill><a:blip r:embed="%[5]s"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>`+
		`<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext %[2]s/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>`+
		`</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>`,
		ooxml.Schemas+"drawingml/2006", fmt.Sprintf(`cx="%.0f" cy="%.0f"`, width*ooxml.Point, height*ooxml.Point),
		w.pictures, ooxml.Escape(b.Text.String()), w.Relate(mainPart, "image", w.Picture("word", b.Picture)))
}
