package sheets

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
)

// splice gives the sheet's rows with the block's cells among them.
func (b *block) splice() []byte {
	var out bytes.Buffer
	out.Grow(len(b.data))
	next, number := b.from.row, 0
	addUpTo := func(limit int) {
		for ; next < min(limit, b.from.row+len(b.cells)); next++ {
			out.Write(b.spliceRow(b.newRow(next), next))
		}
	}
	for _, row := range each(b.data, "row") {
		number = row.number("r", number+1)
		addUpTo(number)
		if number == next && len(b.cells) > 0 && number <= b.to.row || len(b.orphaned) > 0 || bytes.Contains(row, []byte(`"array"`)) {
			row = b.spliceRow(row, number)
		}
		next = max(next, number+1)
		out.Write(row)
	}
	addUpTo(b.to.row + 1)
	return b.data.holding(out.Bytes())
}

// newRow is as high as its text, which not every program works out by itself.
func (b *block) newRow(number int) element {
	const lineHeight, mostLines = 15, 27
	lines := 0
	for _, c := range b.cells[number-b.from.row] {
		if c != nil {
			lines = max(lines, min(c.lines, mostLines))
		}
	}
	return b.data.alike(`<row r="` + strconv.Itoa(number) + `"` + ooxml.If(lines > 1, ` ht="`+strconv.Itoa(lines*lineHeight)+`"`) + "/>")
}

func (b *block) spliceRow(row element, number int) []byte {
	var out []byte
	next, column := b.from.column, 0
	addUpTo := func(limit int) {
		for ; next < min(limit, b.to.column+1); next++ {
			if at := (place{next, number}); b.cellAt(at) != nil {
				out = append(out, b.markup(at, row.number("s", b.columnStyle(next)))...)
			}
		}
	}
	for _, old := range each(row, "c") {
		column = columnOf(old.attr("r"), column)
		addUpTo(column)
		next = max(next, column+1)
		out = append(out, b.spliceCell(old, place{column, number})...)
	}
	addUpTo(b.to.column + 1)
	return row.without("spans").holding(out, first(row, "extLst"))
}

func (b *block) spliceCell(old element, at place) []byte {
	formula := first(old, "f")
	if formula.attr("t") == "array" {
		b.checkArray(formula.attr("ref"))
	}
	if b.cellAt(at) != nil {
		if formula.attr("t") == "shared" && formula.text() != "" {
			b.orphaned[formula.attr("si")] = sharedFormula{formula.text(), at}
		}
		return b.markup(at, old.number("s", 0))
	}
	if shared, ok := b.orphaned[formula.attr("si")]; ok {
		own := shift(shared.text, place{at.column - shared.at.column, at.row - shared.at.row})
		return rewrite(old, "f", func(element) []byte { return old.alike("<f>" + ooxml.Escape(own) + "</f>") })
	}
	return old
}

func (b *block) columnStyle(column int) int {
	if i := slices.IndexFunc(b.columns, func(c element) bool { return c.number("min", 0) <= column && column <= c.number("max", 0) }); i >= 0 {
		return b.columns[i].number("style", 0)
	}
	return 0
}

func (b *block) markup(at place, style int) []byte {
	c := b.cellAt(at)
	l := look{style, c.format, b.header && at.row == b.from.row, c.lines > 1}
	if c.dated != "" && !b.numberFormats().showsDates(style) {
		l.format = cmp.Or(c.format, c.dated)
	}
	style = b.style(l)
	return b.data.alike(`<c r="` + at.String() + `"` + ooxml.If(style != 0, ` s="`+strconv.Itoa(style)+`"`) + ooxml.If(c.kind != "", ` t="`+c.kind+`"`) + ">" + c.content + "</c>")
}
