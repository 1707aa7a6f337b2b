package sheets

import (
	"io"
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

// hasModestRanges looks for those that Excelize would fill the memory with. It cuts whole rows and columns to size by itself.
func (b *Book) hasModestRanges() bool {
	for _, s := range b.Sheets {
		for _, row := range b.rows(s) {
			for _, f := range each(row, "f") {
				areas, _ := references(f.text(), s.Name)
				for _, a := range areas {
					if !a.whole && int64(a.to.row-a.from.row+1)*int64(a.to.column-a.from.column+1) > maxSolvedArea {
						return false
					}
				}
			}
		}
	}
	return true
}
