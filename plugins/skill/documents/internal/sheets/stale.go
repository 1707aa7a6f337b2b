package sheets

import (
	"bytes"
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

// rewriteFormulas changes each cell that has a formula.
func rewriteFormulas(sheet []byte, change func(at place, cell, f element) []byte) []byte {
	var at place
	return rewrite(sheet, "row", func(row element) []byte {
		if at = (place{0, row.number("r", at.row+1)}); first(row, "f") == nil {
			return row
		}
		return rewrite(row, "c", func(cell element) []byte {
			at.column = columnOf(cell.attr("r"), at.column)
			if f := first(cell, "f"); f != nil {
				return change(at, cell, f)
			}
			return cell
		})
	})
}

func formulasIn(sheet []byte, name string) (all []*formula) {
	if !bytes.Contains(sheet, []byte("f>")) {
		return nil
	}
	shared := map[string]sharedFormula{}
	rewriteFormulas(sheet, func(at place, _, f element) []byte {
		one, text := &formula{fills: area{from: at, to: at}}, f.text()
		if from, ok := shared[f.attr("si")]; ok && text == "" {
			text = shift(from.text, place{at.column - from.at.column, at.row - from.at.row})
		} else if f.attr("t") == "shared" {
			shared[f.attr("si")] = sharedFormula{text, at}
		} else if array, ok := areaOf(f.attr("ref")); ok {
			one.fills = array
		}
		one.reads, one.complete = references(text, name)
		one.complete = one.complete && text != ""
		all = append(all, one)
		return nil
	})
	return all
}

func forget(sheet []byte, formulas []*formula) []byte {
	return rewriteFormulas(sheet, func(_ place, cell, _ element) []byte {
		stale := formulas[0].stale
		if formulas = formulas[1:]; stale {
			return rewrite(cell.without("t"), "v", remove)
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
