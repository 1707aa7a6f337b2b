// Package sheets reads XLSX, and writes cells into it.
package sheets

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// Book is an open workbook.
type Book struct {
	*ooxml.Package
	Sheets []Sheet

	main      string
	relations ooxml.Relations
	since1904 bool
	// unsettled says that the file asks for its formulas to be calculated when it is opened.
	unsettled bool

	shared  []element
	unread  *bufio.Scanner
	formats *formats
}

// Sheet is one of a workbook's tabs.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Open reads the names of the sheets, and none of their cells.
func Open(p *ooxml.Package, main string) *Book {
	root := p.Parse(main)
	b := &Book{Package: p, main: main, relations: p.Relations(main), since1904: root.Child("workbookPr").Is("date1904")}
	b.unsettled = root.Child("calcPr").Is("fullCalcOnLoad")
	for n := range root.Child("sheets").Each("sheet") {
		b.Sheets = append(b.Sheets, Sheet{unescape(n.Attr("name")), strings.HasSuffix(n.Attr("state"), "idden"), b.relations.Target(n.RelationID())})
	}
	if len(b.Sheets) == 0 {
		p.Damaged(main, errors.New("it names no sheet"))
	}
	return b
}

// Index finds a sheet by its name, in any case, or gives -1.
func (b *Book) Index(name string) int {
	return slices.IndexFunc(b.Sheets, func(s Sheet) bool { return strings.EqualFold(s.Name, name) })
}

// rows gives a sheet's rows with their numbers. Each is good until the next.
func (b *Book) rows(s Sheet) iter.Seq2[int, element] {
	return func(yield func(int, element) bool) {
		if s.part == "" { // A sheet of macros.
			return
		}
		rows := scan(b.Stream(s.part), "row")
		for number := 0; rows.Scan(); {
			if number = element(rows.Bytes()).number("r", number+1); !yield(number, rows.Bytes()) {
				return
			}
		}
		b.Damaged(s.part, rows.Err())
	}
}

// rowsOf gives the rows of a sheet that is held whole, with their numbers.
func rowsOf(data element) iter.Seq2[int, element] {
	return func(yield func(int, element) bool) {
		number := 0
		for _, row := range each(data, "row") {
			if number = row.number("r", number+1); !yield(number, row) {
				return
			}
		}
	}
}

func isFilled(e element) bool {
	return first(e, "v") != nil || first(e, "is") != nil || first(e, "f") != nil
}

// LastRow is the number of the last row that holds something.
func (b *Book) LastRow(s Sheet) int { return lastFilled(b.rows(s)) }

func lastFilled(rows iter.Seq2[int, element]) (last int) {
	for number, row := range rows {
		if isFilled(row) {
			last = number
		}
	}
	return last
}

// sharedText reads the table of texts no further than it must, and parses only the one that is asked for.
func (b *Book) sharedText(index string) string {
	part := b.relations.First("sharedStrings")
	if b.unread == nil {
		b.unread = scan(b.Stream(part), "si")
	}
	const most = 20_000_000
	i, err := strconv.Atoi(strings.TrimSpace(index))
	for len(b.shared) <= i && i < most && b.unread.Scan() {
		b.shared = append(b.shared, bytes.Clone(b.unread.Bytes()))
	}
	if err != nil || i < 0 || i >= len(b.shared) {
		b.Damaged(part, errors.Join(b.unread.Err(), fmt.Errorf("it has no text number %q", index)))
		return ""
	}
	return richText(b.Element(part, b.shared[i]))
}

// richText leaves out the phonetic readings of Japanese.
func richText(n *ooxml.Node) string {
	var text strings.Builder
	text.WriteString(n.Child("t").Content())
	for run := range n.Each("r") {
		text.WriteString(flow.Raise(run.Joined("t"), run.Child("rPr", "vertAlign").Attr("val") == "superscript"))
	}
	return unescape(text.String())
}

// A workbook writes the characters that XML lacks as _x000D_.
var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:_x[[:xdigit:]]{4}_)+`) })

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for digits := range strings.FieldsFuncSeq(run, func(c rune) bool { return c == '_' || c == 'x' }) {
			unit, _ := strconv.ParseUint(digits, 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func escape(text string) string {
	var escaped strings.Builder
	for i, c := range text {
		const length = len("_x0000")
		if c < ' ' && c != '\n' && c != '\t' || c == 0xFFFE || c == 0xFFFF || c == '_' && escapes().MatchString(text[i:min(i+length, len(text))]+"_") {
			fmt.Fprintf(&escaped, "_x%04X_", c)
		} else {
			escaped.WriteRune(c)
		}
	}
	return ooxml.Escape(escaped.String())
}

// place is a cell's, counted from 1.
type place struct{ column, row int }

func placeOf(name string) (place, error) {
	column, row, err := excelize.CellNameToCoordinates(name)
	return place{column, row}, err
}

func columnName(column int) string {
	name, _ := excelize.ColumnNumberToName(column)
	return name
}

func (p place) String() string { return columnName(p.column) + strconv.Itoa(p.row) }

// columnOf is that of a cell, which need not give it if it follows the one before.
func columnOf(name string, before int) int {
	if column, err := excelize.ColumnNameToNumber(strings.TrimRight(name, "0123456789")); err == nil {
		return column
	}
	return before + 1
}
