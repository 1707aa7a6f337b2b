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
	// text is what its glyphs' indexes count in.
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

// breakLines takes a stretch at a time, since the wrapper's work grows faster than its text, and its lengths overflow.
func (d *document) breakLines(p *paragraph, backwards bool, width float64) (lines []line) {
	const stretch = 2000
	if len(p.text) == 0 {
		return []line{{}}
	}
	direction := di.DirectionLTR
	if backwards {
		direction = di.DirectionRTL
	}
	for start := 0; start < len(p.text); {
		text := p.text[start:min(start+stretch, len(p.text))]
		runs := shaping.NewSliceIterator(d.shapeAll(p, start, text, direction))
		wrapped, _ := d.wrapper.WrapParagraph(shaping.WrapConfig{Direction: direction}, max(em, int(width)), text, runs)
		done := len(text)
		if last := len(wrapped) - 1; last > 0 && start+done < len(p.text) { // The last line goes on in the next stretch.
			wrapped, done = wrapped[:last], wrapped[last][0].Runes.Offset
		}
		for _, outputs := range wrapped {
			l := line{backwards: backwards}
			for _, output := range outputs {
				l.runs = append(l.runs, run{p.styles[p.styleAt(start+output.Runes.Offset)], output, text})
				l.width += units(output.Advance)
			}
			slices.SortFunc(l.runs, func(a, b run) int { return cmp.Compare(a.VisualIndex, b.VisualIndex) })
			lines = append(lines, l)
		}
		start += done
	}
	return lines
}

// shapeAll makes a run of each piece of a stretch that has one direction, script, style and font.
func (d *document) shapeAll(p *paragraph, start int, text []rune, direction di.Direction) (shaped []shaping.Output) {
	whole := shaping.Input{Text: text, RunEnd: len(text), Direction: direction, Size: fixed.I(em)}
	for _, piece := range d.segmenter.Split(whole, anyFace{d.fonts.ResolveFace('a')}) {
		for end := piece.RunEnd; piece.RunStart < end; piece.RunStart = piece.RunEnd {
			i := p.styleAt(start + piece.RunStart)
			piece.RunEnd = min(end, p.ends[i]-start)
			d.fonts.style, d.fonts.script = p.styles[i], piece.Script
			for _, input := range shaping.SplitByFace(piece, d.fonts) {
				shaped = append(shaped, d.shape(input))
			}
		}
	}
	return shaped
}

// shape narrows the spaces of an emoji font, which are as wide as its pictures.
func (d *document) shape(input shaping.Input) shaping.Output {
	output := d.shaper.Shape(input)
	for i, g := range output.Glyphs {
		if input.Text[g.TextIndex()] == ' ' && g.Advance >= fixed.I(em) {
			output.Glyphs[i].Advance = fixed.I(em / 4)
		}
	}
	output.RecomputeAdvance()
	return output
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
