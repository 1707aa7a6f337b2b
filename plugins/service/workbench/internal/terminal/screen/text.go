package screen

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// drawn is what the line-drawing set has from "`" on.
var drawn = [...]rune{
	'◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺',
	'⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
}

func (s *Screen) print(r rune) {
	if s.sets[s.shift] && r >= '`' && r <= '~' {
		r = drawn[r-'`']
	}
	width := widthOf(r)
	if width == 0 {
		s.combine(r)
		return
	}
	if s.x+width > s.cols && !s.wrap(width) {
		return
	}
	row := &s.lines[s.y]
	if s.inserting {
		row.insert(s.x, width, s.cols, 0)
	}
	row.extend(s.x + width)
	row.split(s.x)
	row.split(s.x + width)
	row.cells[s.x] = cell{r, s.pen}
	if width == 2 {
		row.cells[s.x+1] = cell{rightHalf, s.pen}
	}
	s.x, s.last = s.x+width, r
}

// wrap makes room at the edge for a character, if that can be done.
func (s *Screen) wrap(width int) bool {
	if !s.modes[ansi.ModeAutoWrap] {
		s.x = s.cols - 1
		return width == 1
	}
	s.lines[s.y].erase(s.x, s.cols, s.pen.ground)
	s.lines[s.y].wraps = true
	s.x = 0
	s.index()
	return true
}

func (s *Screen) combine(mark rune) {
	cells, x := s.lines[s.y].cells, s.x-1
	if x < 0 || x >= len(cells) {
		return
	}
	if cells[x].char == rightHalf {
		x--
	}
	cells[x].char = s.clusters.join(cells[x].char, mark)
}

func (s *Screen) control(b byte) {
	switch b {
	case ansi.BEL:
		s.host.Rang()
	case ansi.BS:
		s.moveTo(s.column()-1, s.y)
	case ansi.HT:
		s.tab(1, 1)
	case ansi.LF, ansi.VT, ansi.FF:
		s.x = s.column()
		s.lines[s.y].wraps = false
		s.index()
	case ansi.CR:
		s.x = 0
	case ansi.SO:
		s.shift = 1
	case ansi.SI:
		s.shift = 0
	}
}

func (s *Screen) escape(cmd ansi.Cmd) {
	if set := strings.IndexByte("()*+", cmd.Intermediate()); set >= 0 {
		s.sets[set] = cmd.Final() == '0'
	}
	switch cmd {
	case '7':
		s.saveCursor()
	case '8':
		s.restoreCursor()
	case 'D':
		s.x = s.column()
		s.index()
	case 'E':
		s.x = 0
		s.index()
	case 'H':
		s.stops[s.column()] = true
	case 'M':
		if s.x = s.column(); s.y == s.top {
			s.scrollDown(s.top, 1)
		} else {
			s.moveTo(s.x, s.y-1)
		}
	case '=', '>':
		s.modes[ansi.ModeNumericKeypad] = cmd == '='
	case 'c':
		s.host.Erased(s.Rows())
		s.reset()
		s.host.Cleared()
	}
}

// column is where the cursor is shown.
func (s *Screen) column() int { return min(s.x, s.cols-1) }

func (s *Screen) moveTo(x, y int) {
	top, bottom := 0, s.rows-1
	if s.modes[ansi.ModeOrigin] {
		top, bottom = s.top, s.bottom
	}
	s.x, s.y = max(0, min(x, s.cols-1)), max(top, min(y, bottom))
}

// origin is the row that a program calls the first.
func (s *Screen) origin() int {
	if s.modes[ansi.ModeOrigin] {
		return s.top
	}
	return 0
}

func (s *Screen) saveCursor() { s.saved, s.savedSet = s.cursor, s.sets[s.shift] }

func (s *Screen) restoreCursor() {
	s.pen, s.sets[s.shift] = s.saved.pen, s.savedSet
	s.moveTo(s.saved.x, s.saved.y)
}

// tab goes on by n stops, in the direction of a step of 1 or -1.
func (s *Screen) tab(n, step int) {
	for n > 0 && s.x < s.cols && s.x+step >= 0 && s.x+step < s.cols {
		if s.x += step; s.stops[s.x] {
			n--
		}
	}
}

// index goes down a row, and scrolls at the bottom.
func (s *Screen) index() {
	if s.y != s.bottom {
		s.y = min(s.y+1, s.rows-1)
		return
	}
	if s.top == 0 && s.grid == &s.main {
		s.scrolled(&s.lines[0])
	}
	s.scrollUp(s.top, 1)
}

func (s *Screen) scrolled(row *line) {
	s.scratch = s.appendRow(s.scratch[:0], row)
	s.host.Scrolled(s.scratch)
}

func (s *Screen) scrollUp(top, n int) {
	region := s.lines[top : s.bottom+1]
	for range min(n, len(region)) {
		first := region[0]
		copy(region, region[1:])
		region[len(region)-1] = s.blank(first)
	}
}

func (s *Screen) scrollDown(top, n int) {
	region := s.lines[top : s.bottom+1]
	for range min(n, len(region)) {
		last := region[len(region)-1]
		copy(region[1:], region)
		region[0] = s.blank(last)
	}
}

// blank makes an empty line from the memory of an old one.
func (s *Screen) blank(old line) line {
	fresh := line{cells: old.cells[:0]}
	fresh.erase(0, s.cols, s.pen.ground)
	return fresh
}
