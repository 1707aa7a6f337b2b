package slides

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

const mainPart = "ppt/presentation.xml"

// Write makes a presentation, and says how many slides it has.
func Write(blocks []flow.Block) ([]byte, int, error) {
	b := ooxml.NewBuilder(mainPart)
	masters := addTemplates(b)
	var list strings.Builder
	all := plan(blocks)
	for i, s := range all {
		const firstID = 256
		name := fmt.Sprintf("slides/slide%d.xml", i+1)
		(&writer{Builder: b, part: "ppt/" + name}).slide(s)
		if s.notes != nil {
			notes := fmt.Sprintf("notesSlides/notesSlide%d.xml", i+1)
			b.Relate("ppt/"+name, "notesSlide", "../"+notes)
			(&writer{Builder: b, part: "ppt/" + notes}).notes(s.notes, name)
		}
		fmt.Fprintf(&list, `<p:sldId id="%d" r:id="%s"/>`, firstID+i, b.Relate(mainPart, "slide", name))
	}
	b.Add(mainPart, "presentationml.presentation.main", root("presentation", "", fmt.Sprintf(`%s<p:sldIdLst>%s</p:sldIdLst><p:sldSz cx="%d" cy="%d"/><p:notesSz cx="6858000" cy="9144000"/>`,
		masters, list.String(), slideWidth*ooxml.Point, slideHeight*ooxml.Point)))
	data, err := b.Bytes()
	return data, len(all), err
}

// writer makes one part.
type writer struct {
	*ooxml.Builder
	part   string
	shapes []string
	// starts holds the number at which each list starts on this slide.
	starts map[*flow.List]int
}

func (w *writer) slide(s slide) {
	layout, title := titleOnly, `type="title"`
	if s.cover {
		layout, title = cover, `type="ctrTitle"`
	}
	if s.title != nil {
		w.shape(title, "", "", w.paragraph(s.title, "", "", titleSize(s)))
	}
	if s.cover && len(s.blocks) > 0 {
		var text strings.Builder
		for _, b := range s.blocks {
			text.WriteString(w.paragraph(b.Text, "", "", 0))
		}
		w.shape(`type="subTitle" idx="1"`, "", "", text.String())
	} else if w.body(s) {
		layout = titleAndContent
	}
	w.Relate(w.part, "slideLayout", "../"+layoutName(layout))
	w.Add(w.part, "presentationml.slide", root("sld", "", w.tree("")))
}

// titleSize is 0, the layout's own, unless the title is long.
func titleSize(s slide) float64 {
	if lines(s.title.String(), 48) > 1 {
		if s.cover {
			return 32
		}
		return 24
	}
	return 0
}

func isText(b flow.Block) bool { return b.Kind == flow.Paragraph || b.Kind == flow.Heading }

// body stacks the blocks, and says whether it filled the layout's placeholder. A picture may grow into the spare room.
func (w *writer) body(s slide) (filled bool) {
	top, spare := float64(bodyTop), max(0, bodyHeight-s.height())
	for rest := s.blocks; len(rest) > 0; {
		b, used := rest[0], height(rest[0], s.size)
		rest = rest[1:]
		switch b.Kind {
		case flow.Picture:
			width, high := b.Picture.Fit(bodyWidth, used-gap+spare)
			w.picture(b, box((slideWidth-width)/2, top, width, high))
			spare, used = spare-(high+gap-used), high+gap
		case flow.Table:
			w.table(b, s.size, box(margin, top, bodyWidth, used-gap))
		case flow.Code:
			w.shape("", box(margin, top, bodyWidth, used-gap), fill("bg2"), w.paragraph(b.Text, "", "", s.size*codeScale))
		default:
			text := w.item(b, s.size)
			for ; len(rest) > 0 && isText(rest[0]); rest = rest[1:] {
				text, used = text+w.item(rest[0], s.size), used+height(rest[0], s.size)
			}
			if len(rest) == 0 {
				used += spare
			}
			w.shape(ooxml.If(!filled, `idx="1"`), box(margin, top, bodyWidth, used), "", text)
			filled = true
		}
		top += used
	}
	return filled
}

func (w *writer) notes(blocks []flow.Block, slide string) {
	var text strings.Builder
	for _, b := range blocks {
		for _, row := range b.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = cell.String()
			}
			text.WriteString(w.paragraph(flow.Plain(strings.Join(cells, "\t")), "", "", 0))
		}
		text.WriteString(w.item(b, 0))
	}
	w.shape(`type="body" idx="1"`, "", "", text.String())
	w.Relate(w.part, "notesMaster", "../"+notesMaster)
	w.Relate(w.part, "slide", "../"+slide)
	w.Add(w.part, "presentationml.notesSlide", root("notes", "", w.tree("")))
}

// item is a paragraph of the body, with its bullet.
func (w *writer) item(b flow.Block, size float64) string {
	bullet, hanging := "<a:buNone/>", 0
	if b.List != nil {
		bullet, hanging = `<a:buFont typeface="Arial"/><a:buChar char="•"/>`, -indent
	}
	if b.List != nil && b.List.Ordered {
		if w.starts == nil {
			w.starts = map[*flow.List]int{}
		}
		const largest = 32767
		w.starts[b.List] = cmp.Or(w.starts[b.List], min(max(1, b.Number), largest))
		bullet = fmt.Sprintf(`<a:buAutoNum type="arabicPeriod" startAt="%d"/>`, w.starts[b.List])
	}
	if b.Kind == flow.Heading {
		b.Text = b.Text.Bold()
	}
	for i := range b.Text {
		b.Text[i].Italic = b.Text[i].Italic || b.Quoted
	}
	return w.paragraph(b.Text, fmt.Sprintf(` marL="%d" indent="%d" lvl="%d"`, b.Depth*indent*ooxml.Point, hanging*ooxml.Point, max(0, b.Depth-1))+
		ooxml.If(b.Text.RightToLeft(), ` algn="r"`), fmt.Sprintf(`<a:spcBef><a:spcPts val="%.0f"/></a:spcBef>`, size/3*100)+bullet, size)
}

func (w *writer) paragraph(text flow.Text, attributes, properties string, size float64) string {
	var p strings.Builder
	sized := ooxml.If(size > 0, fmt.Sprintf(` sz="%.0f"`, size*100))
	p.WriteString("<a:p><a:pPr" + attributes + ooxml.If(text.RightToLeft(), ` rtl="1"`) + ">" + properties + "</a:pPr>")
	for _, span := range text {
		look := "<a:rPr" + sized + ooxml.If(span.Bold, ` b="1"`) + ooxml.If(span.Italic, ` i="1"`) + ooxml.If(span.Struck, ` strike="sngStrike"`) + ">" +
			ooxml.If(span.Code, `<a:latin typeface="Courier New"/>`) + ooxml.If(!span.Code, `<a:latin typeface="+mn-lt"/>`)
		if span.Link != "" {
			look += `<a:hlinkClick r:id="` + w.Relate(w.part, "hyperlink", span.Link) + `"/>`
		}
		look += "</a:rPr>"
		for i, line := range strings.Split(span.Text, "\n") {
			p.WriteString(ooxml.If(i > 0, "<a:br>"+look+"</a:br>") + ooxml.If(line != "", "<a:r>"+look+"<a:t>"+ooxml.Escape(line)+"</a:t></a:r>"))
		}
	}
	return p.String() + "<a:endParaRPr" + sized + "/></a:p>"
}

func (w *writer) table(b flow.Block, size float64, place string) {
	var t strings.Builder
	for _, share := range tableWidths(b, size) {
		fmt.Fprintf(&t, `<a:gridCol w="%.0f"/>`, share*bodyWidth*ooxml.Point)
	}
	t.WriteString("</a:tblGrid>")
	for i, high := range rowHeights(b, size) {
		fmt.Fprintf(&t, `<a:tr h="%.0f">`, high*ooxml.Point)
		for column, cell := range b.Rows[i] {
			if i == 0 {
				cell = cell.Bold()
			}
			t.WriteString("<a:tc><a:txBody><a:bodyPr/>" + w.paragraph(cell, [...]string{flow.Center: ` algn="ctr"`, flow.End: ` algn="r"`}[b.Columns[column]], "", size*cellScale) + `</a:txBody><a:tcPr anchor="ctr">`)
			for _, side := range "LRTB" {
				fmt.Fprintf(&t, `<a:ln%c w="9525"><a:solidFill><a:srgbClr val="BFC5CC"/></a:solidFill></a:ln%[1]c>`, side)
			}
			t.WriteString(ooxml.If(i == 0, fill("bg2")) + "</a:tcPr></a:tc>")
		}
		t.WriteString("</a:tr>")
	}
	w.shapes = append(w.shapes, fmt.Sprintf(`<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr %s/><p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr><p:xfrm>%s</p:xfrm>`+
		`<a:graphic><a:graphicData uri="%sdrawingml/2006/table"><a:tbl><a:tblPr firstRow="1"/><a:tblGrid>%s</a:tbl></a:graphicData></a:graphic></p:graphicFrame>`,
		w.name("Table"), place, ooxml.Schemas, t.String()))
}

func (w *writer) picture(b flow.Block, place string) {
	w.shapes = append(w.shapes, fmt.Sprintf(`<p:pic><p:nvPicPr><p:cNvPr %s descr="%s"/><p:cNvPicPr/><p:nvPr/></p:nvPicPr>`+
		`<p:blipFill><a:blip r:embed="%s"/><a:stretch><a:fillRect/></a:stretch></p:blipFill><p:spPr>%s</p:spPr></p:pic>`,
		w.name("Picture"), ooxml.Escape(b.Text.String()), w.Relate(w.part, "image", "../"+w.Picture("ppt", b.Picture)), rectangle(place)))
}
