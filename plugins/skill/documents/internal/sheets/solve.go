package sheets

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// Excelize holds a whole workbook in memory, and can't be interrupted.
const (
	maxSolvedSize = 16 << 20
	maxSolvedArea = 2_000_000
	solvingTime   = 5 * time.Second
)

// solver works out the formulas that were saved without a value, as all are that no spreadsheet program has seen yet.
type solver struct {
	file     *excelize.File
	deadline time.Time
}

// solve gives a cell's value and its formula, or "" for what it can't tell.
func (b *Book) solve(s Sheet, at place) (value, formula string) {
	if b.solver.deadline.IsZero() {
		if b.Unpacked() <= maxSolvedSize && b.hasModestRanges() {
			b.solver.file, _ = excelize.OpenReader(io.NewSectionReader(b.file, 0, b.file.Size()), excelize.Options{ShortDatePattern: dateFormat})
		}
		b.solver.deadline = time.Now().Add(solvingTime)
	}
	file := b.solver.file
	if file == nil {
		return "", ""
	}
	done := make(chan [2]string, 1)
	go func() {
		var value, formula string
		defer func() { _ = recover(); done <- [2]string{value, formula} }()
		formula, _ = file.GetCellFormula(s.Name, at.String())
		if result, err := file.CalcCellValue(s.Name, at.String()); err == nil {
			value = result
		}
	}()
	select {
	case answer := <-done:
		return answer[0], answer[1]
	case <-time.After(time.Until(b.solver.deadline)):
		b.solver.file = nil
		return "", ""
	}
}

// hasModestRanges looks for those that Excelize would fill the memory with. It cuts whole columns to size by itself.
func (b *Book) hasModestRanges() bool {
	lastRow := 0
	for _, s := range b.Sheets {
		lastRow = max(lastRow, b.LastRow(s))
	}
	vast := func(a area) bool {
		if a.whole {
			a.to.row = min(a.to.row, lastRow)
		}
		return int64(a.to.row-a.from.row+1)*int64(a.to.column-a.from.column+1) > maxSolvedArea
	}
	modest := func(source []byte, name string) bool {
		for _, formula := range each(source, name) {
			text := strings.ToUpper(formula.text())
			areas, _ := references(text, "")
			if strings.Contains(text, "INDIRECT(") || strings.Contains(text, "OFFSET(") || slices.ContainsFunc(areas, vast) {
				return false
			}
		}
		return true
	}
	return modest(b.Bytes(b.main), "definedName") && !slices.ContainsFunc(b.Sheets, func(s Sheet) bool { return b.Has(s.part) && !modest(b.Bytes(s.part), "f") })
}
