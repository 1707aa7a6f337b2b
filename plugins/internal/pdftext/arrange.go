package pdftext

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// maxCellLines tells a table's cell from a column of the page.
const maxCellLines = 12

// cell is some phrases, one below the other. A row with one cell is a plain line.
type (
	cell []phrase
	row  []cell
)

// arrange keeps the order in which the page is drawn, which is the order of reading in what programs export.
func arrange(phrases []phrase) string {
	var text strings.Builder
	body := commonSize(phrases)
	var above phrase
	for rows := rowsOf(phrases); len(rows) > 0; {
		n := 0
		for n < len(rows) && len(rows[n]) > 1 && (n == 0 || rows[n].adjoins(rows[n-1])) {
			n++
		}
		if n > 1 || n == 1 && len(rows[0]) > 2 { // One gap in one line makes no table.
			text.WriteString("\n" + table(rows[:n]))
			rows, above = rows[n:], phrase{}
			continue
		}
		line := rows[0][0][0]
		if !line.follows(above) {
			text.WriteByte('\n')
		}
		text.WriteString(headingMark(line.size/body) + slices.Concat(rows[0]...).String() + "\n")
		rows, above = rows[1:], line
	}
	return text.String()
}

func commonSize(phrases []phrase) (common float64) {
	words := map[float64]int{}
	for _, p := range phrases {
		size := math.Round(p.size*2) / 2
		if words[size] += len(p.words); words[size] > words[common] {
			common = size
		}
	}
	return common
}

func headingMark(scale float64) string {
	switch {
	case scale > 1.45:
		return "# "
	case scale > 1.25:
		return "## "
	case scale > 1.12:
		return "### "
	default:
		return ""
	}
}

// follows says that it is the next line of a paragraph.
func (p phrase) follows(above phrase) bool {
	drop := above.baseline - p.baseline
	return p.turned && above.turned || drop > 0 && drop < 1.6*min(p.size, above.size)
}

// adjoins says that it is near enough below another row to be in the same table.
func (r row) adjoins(above row) bool {
	top := r[0][0]
	return slices.ContainsFunc(above, func(c cell) bool { return c[len(c)-1].baseline-top.baseline < 3.5*top.size })
}

func (c cell) edges() (left, right float64) {
	left, right = math.Inf(1), math.Inf(-1)
	for _, p := range c {
		left, right = min(left, p.left), max(right, p.right)
	}
	return left, right
}

// isBeside says that the phrase starts to the right of the cell, and not below it.
func (p phrase) isBeside(c cell) bool {
	_, right := c.edges()
	return !p.turned && p.left > right && p.baseline > c[len(c)-1].baseline-p.size && p.baseline < c[0].baseline+maxCellLines/2*p.size
}

func rowsOf(phrases []phrase) (rows []row) {
	for _, p := range phrases {
		if len(rows) == 0 {
			rows = append(rows, row{{p}})
			continue
		}
		last := rows[len(rows)-1]
		end := last[len(last)-1]
		if len(last) == 1 {
			if first := cellBefore(p, rows); first != nil {
				rows = append(rows[:len(rows)-len(first)], row{first, {p}})
				continue
			}
		} else if _, wall := last[len(last)-2].edges(); p.isBeside(end) {
			rows[len(rows)-1] = append(last, cell{p})
			continue
		} else if p.left > wall && p.follows(end[len(end)-1]) && len(end) < maxCellLines {
			last[len(last)-1] = append(end, p)
			continue
		}
		rows = append(rows, row{{p}})
	}
	return rows
}

// cellBefore gives the last plain lines, if a phrase beside them shows them to be the first cell of a row.
func cellBefore(p phrase, rows []row) (first cell) {
	for _, r := range slices.Backward(rows) {
		line := r[0][0]
		if len(r) > 1 || line.baseline > p.baseline+p.size || len(first) > 0 && !first[0].follows(line) {
			break
		}
		if first = slices.Insert(first, 0, line); len(first) > maxCellLines {
			return nil
		}
	}
	if len(first) == 0 || !p.isBeside(first) {
		return nil
	}
	return first
}

func (c cell) String() string {
	lines := make([]string, len(c))
	for i, p := range c {
		lines[i] = p.String()
	}
	return strings.Join(lines, " ")
}

// table keeps empty cells in their columns.
func table(rows []row) string {
	var text strings.Builder
	ends := columnEnds(rows)
	for _, r := range rows {
		column := 0
		for _, c := range r {
			for left, _ := c.edges(); column < len(ends) && ends[column] < left; column++ {
				text.WriteString("| ")
			}
			text.WriteString("| " + c.String() + " ")
			column++
		}
		text.WriteString(strings.Repeat("| ", max(0, len(ends)-column)) + "|\n")
	}
	return text.String()
}

// columnEnds goes by the gaps that run through all rows or, where cells span some of them, by the fullest row.
func columnEnds(rows []row) (ends []float64) {
	var extents [][2]float64
	for _, r := range rows {
		for _, c := range r {
			left, right := c.edges()
			extents = append(extents, [2]float64{left, right})
		}
	}
	slices.SortFunc(extents, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for _, e := range extents {
		if n := len(ends) - 1; n >= 0 && e[0] <= ends[n] {
			ends[n] = max(ends[n], e[1])
		} else {
			ends = append(ends, e[1])
		}
	}
	if fullest := slices.MaxFunc(rows, func(a, b row) int { return len(a) - len(b) }); len(rows) > 1 && len(ends) < len(fullest) {
		return columnEnds([]row{fullest})
	}
	return ends
}
