package sheets

import "bytes"

// sharedFormulas are those that several cells have, by index. Only the first cell has the text.
type sharedFormulas map[string]sharedFormula

type sharedFormula struct {
	text string
	at   place
}

// add keeps a cell's formula if it is the first of a shared one.
func (s sharedFormulas) add(f element, at place) {
	if f.attr("t") == "shared" && f.text() != "" {
		s[f.attr("si")] = sharedFormula{f.text(), at}
	}
}

// learn adds those that start in a row.
func (s sharedFormulas) learn(row element, number int) {
	if !bytes.Contains(row, []byte("ref=")) {
		return
	}
	column := 0
	for _, cell := range each(row, "c") {
		column = columnOf(cell.attr("r"), column)
		s.add(first(cell, "f"), place{column, number})
	}
}

// at gives one as a cell has it, or "".
func (s sharedFormulas) at(index string, cell place) string {
	f, known := s[index]
	if !known {
		return ""
	}
	return shift(f.text, place{cell.column - f.at.column, cell.row - f.at.row})
}
