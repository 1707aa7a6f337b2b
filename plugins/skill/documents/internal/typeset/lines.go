package typeset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/language"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
)

func units(length fixed.Int26_6) float64 { return float64(length) / 64 }

// line is runs from left to right. Its lengths are in thousandths of the type's size.
type line struct {
	runs      []run
	width     float64
	backwards bool
}

type run struct {
	flow.Style
	shaping.Output
	// text is the paragraph's.
	text []rune
}

// paragraph is text with no newline, and the index at which each style ends.
type paragraph struct {
	text   []rune
	styles []flow.Style
	ends   []int
}

func (p *paragraph) styleAt(index int) int { return sort.SearchInts(p.ends, index+1) }

// wrap breaks text into lines that fit a width, both it and the size being in points.
func (d *document) wrap(text flow.Text, size, width float64) (lines []line) {
	const tabStop = 4
	var p paragraph
	backwards := text.RightToLeft() && !text[0].Code
	for _, span := range text {
		mark := func() { p.styles, p.ends = append(p.styles, span.Style), append(p.ends, len(p.text)) }
		for _, c := range span.Text {
			switch {
			case c == '\n', c == '\u2028', c == '\u2029', c == '\u0085':
				mark()
				lines, p = append(lines, d.breakLines(&p, backwards, width/size*em)...), paragraph{}
			case c == '\t':
				p.text = append(p.text, slices.Repeat([]rune{' '}, tabStop-len(p.text)%tabStop)...)
			case d.canShow(c):
				p.text = append(p.text, c)
			default:
				p.text = append(p.text, []rune(fmt.Sprintf("[%U]", c))...)
			}
		}
		mark()
	}
	return append(lines, d.breakLines(&p, backwards, width/size*em)...)
}

func (d *document) canShow(c rune) bool {
	shown, known := d.shown[c]
	if !known {
		d.fonts.style, d.fonts.script = flow.Style{}, language.LookupScript(c)
		shown = draws(d.fonts.ResolveFace(c), c)
		d.shown[c] = shown
	}
	return shown
}

// anyFace lets the segmenter split by direction and script alone.
type anyFace struct{ face *font.Face }

func (a anyFace) ResolveFace(rune) *font.Face { return a.face }

func (d *document) breakLines(p *paragraph, backwards bool, width float64) (lines []line) {
	if len(p.text) == 0 {
		return []line{{}}
	}
	direction := di.DirectionLTR
	if backwards {
		direction = di.DirectionRTL
	}
	var shaped []shaping.Output
	whole := shaping.Input{Text: p.text, RunEnd: len(p.text), Direction: direction, Size: fixed.I(em)}
	for _, piece := range d.segmenter.Split(whole, anyFace{d.fonts.ResolveFace('a')}) {
		const longest = 2000 // Cutting a line out of a run takes time by the run's length.
		for end := piece.RunEnd; piece.RunStart < end; piece.RunStart = piece.RunEnd {
			i := p.styleAt(piece.RunStart)
			piece.RunEnd = min(end, p.ends[i], piece.RunStart+longest)
			d.fonts.style, d.fonts.script = p.styles[i], piece.Script
			for _, input := range shaping.SplitByFace(piece, d.fonts) {
				shaped = append(shaped, d.shaper.Shape(input))
			}
		}
	}
	wrapped, _ := d.wrapper.WrapParagraph(shaping.WrapConfig{Direction: direction}, max(em, int(width)), p.text, shaping.NewSliceIterator(shaped))
	for _, outputs := range wrapped {
		l := line{backwards: backwards}
		for _, output := range outputs {
			l.runs = append(l.runs, run{p.styles[p.styleAt(output.Runes.Offset)], output, p.text})
			l.width += units(output.Advance)
		}
		slices.SortFunc(l.runs, func(a, b run) int { return cmp.Compare(a.VisualIndex, b.VisualIndex) })
		lines = append(lines, l)
	}
	return lines
}

// show puts a line on the page, within a width, with its baseline that far from the top.
func (d *document) show(l line, left, width, baseline, size float64, align flow.Alignment, color string) {
	share := float64(align) / float64(flow.End)
	if l.backwards && align == flow.Start {
		share = 1
	}
	x, y := left+(width-l.width*size/em)*share, d.height-baseline
	for _, r := range l.runs {
		length, ink := units(r.Advance)*size/em, color
		if r.Link != "" {
			ink = linkColor
			d.rectangle(x, baseline+size/8, length, size/20, ink)
			d.links = append(d.links, d.file.add("<</Type/Annot/Subtype/Link/Border[0 0 0]/Rect[%.2f %.2f %.2f %.2f]/A<</S/URI/URI<%X>>>>>", x, y-size/4, x+length, y+size, r.Link))
		}
		if r.Struck {
			d.rectangle(x, baseline-size/3, length, size/16, ink)
		}
		fmt.Fprintf(&d.page, "%s rg BT %.2f %.2f Td\n", ink, x, y)
		d.clusters(r, size)
		d.page.WriteString("ET\n")
		x += length
	}
}

func (d *document) clusters(r run, size float64) {
	const digits = "0123456789ABCDEF"
	var current *typeface
	owed := 0.0
	for rest := r.Glyphs; len(rest) > 0; {
		g := rest[0]
		c := cluster{text: string(r.text[g.TextIndex() : g.TextIndex()+g.RunesCount()]), face: r.Face, glyphs: rest[:min(len(rest), max(1, g.GlyphsCount()))]}
		rest = rest[len(c.glyphs):]
		for _, glyph := range c.glyphs {
			c.width += units(glyph.Advance)
		}
		if c.width == 0 && c.text == " " { // At the end of a line.
			continue
		}
		code := d.glyphs.code(c)
		if code.typeface != current {
			if current != nil {
				d.page.WriteString(">]TJ\n")
			}
			current = code.typeface
			fmt.Fprintf(&d.page, "/F%d %.2f Tf[<", current.ref, size)
		}
		d.page.Write([]byte{digits[code.index>>4], digits[code.index&15]})
		// Kerning makes a cluster wider or narrower than it was the first time.
		if owed += current.clusters[code.index-1].width - c.width; math.Abs(owed) >= 1 {
			d.page.WriteString(">" + strconv.Itoa(int(owed)) + "<")
			owed -= math.Trunc(owed)
		}
	}
	if current != nil {
		d.page.WriteString(">]TJ\n")
	}
}
