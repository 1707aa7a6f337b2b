// Package flow turns Markdown into the blocks that each format lays out, and text from a document into Markdown.
package flow

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/text/unicode/bidi"

	"github.com/reef/reef/plugins/skill/documents/internal/picture"
)

// Kind is what a block is.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Code
	Table
	Picture
	Rule
)

// Block is one thing below another on the page. What Markdown nests, it describes by Depth and Quoted.
type Block struct {
	Kind Kind
	// Text is a paragraph's, a heading's or the code, or describes a picture.
	Text Text
	// Level is a heading's, from 1.
	Level int
	// Depth counts the lists around it.
	Depth  int
	Quoted bool
	// List is set in the first block of an item, and Number then counts from the list's Start.
	List   *List
	Number int
	// Rows start with a table's header, and have a cell for each of Columns.
	Rows    [][]Text
	Columns []Alignment
	Picture *picture.Picture
}

// List is shared by its items.
type List struct {
	Ordered bool
	Start   int
}

// Alignment is that of a table's column.
type Alignment int

// The alignments.
const (
	Start Alignment = iota
	Center
	End
)

// Style is how some text looks, and where it leads.
type Style struct {
	Bold, Italic, Struck, Code bool
	Link                       string
}

// Span is text in one style. A newline in it breaks the line.
type Span struct {
	Style
	Text string
}

// Text is spans that follow each other.
type Text []Span

// Plain is text with no style.
func Plain(text string) Text { return Text{{Text: text}} }

func (t Text) String() string {
	var all strings.Builder
	for _, span := range t {
		all.WriteString(span.Text)
	}
	return all.String()
}

// Bold gives a copy in bold.
func (t Text) Bold() Text {
	bold := make(Text, len(t))
	for i, span := range t {
		bold[i], bold[i].Bold = span, true
	}
	return bold
}

// RightToLeft says which way its first letter runs.
func (t Text) RightToLeft() bool {
	for _, span := range t {
		for _, c := range span.Text {
			if backwards, isLetter := Direction(c); isLetter {
				return backwards
			}
		}
	}
	return false
}

// Direction says whether a character runs from right to left, and whether it has a direction of its own.
func Direction(c rune) (rightToLeft, isLetter bool) {
	properties, _ := bidi.LookupRune(c)
	rightToLeft = properties.Class() == bidi.R || properties.Class() == bidi.AL
	return rightToLeft, rightToLeft || properties.Class() == bidi.L
}

// Widths shares a width, in characters, among a table's columns, and gives fractions of it.
// Each column gets its longest word if it can, and the rest goes to those with the most text.
func (b Block) Widths(room float64) []float64 {
	const padding, longestWord = 3, 24
	least, most := make([]float64, len(b.Columns)), make([]float64, len(b.Columns))
	var sumLeast, sumMost float64
	for i := range b.Columns {
		for _, row := range b.Rows {
			text := row[i].String()
			most[i] = max(most[i], min(float64(displaywidth.String(text)), room))
			for word := range strings.FieldsSeq(text) {
				least[i] = max(least[i], min(float64(displaywidth.String(word)), longestWord, room))
			}
		}
		least[i], most[i] = least[i]+padding, most[i]+padding
		sumLeast, sumMost = sumLeast+least[i], sumMost+most[i]
	}
	for i := range most {
		switch {
		case sumMost <= room:
			most[i] /= sumMost
		case sumLeast >= room:
			most[i] = least[i] / sumLeast
		default:
			most[i] = (least[i] + (most[i]-least[i])*(room-sumLeast)/(sumMost-sumLeast)) / room
		}
	}
	return most
}
