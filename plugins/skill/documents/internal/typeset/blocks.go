package typeset

import (
	"fmt"
	"strconv"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
)

// Lengths are in points.
const (
	margin, indent, gap, padding = 62.0, 22.0, 8.0, 5.0
	bodySize, smallSize          = 10.5, 9.5
	// A line's height, and its baseline's distance from its top, by the size of the type.
	leading, ascent = 1.42, 1.05

	textColor, headingColor, quietColor, linkColor = ".1 .1 .1", ".12 .23 .37", ".35 .35 .35", ".04 .34 .82"
	lineColor, codeColor, headerColor              = ".75 .77 .8", ".95 .96 .965", ".91 .93 .95"
)

func (d *document) block(b, next flow.Block) (err error) {
	inset := float64(b.Depth) * indent
	if b.Quoted {
		inset += indent / 2
	}
	left, width := margin+inset, d.width-2*margin-inset
	if b.Text.RightToLeft() {
		left = margin
	}
	switch b.Kind {
	case flow.Heading:
		d.heading(b, next, left, width)
	case flow.Code:
		d.code(b, left, width)
	case flow.Table:
		d.table(b, left, width)
	case flow.Picture:
		err = d.picture(b, left, width)
	case flow.Rule:
		d.need(2 * gap)
		d.rectangle(left, d.y+gap/2, width, 0.6, lineColor)
		d.y += gap
	default:
		d.paragraph(b, left, width)
	}
	if d.y += gap / 3; b.Depth == 0 || next.Depth == 0 {
		d.y += gap * 2 / 3
	}
	return err
}

func (d *document) heading(b, next flow.Block, left, width float64) {
	size := []float64{20, 15, 12.5, 11, bodySize, bodySize}[b.Level-1]
	lines := d.wrap(b.Text.Bold(), size, width)
	if d.y > margin {
		d.y += size * 0.6
	}
	following := 4 * bodySize * leading // It stays with what follows.
	if next.Kind == flow.Picture {
		_, following = d.fit(next, width)
	}
	d.need(float64(len(lines))*size*leading + gap + following)
	if b.Level <= 2 {
		d.marks = append(d.marks, bookmark{b.Text.String(), len(d.pages), d.y})
	}
	for _, l := range lines {
		d.need(size * leading)
		d.show(l, left, width, d.y+size*ascent, size, flow.Start, headingColor)
		d.y += size * leading
	}
	d.y -= gap / 2
}

func (d *document) paragraph(b flow.Block, left, width float64) {
	const height = bodySize * leading
	lines, color := d.wrap(b.Text, bodySize, width), textColor
	for i, l := range lines {
		if d.need(height); i == 0 && len(lines) > 1 || i == len(lines)-2 { // No line is left alone on a page.
			d.need(2 * height)
		}
		// Marks stand before the text, which is to its right if it runs from there.
		side, align := left-2*indent-padding, flow.End
		bar := margin
		if b.Text.RightToLeft() {
			side, align, bar = left+width+padding, flow.Start, d.width-margin-2
		}
		if b.Quoted {
			color = quietColor
			d.rectangle(bar, d.y, 2, height, lineColor)
		}
		if i == 0 && b.List != nil {
			d.show(d.wrap(flow.Plain(marker(b)), bodySize, d.width)[0], side, 2*indent, d.y+bodySize*ascent, bodySize, align, color)
		}
		d.show(l, left, width, d.y+bodySize*ascent, bodySize, flow.Start, color)
		d.y += height
	}
}

func marker(b flow.Block) string {
	switch {
	case !b.List.Ordered:
		return []string{"–", "•"}[b.Depth%2]
	case b.Text.RightToLeft():
		return "." + strconv.Itoa(b.Number)
	default:
		return strconv.Itoa(b.Number) + "."
	}
}

func (d *document) code(b flow.Block, left, width float64) {
	const size, height = 9, 9 * leading
	for lines := d.wrap(b.Text, size, width-2*padding); len(lines) > 0; {
		d.need(float64(min(len(lines), 3))*height + 2*padding)
		count := min(len(lines), max(1, int((d.room()-2*padding)/height)))
		d.rectangle(left, d.y, width, float64(count)*height+2*padding, codeColor)
		for i, l := range lines[:count] {
			d.show(l, left+padding, width-2*padding, d.y+padding+float64(i)*height+size*ascent, size, flow.Start, textColor)
		}
		d.y, lines = d.y+float64(count)*height+2*padding, lines[count:]
	}
}

func (d *document) fit(b flow.Block, room float64) (width, height float64) {
	return b.Picture.Fit(room, (d.height-2*margin)*0.85)
}

func (d *document) picture(b flow.Block, left, room float64) (err error) {
	if d.images[b.Picture] == 0 {
		if d.images[b.Picture], err = d.file.image(b.Picture); err != nil {
			return err
		}
	}
	width, height := d.fit(b, room)
	d.need(height)
	d.y += height
	fmt.Fprintf(&d.page, "q %.2f 0 0 %.2f %.2f %.2f cm /I%d Do Q\n", width, height, left+(room-width)/2, d.height-d.y, d.images[b.Picture])
	return nil
}

// grid is a table's columns, and the size of its type.
type grid struct {
	lefts, widths []float64
	aligns        []flow.Alignment
	size          float64
}

func (d *document) table(b flow.Block, left, width float64) {
	const characterWidth, smallest, narrowest = 0.58, 5, 6
	g := grid{aligns: b.Columns, size: min(smallSize, max(smallest, width/float64(len(b.Columns))/narrowest))}
	used := 0.0
	for _, share := range b.Widths(width / (g.size * characterWidth)) {
		x := left + used
		if used += share * width; b.Rows[0][0].RightToLeft() {
			x = left + width - used
		}
		g.lefts, g.widths = append(g.lefts, x), append(g.widths, share*width)
	}
	header, headerLines := d.cells(g, b.Rows[0], true)
	d.need(g.height(headerLines) + g.height(2))
	d.row(g, header, headerLines, headerColor)
	for _, row := range b.Rows[1:] {
		cells, lines := d.cells(g, row, false)
		if half := d.height/2 - margin; g.height(lines) > d.room() && g.height(lines) < half && g.height(headerLines) < half {
			d.endPage(true)
			d.row(g, header, headerLines, headerColor)
		}
		d.row(g, cells, lines, "")
	}
	d.y += gap / 2
}

func (g grid) height(lines int) float64 { return float64(lines)*g.size*leading + g.size*0.7 }

func (d *document) cells(g grid, row []flow.Text, bold bool) (cells [][]line, most int) {
	for i, text := range row {
		if bold {
			text = text.Bold()
		}
		cells = append(cells, d.wrap(text, g.size, g.widths[i]-g.size*1.2))
		most = max(most, len(cells[i]))
	}
	return cells, most
}

// row goes on over as many pages as it needs.
func (d *document) row(g grid, cells [][]line, lines int, background string) {
	for from := 0; from < lines; {
		d.need(g.height(1))
		count := min(lines-from, max(1, int((d.room()-g.height(0))/(g.size*leading))))
		for i, cell := range cells {
			if background != "" {
				d.rectangle(g.lefts[i], d.y, g.widths[i], g.height(count), background)
			}
			fmt.Fprintf(&d.page, "%s RG .5 w %.2f %.2f %.2f %.2f re S\n", lineColor, g.lefts[i], d.height-d.y-g.height(count), g.widths[i], g.height(count))
			for n, l := range cell[min(from, len(cell)):min(from+count, len(cell))] {
				d.show(l, g.lefts[i]+g.size*0.6, g.widths[i]-g.size*1.2, d.y+g.height(n)-g.height(0)/2+g.size*ascent, g.size, g.aligns[i], textColor)
			}
		}
		d.y, from = d.y+g.height(count), from+count
	}
}
