package htmltext

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxColumns is how far cells that span are followed.
const maxColumns = 64

// table becomes a Markdown table from the first row that starts with a heading or lies in a thead.
// Until then it may be a page's layout, so its cells keep their paragraphs and are only set apart, the empty ones too.
type table struct {
	grid, ruled bool
	column      int
	// rowStart is the length of the output when the row began.
	rowStart int
	// covered counts, for each column, the rows that a cell above still takes up.
	covered []int
}

func (r *reader) currentTable() *table {
	if place := r.innermost("table"); place > 0 {
		return r.open[place-1].table
	}
	return nil
}

func (r *reader) row() func() {
	t := r.currentTable()
	if t == nil {
		return nil
	}
	t.column, t.rowStart, r.dividers = 0, len(r.out), 0
	return func() {
		if !t.grid {
			r.passCovered(t)
		}
		if r.dividers = 0; !t.grid || t.column == 0 {
			return
		}
		r.passCovered(t)
		r.bar()
		if !t.ruled {
			t.ruled = true
			r.gap(1)
			r.word(strings.Repeat("|---", t.column) + "|")
		}
	}
}

func (r *reader) cell(tag html.Token) func() {
	t := r.currentTable()
	if t == nil {
		return nil
	}
	heads := tag.DataAtom == atom.Th || r.innermost("thead") > r.innermost("table")
	columns, rows := min(max(number(tag, "colspan", 1), 1), maxColumns), number(tag, "rowspan", 1)
	if t.grid = t.grid || heads && len(r.out) == t.rowStart && r.flat == 0; !t.grid {
		r.passCovered(t)
		r.joined = len(r.out) > t.rowStart && r.lineStart <= t.rowStart // Word and Outlook make each cell a paragraph.
		return func() {
			r.dividers += columns
			t.take(columns, rows)
		}
	}
	if r.dividers = 0; len(r.out) == t.rowStart { // Empty cells may have come before the first heading.
		for range t.column {
			r.bar()
		}
	}
	r.passCovered(t)
	r.bar()
	r.cells++
	return r.flatten(func() {
		r.cells--
		for range columns - 1 {
			r.bar()
		}
		t.take(columns, rows)
	})
}

// take moves past a cell.
func (t *table) take(columns, rows int) {
	for range columns {
		if t.column++; rows > 1 && t.column <= maxColumns {
			t.covered = append(t.covered, make([]int, max(t.column-len(t.covered), 0))...)
			t.covered[t.column-1] = rows - 1
		}
	}
}

func (r *reader) passCovered(t *table) {
	for ; t.column < len(t.covered) && t.covered[t.column] > 0; t.column++ {
		if t.covered[t.column]--; t.grid {
			r.bar()
		} else {
			r.dividers++
		}
	}
}

func (r *reader) bar() {
	r.spaced = true
	r.word("|")
	r.spaced = true
}
