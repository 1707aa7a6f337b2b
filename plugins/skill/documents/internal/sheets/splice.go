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
	rest := b.numbers
	addUpTo := func(limit int) {
		for ; len(rest) > 0 && rest[0] < limit; rest = rest[1:] {
			out.Write(b.spliceRow(b.newRow(rest[0]), rest[0]))
		}
	}
	for number, row := range rowsOf(b.data) {
		addUpTo(number)
		changed := len(rest) > 0 && rest[0] == number
		if changed {
			rest = rest[1:]
		}
		if changed || len(b.orphaned) > 0 || bytes.Contains(row, []byte(`"array"`)) {
			row = b.spliceRow(row, number)
		}
		out.Write(row)
	}
	addUpTo(b.end.row + 1)
	return b.data.holding(out.Bytes())
}

// newRow is as high as its text, which not every program works out by itself.
func (b *block) newRow(number int) element {
	const lineHeight, mostLines = 15, 27
	lines := 0
	for _, c := range b.cells[number] {
		lines = max(lines, min(c.lines, mostLines))
	}
	return b.data.alike(`<row r="` + strconv.Itoa(number) + `"` + ooxml.If(lines > 1, ` ht="`+strconv.Itoa(lines*lineHeight)+`"`) + "/>")
}

func (b *block) spliceRow(row element, number int) []byte {
	var out []byte
	rest, column := b.cells[number], 0
	addUpTo := func(limit int) {
		for ; len(rest) > 0 && rest[0].at.column < limit; rest = rest[1:] {
			out = append(out, b.markup(rest[0], row.number("s", b.columnStyle(rest[0].at.column)))...)
		}
	}
	for _, old := range each(row, "c") {
		column = columnOf(old.attr("r"), column)
		if addUpTo(column); len(rest) > 0 && rest[0].at.column == column {
			rest = rest[1:]
		}
		out = append(out, b.spliceCell(old, place{column, number})...)
	}
	addUpTo(b.end.column + 1)
	return row.without("spans").holding(out, first(row, "extLst"))
}

func (b *block) spliceCell(old element, at place) []byte {
	formula := first(old, "f")
	if formula.attr("t") == "array" {
		b.checkArray(formula.attr("ref"))
	}
	if c := b.cellAt(at); c != nil {
		b.orphaned.add(formula, at)
		return b.markup(c, old.number("s", 0))
	}
	if own := b.orphaned.at(formula.attr("si"), at); own != "" {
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

func (b *block) markup(c *cell, style int) []byte {
	l := look{style, c.format, c.header, c.lines > 1}
	if c.dated != "" && !b.numberFormats().suits(style, c.dated) {
		l.format = cmp.Or(c.format, c.dated)
	}
	style = b.style(l)
	return b.data.alike(`<c r="` + c.at.String() + `"` + ooxml.If(style != 0, ` s="`+strconv.Itoa(style)+`"`) + ooxml.If(c.kind != "", ` t="`+c.kind+`"`) + ">" + c.content + "</c>")
}
