package slides

import (
	"math"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
)

// Lengths are in points.
const (
	slideWidth, slideHeight         = 960, 540
	margin, bodyTop                 = 48, 116
	bodyWidth, bodyHeight           = slideWidth - 2*margin, slideHeight - bodyTop - 30
	indent, gap, cellPadding        = 30, 12, 10
	leastPicture                    = 200
	lineHeight, characterWidth      = 1.2, 0.52
	codeWidth, codeScale, cellScale = 0.61, 0.7, 0.7
)

// slide has only what fits on it, with the size of type at which it does.
type slide struct {
	title  flow.Text
	cover  bool
	blocks []flow.Block
	notes  []flow.Block
	size   float64
}

// plan starts a slide at each rule, and at each heading of the first two levels.
func plan(blocks []flow.Block) (all []slide) {
	var sections []slide
	open := false
	for _, b := range blocks {
		titles := b.Kind == flow.Heading && b.Level <= 2
		if b.Kind == flow.Rule {
			open = false
			continue
		} else if titles || !open {
			sections, open = append(sections, slide{}), true
		}
		switch s := &sections[len(sections)-1]; {
		case titles:
			s.title, s.cover = b.Text, b.Level == 1
		case s.notes != nil:
			s.notes = append(s.notes, b)
		default:
			s.add(b)
		}
	}
	for i, s := range sections {
		s.cover = s.cover && (len(s.blocks) == 0 || i == 0 && len(s.blocks) <= 2 && !slices.ContainsFunc(s.blocks, isNoSubtitle))
		all = append(all, s.fit()...)
	}
	return all
}

func isNoSubtitle(b flow.Block) bool {
	return b.Kind != flow.Paragraph || b.Depth > 0 || height(b, 24) > 3*24
}

// add takes a paragraph that starts with "Notes:" for the start of the speaker's notes.
func (s *slide) add(b flow.Block) {
	const mark = "Notes:"
	if b.Kind != flow.Paragraph || !strings.HasPrefix(b.Text.String(), mark) {
		s.blocks = append(s.blocks, b)
		return
	}
	s.notes = []flow.Block{{Text: flow.Plain(strings.TrimSpace(strings.TrimPrefix(b.Text.String(), mark)))}}
}

// fit tries smaller type, and then further slides with the same title.
func (s slide) fit() (all []slide) {
	for _, s.size = range []float64{24, 22, 20, 18} {
		if s.height() <= bodyHeight {
			return []slide{s}
		}
	}
	s.size = 20
	blocks, used := s.blocks, 0.0
	s.blocks = nil
	for _, whole := range blocks {
		for _, b := range pieces(whole, s.size) {
			if used += height(b, s.size); used > bodyHeight && len(s.blocks) > 0 {
				all = append(all, s)
				s.blocks, s.notes, used = nil, nil, height(b, s.size)
			}
			s.blocks = append(s.blocks, b)
		}
	}
	return append(all, s)
}

func (s slide) height() (sum float64) {
	for _, b := range s.blocks {
		sum += height(b, s.size)
	}
	return sum
}

// lines estimates how many the text takes, in a width of that many characters.
func lines(text string, room float64) (count float64) {
	for line := range strings.SplitSeq(text, "\n") {
		count += max(1, math.Ceil(float64(displaywidth.String(line))/max(1, room)))
	}
	return count
}

func columns(b flow.Block, size float64) float64 {
	if b.Kind == flow.Code {
		return (bodyWidth - 2*cellPadding) / (size * codeScale * codeWidth)
	}
	return (bodyWidth - float64(b.Depth*indent)) / (size * characterWidth)
}

func height(b flow.Block, size float64) float64 {
	switch b.Kind {
	case flow.Picture:
		_, natural := b.Picture.Fit(bodyWidth, leastPicture)
		return natural + gap
	case flow.Code:
		return lines(b.Text.String(), columns(b, size))*size*codeScale*lineHeight + 2*cellPadding + gap
	case flow.Table:
		sum := float64(gap)
		for _, row := range rowHeights(b, size) {
			sum += row
		}
		return sum
	default:
		return lines(b.Text.String(), columns(b, size))*size*lineHeight + size/3
	}
}

func tableWidths(b flow.Block, size float64) []float64 {
	const boldWidth = 0.62 // A header's words must not break.
	return b.Widths(bodyWidth / (size * cellScale * boldWidth))
}

func rowHeights(b flow.Block, size float64) []float64 {
	heights, widths := make([]float64, len(b.Rows)), tableWidths(b, size)
	size *= cellScale
	for i, row := range b.Rows {
		for column, cell := range row {
			room := (widths[column]*bodyWidth - 1.5*cellPadding) / (size * characterWidth)
			heights[i] = max(heights[i], lines(cell.String(), room)*size*lineHeight+cellPadding)
		}
	}
	return heights
}

// pieces cuts a block that is higher than a slide.
func pieces(b flow.Block, size float64) []flow.Block {
	switch {
	case height(b, size) <= bodyHeight:
		return []flow.Block{b}
	case b.Kind == flow.Table:
		return tablePieces(b, size)
	default:
		return textPieces(b, size)
	}
}

func tablePieces(b flow.Block, size float64) (all []flow.Block) {
	heights, piece := rowHeights(b, size), b
	used := heights[0] + gap
	piece.Rows = b.Rows[:1:1]
	for i := 1; i < len(b.Rows); i++ {
		if used += heights[i]; used > bodyHeight && len(piece.Rows) > 1 {
			all = append(all, piece)
			piece.Rows, used = b.Rows[:1:1], heights[0]+gap+heights[i]
		}
		piece.Rows = append(piece.Rows, b.Rows[i])
	}
	return append(all, piece)
}

// textPieces cuts after a line or, once the last line is reached, after a word.
func textPieces(b flow.Block, size float64) (all []flow.Block) {
	room, most, piece := columns(b, size), math.Floor((bodyHeight-size)/(size*lineHeight)), b
	if b.Kind == flow.Code {
		most = math.Floor((bodyHeight - 2*cellPadding - gap) / (size * codeScale * lineHeight))
	}
	piece.Text = nil
	var line, column float64
	for _, span := range b.Text {
		start := 0
		for i, c := range span.Text {
			if column += float64(displaywidth.Rune(c)); c == '\n' || column >= room {
				line, column = line+1, 0
			}
			if line >= most || line == most-1 && c == ' ' && column > room/2 && b.Kind != flow.Code {
				piece.Text = append(piece.Text, flow.Span{Style: span.Style, Text: span.Text[start:i]})
				all = append(all, piece)
				piece.Text, piece.List, line, column, start = nil, nil, 0, 0, i
				if c == '\n' || c == ' ' {
					start++
				}
			}
		}
		piece.Text = append(piece.Text, flow.Span{Style: span.Style, Text: span.Text[start:]})
	}
	return append(all, piece)
}
