package sheets

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// changes holds the first and the last changed row of each column, by sheet's name in lower case.
type changes map[string]map[int][2]int

func (c changes) add(sheet string, at place) {
	sheet = strings.ToLower(sheet)
	if c[sheet] == nil {
		c[sheet] = map[int][2]int{}
	}
	rows, known := c[sheet][at.column]
	if !known {
		rows[0] = at.row
	}
	c[sheet][at.column] = [2]int{min(rows[0], at.row), max(rows[1], at.row)}
}

func (c changes) touch(a area) bool {
	for column, rows := range c[a.sheet] {
		if a.from.column <= column && column <= a.to.column && a.from.row <= rows[1] && rows[0] <= a.to.row {
			return true
		}
	}
	return false
}

// formula is a cell that has one.
type formula struct {
	fills    area
	reads    []area
	complete bool
	stale    bool
}

// forgetStaleValues removes the saved value of each formula that may follow from a changed cell.
// A program then works it out, where LibreOffice would otherwise go on showing the old one.
func (e *editor) forgetStaleValues() {
	formulas := map[Sheet][]*formula{}
	for _, s := range e.Sheets {
		if s.part != "" && e.Err() == nil {
			formulas[s] = formulasIn(e.part(s.part), s.Name)
		}
	}
	// A chain of formulas that runs against the order of the cells takes a pass for each link.
	const patience = 20
	for pass, spreading := 0, true; spreading; pass++ {
		spreading = false
		for _, s := range e.Sheets {
			for _, f := range formulas[s] {
				if !f.stale && (!f.complete || pass == patience || slices.ContainsFunc(f.reads, e.changed.touch)) {
					f.stale, spreading, e.recalculate = true, true, true
					for column := f.fills.from.column; column <= f.fills.to.column; column++ {
						e.changed.add(s.Name, place{column, f.fills.from.row})
						e.changed.add(s.Name, place{column, f.fills.to.row})
					}
				}
			}
		}
	}
	for s, all := range formulas {
		if slices.ContainsFunc(all, func(f *formula) bool { return f.stale }) {
			e.parts[s.part] = forget(e.part(s.part), all)
		}
	}
	if e.recalculate {
		e.parts[e.main] = recalculated(e.part(e.main))
	}
}

// rewriteCells changes each cell of the rows that are wanted.
func rewriteCells(sheet []byte, wanted func(number int, row element) bool, change func(at place, cell element) []byte) []byte {
	var at place
	return rewrite(sheet, "row", func(row element) []byte {
		if at = (place{0, row.number("r", at.row+1)}); !wanted(at.row, row) {
			return row
		}
		return rewrite(row, "c", func(cell element) []byte {
			at.column = columnOf(cell.attr("r"), at.column)
			return change(at, cell)
		})
	})
}

func hasFormula(_ int, row element) bool { return first(row, "f") != nil }

func formulasIn(sheet []byte, name string) (all []*formula) {
	if !bytes.Contains(sheet, []byte("f>")) {
		return nil
	}
	shared := sharedFormulas{}
	rewriteCells(sheet, hasFormula, func(at place, cell element) []byte {
		f := first(cell, "f")
		if f == nil {
			return nil
		}
		shared.add(f, at)
		one, text := &formula{fills: area{from: at, to: at}}, cmp.Or(f.text(), shared.at(f.attr("si"), at))
		if array, ok := areaOf(f.attr("ref")); ok && f.attr("t") != "shared" {
			one.fills = array
		}
		one.reads, one.complete = references(text, name)
		one.complete = one.complete && text != ""
		all = append(all, one)
		return nil
	})
	return all
}

// forget removes the values from all of the cells that stale formulas fill.
func forget(sheet []byte, formulas []*formula) []byte {
	staleTo := map[int]int{} // By column, the last row that a stale formula so far fills.
	lastRow := 0
	wanted := func(number int, row element) bool { return number <= lastRow || hasFormula(number, row) }
	return rewriteCells(sheet, wanted, func(at place, cell element) []byte {
		stale := at.row <= staleTo[at.column]
		if first(cell, "f") != nil {
			f := formulas[0]
			formulas, stale = formulas[1:], stale || f.stale
			for column := f.fills.from.column; f.stale && column <= f.fills.to.column; column++ {
				staleTo[column], lastRow = f.fills.to.row, max(lastRow, f.fills.to.row)
			}
		}
		if stale {
			return rewrite(rewrite(cell.without("t"), "v", remove), "is", remove)
		}
		return cell
	})
}

// recalculated asks Excel to work out every formula when it opens the file.
func recalculated(workbook []byte) []byte {
	if first(workbook, "calcPr") == nil {
		for _, before := range []string{"definedNames", "externalReferences", "functionGroups", "sheets"} {
			if first(workbook, before) != nil {
				workbook = rewrite(workbook, before, func(e element) []byte { return append(e, e.alike("<calcPr/>")...) })
				break
			}
		}
	}
	return rewrite(workbook, "calcPr", func(e element) []byte { return e.with("fullCalcOnLoad", "1") })
}
