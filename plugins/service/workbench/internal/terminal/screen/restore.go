package screen

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// continued ends a row whose text goes on in the next.
const continued = "\x1f"

func (s *Screen) appendRow(to []byte, row *line) []byte {
	to = s.appendCells(to, row.used())
	if row.wraps {
		to = append(to, continued...)
	}
	return append(to, '\n')
}

// appendCells begins and ends with the default pen.
func (s *Screen) appendCells(to []byte, cells []cell) []byte {
	var current pen
	for _, c := range cells {
		if c.pen != current {
			to, current = c.pen.appendTo(to), c.pen
		}
		to = s.clusters.appendText(to, c.char)
	}
	if current != (pen{}) {
		to = pen{}.appendTo(to)
	}
	return to
}

// Rows are those of the main screen, down to the last with anything in it, in the form of those that have scrolled off.
func (s *Screen) Rows() []byte {
	var rows []byte
	end := 0
	for _, row := range s.main.lines {
		if rows = s.appendRow(rows, &row); len(row.used()) > 0 {
			end = len(rows)
		}
	}
	return rows[:end]
}

// Clean makes text of rows, joining those that wrapped. A row is characters and SGR sequences, then U+001F if it wraps, and a line feed.
// Any other control is dropped, since rows come back from a file that others can write.
func Clean(rows []byte, colors bool) []byte {
	text := make([]byte, 0, len(rows))
	for len(rows) > 0 {
		r, size := utf8.DecodeRune(rows)
		switch {
		case bytes.HasPrefix(rows, []byte(continued+"\n")):
			size = 2
		case bytes.HasPrefix(rows, []byte("\x1b[")):
			if rest := bytes.TrimLeft(rows[2:], "0123456789;"); bytes.HasPrefix(rest, []byte("m")) {
				if size = len(rows) - len(rest) + 1; colors {
					text = append(text, rows[:size]...)
				}
			}
		case r == '\n' || !unicode.IsControl(r):
			text = utf8.AppendRune(text, r)
		}
		rows = rows[size:]
	}
	return text
}

// Replay is output that resets a terminal and then shows some rows.
func Replay(rows []byte) []byte {
	return append([]byte(ansi.ResetInitialState), bytes.ReplaceAll(Clean(rows, true), []byte("\n"), []byte("\r\n"))...)
}

// Restore is output that brings any terminal of this size to this state, with some earlier rows above it. It has no queries.
func (s *Screen) Restore(earlier []byte) []byte {
	out := Replay(earlier)
	if bytes.HasSuffix(earlier, []byte(continued+"\n")) {
		out = append(out, "\r\n"...)
	}
	out = s.appendGrid(out, &s.main)
	if s.grid == &s.alternate {
		out = s.appendGrid(append(out, "\x1b[0m\x1b[?47h\x1b[H"...), &s.alternate)
	}
	out = fmt.Appendf(s.appendStops(out), "\x1b[%d;%dr", s.top+1, s.bottom+1)
	for _, mode := range slices.Concat(switches, mouseEvents, mouseEncodings) {
		if s.modes[mode] {
			out = append(out, ansi.SetMode(mode)...)
		} else if slices.Contains(switches, mode) {
			out = append(out, ansi.ResetMode(mode)...)
		}
	}
	return append(append(s.appendCursor(out), s.sequence...), s.partial...)
}

// appendGrid writes all rows in turn, which pushes whatever came before off the screen, and then saves the grid's cursor.
func (s *Screen) appendGrid(out []byte, g *grid) []byte {
	for y, row := range g.lines {
		out = s.appendCells(out, row.used())
		if y+1 < len(g.lines) && !s.wrapsByItself(&row, &g.lines[y+1]) {
			out = append(out, "\r\n"...)
		}
	}
	out = append(out, ansi.CursorPosition(min(g.saved.x+1, s.cols), g.saved.y+1)...)
	if g.savedSet {
		out = append(out, "\x1b(0"...)
	}
	return append(g.saved.pen.appendTo(out), ansi.SaveCursor+"\x1b(B"...)
}

// wrapsByItself is false of a coloured start, since a terminal that scrolls for it would paint the whole row.
func (s *Screen) wrapsByItself(row, next *line) bool {
	return row.wraps && len(row.used()) == s.cols && len(next.used()) > 0 && next.cells[0].pen.ground == 0
}

func (s *Screen) appendStops(out []byte) []byte {
	out = append(out, "\x1b[3g"...)
	for x, stop := range s.stops[:s.cols] {
		if stop {
			out = fmt.Appendf(out, "\x1b[%dG\x1bH", x+1)
		}
	}
	return out
}

func (s *Screen) appendCursor(out []byte) []byte {
	x, last := s.x, []cell(nil)
	if x == s.cols { // Only writing the last cell gets it past the edge.
		row := &s.lines[s.y]
		row.extend(s.cols)
		if x--; row.cells[x].char == rightHalf {
			x--
		}
		last = row.cells[x:]
	}
	out = fmt.Appendf(out, "\x1b[0m\x1b[%d;%dH\x1b[%d q", s.y-s.origin()+1, x+1, s.shape)
	out = s.pen.appendTo(s.appendCells(out, last))
	for set, drawing := range s.sets {
		if drawing {
			out = append(out, ansi.ESC, "()*+"[set], '0')
		}
	}
	if s.shift == 1 {
		out = append(out, ansi.SO)
	}
	if s.inserting {
		out = append(out, ansi.SetMode(ansi.ModeInsertReplace)...)
	}
	return out
}
