package sheets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// block gathers the changes to one sheet, which is then rewritten once.
type block struct {
	*editor
	Sheet
	source []byte
	// data is the sheet's element of rows, and columns are its elements that give columns a style.
	data    element
	columns []element
	// cells are by row, and then in the order of their columns. numbers lists those rows in order, once all are there.
	cells   map[int][]*cell
	numbers []int
	// end is the corner below and to the right of them all, and lastFilled the last row that gets something.
	end        place
	lastFilled int
	lastBefore func() int
	// orphaned holds the shared formulas whose first cell is overwritten.
	orphaned sharedFormulas
}

func (e *editor) blockOf(s Sheet) *block {
	if i := slices.IndexFunc(e.blocks, func(b *block) bool { return b.Sheet == s }); i >= 0 {
		return e.blocks[i]
	}
	b := &block{editor: e, Sheet: s, source: e.part(s.part), cells: map[int][]*cell{}, orphaned: sharedFormulas{}}
	b.data = first(b.source, "sheetData")
	b.lastBefore = sync.OnceValue(func() int { return lastFilled(rowsOf(b.data)) })
	for _, column := range each(first(b.source, "cols"), "col") {
		b.columns = append(b.columns, column)
	}
	e.blocks = append(e.blocks, b)
	return b
}

// add finds a change's place, and reads its values.
func (b *block) add(change Change) (written string, err error) {
	var from place
	if b.data == nil {
		return "", errors.New("it has no cells: it is a chart, or is damaged")
	} else if change.Start == "" {
		from = place{1, max(b.lastBefore(), b.lastFilled) + 1}
	} else if from, err = placeOf(change.Start); err != nil {
		return "", fmt.Errorf("start must be a cell such as B2, not %q", change.Start)
	}
	to := from
	for i, values := range change.Rows {
		to = place{max(to.column, from.column+len(values)-1), from.row + i}
		if to.row > excelize.TotalRows || to.column > excelize.MaxColumns {
			return "", fmt.Errorf("it has only %d rows and %d columns", excelize.TotalRows, excelize.MaxColumns)
		}
		for j, value := range values {
			at := place{from.column + j, to.row}
			if c, err := b.cellOf(value, at); err != nil {
				return "", fmt.Errorf("cell %s: %w", at, err)
			} else if c != nil {
				c.at, c.header = at, change.Header && i == 0
				b.put(c)
			}
		}
	}
	return from.String() + ":" + to.String(), nil
}

func (b *block) put(c *cell) {
	if i, found := b.search(c.at); found {
		b.cells[c.at.row][i] = c
	} else {
		b.cells[c.at.row] = slices.Insert(b.cells[c.at.row], i, c)
	}
	if c.content != "" {
		b.lastFilled = max(b.lastFilled, c.at.row)
	}
	b.end = place{max(b.end.column, c.at.column), max(b.end.row, c.at.row)}
	b.changed.add(b.Name, c.at)
	b.recalculate = b.recalculate || c.formula
}

func (b *block) search(p place) (int, bool) {
	return slices.BinarySearchFunc(b.cells[p.row], p.column, func(c *cell, column int) int { return c.at.column - column })
}

func (b *block) cellAt(p place) *cell {
	if i, found := b.search(p); found {
		return b.cells[p.row][i]
	}
	return nil
}

// within gives the cells that are written in an area.
func (b *block) within(a area) (cells []*cell) {
	for n, _ := slices.BinarySearch(b.numbers, a.from.row); n < len(b.numbers) && b.numbers[n] <= a.to.row; n++ {
		from, _ := b.search(place{a.from.column, b.numbers[n]})
		to, _ := b.search(place{a.to.column + 1, b.numbers[n]})
		cells = append(cells, b.cells[b.numbers[n]][from:to]...)
	}
	return cells
}

func (b *block) write() error {
	if b.numbers = slices.Sorted(maps.Keys(b.cells)); len(b.numbers) == 0 {
		return nil
	} else if err := cmp.Or(b.checkTables(), b.checkMerged()); err != nil {
		return err
	}
	sheet := rewrite(b.source, "sheetData", func(element) []byte { return b.splice() })
	if first(b.data, "row") == nil {
		sheet = b.furnish(sheet)
	}
	b.parts[b.Sheet.part] = rewrite(sheet, "dimension", func(d element) []byte {
		old, _ := areaOf(d.attr("ref"))
		return d.with("ref", "A1:"+place{max(old.to.column, b.end.column), max(old.to.row, b.end.row)}.String())
	})
	return nil
}

// checkMerged refuses a value where no program would show it.
func (b *block) checkMerged() error {
	for _, merge := range each(b.source, "mergeCell") {
		merged, _ := areaOf(merge.attr("ref"))
		for _, c := range b.within(merged) {
			if c.at != merged.from && c.content != "" {
				return fmt.Errorf("cell %s is merged into %s, of which only %s is shown", c.at, merge.attr("ref"), merged.from)
			}
		}
	}
	return nil
}

// checkTables refuses to rename a table's column, which formulas and the table's own part go by.
func (b *block) checkTables() error {
	for _, r := range b.Relations(b.Sheet.part).All {
		if r.Kind != "table" {
			continue
		}
		table := b.Parse(r.Target)
		extent, _ := areaOf(table.Attr("ref"))
		for i, column := range table.Below("tableColumn") {
			at := place{extent.from.column + i, extent.from.row}
			same, _ := textCell(unescape(column.Attr("name")))
			if c := b.cellAt(at); c != nil && table.Int("headerRowCount", 1) > 0 && (same == nil || c.content != same.content) {
				return fmt.Errorf("cell %s names a column of the table %s, and can't be changed", at, table.Attr("displayName"))
			}
		}
	}
	return nil
}

// checkArray refuses a change to just some of the cells that one formula fills.
func (b *block) checkArray(ref string) {
	array, _ := areaOf(ref)
	if touched := len(b.within(array)); touched > 0 && touched < (array.to.row-array.from.row+1)*(array.to.column-array.from.column+1) {
		b.Fail(fmt.Errorf("one formula fills %s, so write all of those cells or none", ref))
	}
}

// furnish gives a sheet that was empty columns as wide as their cells, and a header that stays in view.
func (b *block) furnish(sheet []byte) []byte {
	var extras strings.Builder
	if top := b.cells[1]; len(top) > 0 && top[0].header && first(sheet, "sheetViews") == nil && first(sheet, "sheetFormatPr") == nil && b.columns == nil {
		extras.WriteString(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	if b.columns == nil {
		extras.WriteString("<cols>")
		widths := map[int]int{}
		for _, c := range b.within(area{to: b.end}) {
			widths[c.at.column] = max(widths[c.at.column], c.width, 7)
		}
		for _, column := range slices.Sorted(maps.Keys(widths)) {
			fmt.Fprintf(&extras, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, column, widths[column]+3)
		}
		extras.WriteString("</cols>")
	}
	start, _ := find(sheet, "sheetData")
	return slices.Concat(sheet[:start], b.data.alike(extras.String()), sheet[start:])
}
