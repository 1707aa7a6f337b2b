package screen

import "slices"

// Resize wraps the main screen's text anew. What no longer fits above the cursor scrolls off. It takes two columns and a row at least.
func (s *Screen) Resize(cols, rows int) {
	at := &s.cursor
	if s.grid == &s.alternate {
		at = &s.main.saved
	}
	lines, y := s.main.lines, at.y
	if cols != s.cols {
		lines, y = reflow(lines, y, cols)
	}
	for len(lines) > y+1 && len(lines[len(lines)-1].used()) == 0 {
		lines = lines[:len(lines)-1]
	}
	for ; len(lines) > rows && y > 0; lines, y = lines[1:], y-1 {
		s.scrolled(&lines[0])
	}
	at.y = y
	s.main.lines, s.alternate.lines = crop(lines, cols, rows), crop(s.alternate.lines, cols, rows)
	s.cols, s.rows, s.top, s.bottom = cols, rows, 0, rows-1
	for _, c := range []*cursor{&s.cursor, &s.main.saved, &s.alternate.saved} {
		c.x, c.y = min(c.x, cols-1), min(c.y, rows-1)
	}
}

func crop(lines []line, cols, rows int) []line {
	cropped := make([]line, rows)
	for y := range copy(cropped, lines) {
		cropped[y].cut(cols)
	}
	return cropped
}

// reflow leaves the paragraph with the cursor alone, since a shell draws that again from where it believes the cursor to be.
func reflow(lines []line, cursor, cols int) (flowed []line, y int) {
	for start, end := 0, 0; start < len(lines); start = end {
		for end++; end < len(lines) && lines[end-1].wraps; {
			end++
		}
		if cursor >= start && cursor < end {
			y = len(flowed) + cursor - start
			flowed = append(flowed, lines[start:end]...)
		} else {
			flowed = append(flowed, rewrap(lines[start:end], cols)...)
		}
	}
	return flowed, y
}

func rewrap(paragraph []line, cols int) (rows []line) {
	var cells []cell
	for _, row := range paragraph {
		cells = append(cells, row.used()...)
	}
	for len(cells) > 0 && cells[len(cells)-1].char == 0 { // A colour that reached to the old edge.
		cells = cells[:len(cells)-1]
	}
	for len(cells) > cols {
		n := cols
		if cells[n].char == rightHalf {
			n--
		}
		rows, cells = append(rows, line{cells: slices.Clone(cells[:n]), wraps: true}), cells[n:]
	}
	return append(rows, line{cells: cells})
}
