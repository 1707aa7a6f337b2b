package sheets

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// block is a change on its way into a sheet.
type block struct {
	*editor
	area
	cells  [][]*cell
	header bool
	// data is the sheet's element of rows, and columns are its elements that give columns a style.
	data    element
	columns []element
	// orphaned holds, by index, the shared formulas whose first cell, which alone has their text, is overwritten.
	orphaned map[string]sharedFormula
}

type sharedFormula struct {
	text string
	at   place
}

func (e *editor) write(s Sheet, change Change) (written string, err error) {
	sheet := e.part(s.part)
	b := &block{editor: e, header: change.Header, data: first(sheet, "sheetData"), orphaned: map[string]sharedFormula{}}
	if b.data == nil {
		return "", errors.New("it has no cells: it is a chart, or is damaged")
	}
	for _, column := range each(first(sheet, "cols"), "col") {
		b.columns = append(b.columns, column)
	}
	if err := b.fill(s, change); err != nil {
		return "", err
	}
	if err := b.checkTables(s); err != nil {
		return "", err
	}
	sheet = rewrite(sheet, "sheetData", func(element) []byte { return b.splice() })
	if first(b.data, "row") == nil {
		sheet = b.furnish(sheet)
	}
	e.parts[s.part] = rewrite(sheet, "dimension", func(d element) []byte {
		old, _ := areaOf(d.attr("ref"))
		return d.with("ref", "A1:"+place{max(old.to.column, b.to.column), max(old.to.row, b.to.row)}.String())
	})
	return b.from.String() + ":" + b.to.String(), nil
}

// fill finds the block's place, and reads its values.
func (b *block) fill(s Sheet, change Change) (err error) {
	b.from = place{1, 1}
	if change.Start == "" {
		number := 0
		for _, row := range each(b.data, "row") {
			if number = row.number("r", number+1); isFilled(row) {
				b.from.row = number + 1
			}
		}
	} else if b.from, err = placeOf(change.Start); err != nil {
		return fmt.Errorf("start must be a cell such as B2, not %q", change.Start)
	}
	b.to = b.from
	for i, values := range change.Rows {
		cells := make([]*cell, len(values))
		b.to = place{max(b.to.column, b.from.column+len(values)-1), b.from.row + i}
		if b.to.row > excelize.TotalRows || b.to.column > excelize.MaxColumns {
			return fmt.Errorf("it has only %d rows and %d columns", excelize.TotalRows, excelize.MaxColumns)
		}
		for j, value := range values {
			at := place{b.from.column + j, b.from.row + i}
			if cells[j], err = b.cellOf(value); err != nil {
				return fmt.Errorf("cell %s: %w", at, err)
			} else if cells[j] != nil {
				b.changed.add(s.Name, at)
				b.recalculate = b.recalculate || cells[j].formula
			}
		}
		b.cells = append(b.cells, cells)
	}
	return nil
}

func (b *block) cellAt(p place) *cell {
	if i, j := p.row-b.from.row, p.column-b.from.column; i >= 0 && i < len(b.cells) && j >= 0 && j < len(b.cells[i]) {
		return b.cells[i][j]
	}
	return nil
}

// checkTables refuses to rename a table's column, which formulas and the table's own part go by.
func (b *block) checkTables(s Sheet) error {
	for _, r := range b.Relations(s.part).All {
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
	touched := 0
	for row := max(array.from.row, b.from.row); row <= min(array.to.row, b.to.row); row++ {
		for column := max(array.from.column, b.from.column); column <= min(array.to.column, b.to.column); column++ {
			if b.cellAt(place{column, row}) != nil {
				touched++
			}
		}
	}
	if touched > 0 && touched < (array.to.row-array.from.row+1)*(array.to.column-array.from.column+1) {
		b.Fail(fmt.Errorf("one formula fills %s, so write all of those cells or none", ref))
	}
}

// furnish gives a sheet that was empty columns as wide as their cells, and a header that stays in view.
func (b *block) furnish(sheet []byte) []byte {
	var extras strings.Builder
	if b.header && b.from.row == 1 && first(sheet, "sheetViews") == nil && first(sheet, "sheetFormatPr") == nil && b.columns == nil {
		extras.WriteString(`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	if b.columns == nil {
		extras.WriteString("<cols>")
		for column := b.from.column; column <= b.to.column; column++ {
			width := 7
			for row := b.from.row; row <= b.to.row; row++ {
				if c := b.cellAt(place{column, row}); c != nil {
					width = max(width, c.width)
				}
			}
			fmt.Fprintf(&extras, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, column, width+3)
		}
		extras.WriteString("</cols>")
	}
	start, _ := find(sheet, "sheetData")
	return slices.Concat(sheet[:start], b.data.alike(extras.String()), sheet[start:])
}
