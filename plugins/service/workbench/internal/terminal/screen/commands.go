package screen

import (
	"bytes"
	"fmt"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// A command's number is its final byte, with these for its prefix and its intermediate byte.
const (
	private   = '?' << parser.PrefixShift
	secondary = '>' << parser.PrefixShift
	space     = ' ' << parser.IntermedShift
	bang      = '!' << parser.IntermedShift
	dollar    = '$' << parser.IntermedShift
)

// count is a parameter for which 0 means 1.
func count(params ansi.Params, i int) int {
	n, _, _ := params.Param(i, 1)
	return max(n, 1)
}

// command carries out a control sequence.
func (s *Screen) command(cmd ansi.Cmd, params ansi.Params) {
	first, _, _ := params.Param(0, 0)
	switch cmd {
	case 'm':
		s.pen.apply(params)
	case 'A', 'B', 'C', 'D', 'E', 'F', 'G', 'H', 'I', 'Z', '`', 'a', 'd', 'e', 'f':
		s.move(cmd, count(params, 0), count(params, 1))
	case 'J', private | 'J':
		s.eraseDisplay(first)
	case 'K', private | 'K':
		s.eraseLine(first)
	case '@', 'L', 'M', 'P', 'S', 'T', 'X', 'b':
		s.edit(cmd, count(params, 0))
	case private | 'h', private | 'l':
		params.ForEach(0, func(_, mode int, _ bool) { s.setMode(ansi.DECMode(mode), cmd.Final() == 'h') })
	case 'h', 'l':
		if first == int(ansi.ModeInsertReplace) {
			s.inserting = cmd == 'h'
		}
	case 'g':
		s.clearStops(first)
	case 'r':
		s.setRegion(params)
	case 's':
		s.saveCursor()
	case 'u':
		s.restoreCursor()
	case space | 'q':
		s.shape = first
	case bang | 'p':
		s.softReset()
	default:
		if answer := s.answer(cmd, first); answer != "" {
			s.host.Answer(answer)
		}
	}
}

func (s *Screen) move(cmd ansi.Cmd, n, second int) {
	x, y := s.column(), s.y
	switch cmd {
	case 'A', 'F':
		if y -= n; s.y >= s.top {
			y = max(y, s.top)
		}
	case 'B', 'E':
		if y += n; s.y <= s.bottom {
			y = min(y, s.bottom)
		}
	case 'C', 'a':
		x += n
	case 'D':
		x -= n
	case 'G', '`':
		x = n - 1
	case 'H', 'f':
		x, y = second-1, s.origin()+n-1
	case 'd':
		y = s.origin() + n - 1
	case 'e':
		y += n
	case 'I':
		s.tab(n, 1)
		return
	case 'Z':
		s.tab(n, -1)
		return
	}
	if cmd == 'E' || cmd == 'F' {
		x = 0
	}
	s.moveTo(x, y)
}

func (s *Screen) edit(cmd ansi.Cmd, n int) {
	switch row := &s.lines[s.y]; cmd {
	case '@':
		s.x = s.column()
		row.insert(s.x, n, s.cols, s.pen.ground)
	case 'P':
		s.x = s.column()
		row.remove(s.x, n, s.cols, s.pen.ground)
	case 'X':
		s.x = s.column()
		row.erase(s.x, s.x+min(n, s.cols-s.x), s.pen.ground)
	case 'L', 'M':
		if s.x = s.column(); s.y < s.top || s.y > s.bottom {
			return
		}
		if s.x = 0; cmd == 'L' {
			s.scrollDown(s.y, n)
		} else {
			s.scrollUp(s.y, n)
		}
	case 'S':
		s.scrollUp(s.top, n)
	case 'T': // For this one, xterm.js doesn't use the pen's ground.
		ground := s.pen.ground
		s.pen.ground = 0
		s.scrollDown(s.top, n)
		s.pen.ground = ground
	case 'b':
		for i := 0; i < min(n, MaxCols) && s.last != 0; i++ {
			s.print(s.last)
		}
	}
}

// The parts that can be erased.
const fromCursor, toCursor, whole, scrollback = 0, 1, 2, 3

func (s *Screen) eraseLine(part int) {
	switch row := &s.lines[s.y]; part {
	case fromCursor:
		row.erase(s.x, s.cols, s.pen.ground)
		row.wraps = row.wraps && s.x == s.cols
	case toCursor:
		row.erase(0, s.column()+1, s.pen.ground)
	case whole:
		*row = s.blank(*row)
	}
}

func (s *Screen) eraseDisplay(part int) {
	if part == whole && s.grid == &s.main {
		s.host.Erased(s.Rows())
	}
	s.eraseLine(part)
	for y, row := range s.lines {
		if part == whole || part == fromCursor && y > s.y || part == toCursor && y < s.y {
			s.lines[y] = s.blank(row)
		}
	}
	if part == scrollback && s.grid == &s.main {
		s.host.Cleared()
	}
}

func (s *Screen) clearStops(which int) {
	switch which {
	case 0:
		s.stops[s.column()] = false
	case 3:
		clear(s.stops[:])
	}
}

func (s *Screen) setRegion(params ansi.Params) {
	top := count(params, 0)
	bottom, _, _ := params.Param(1, 0)
	if bottom == 0 || bottom > s.rows {
		bottom = s.rows
	}
	if top < bottom {
		s.top, s.bottom = top-1, bottom-1
		s.moveTo(0, 0)
	}
}

// answer is what xterm.js would reply to a query. Pages don't reply, since there may be none of them, or several.
func (s *Screen) answer(cmd ansi.Cmd, about int) string {
	switch {
	case cmd == 'c' && about == 0:
		return "\x1b[?1;2c"
	case cmd == secondary|'c' && about == 0:
		return "\x1b[>0;276;0c"
	case cmd == 'n' && about == 5:
		return "\x1b[0n"
	case cmd == 'n' && about == 6:
		return ansi.CursorPositionReport(s.y-s.origin()+1, s.column()+1)
	case cmd == private|'n' && about == 6:
		return fmt.Sprintf("\x1b[?%d;%dR", s.y-s.origin()+1, s.column()+1)
	case cmd == 't' && about == 18:
		return fmt.Sprintf("\x1b[8;%d;%dt", s.rows, s.cols)
	case cmd == private|dollar|'p':
		return ansi.ReportMode(ansi.DECMode(about), s.setting(ansi.DECMode(about)))
	default:
		return ""
	}
}

func (s *Screen) systemCommand(cmd int, data []byte) {
	_, argument, _ := bytes.Cut(data, []byte(";"))
	switch {
	case (cmd == 10 || cmd == 11) && string(argument) == "?": // The colour of the text, or of the ground.
		shade := "1313/1717/1818"
		if s.Dark == (cmd == 10) {
			shade = "fcfc/fcfc/fbfb"
		}
		s.host.Answer(fmt.Sprintf("\x1b]%d;rgb:%s\x1b\\", cmd, shade))
	case cmd == 777, cmd == 9 && !bytes.HasPrefix(argument, []byte("4;")): // 9;4 is a progress bar.
		s.host.Rang()
	}
}
