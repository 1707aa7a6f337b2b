// Package screen follows a program's output as xterm.js does, so that a page can be given the state of a terminal in place of its past.
package screen

import (
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// maxSequence is how much of an unfinished sequence is kept. Only pictures and clipboards are longer.
const maxSequence = 4 << 10

// Host is what a screen tells its news to. A slice is valid only during the call.
type Host interface {
	// Scrolled takes a row that has left the main screen. See [Clean] for its form.
	Scrolled(row []byte)
	// Erased takes the rows of the main screen before they are all wiped.
	Erased(rows []byte)
	// Cleared says that the program wants all those rows out of sight.
	Cleared()
	// Answer takes the reply to a query.
	Answer(text string)
	// Rang is called for a bell or a notification.
	Rang()
}

// Screen is a terminal without a display. It isn't safe for concurrent use.
type Screen struct {
	// Dark is whether programs that ask are told of a dark ground.
	Dark bool

	host       Host
	cols, rows int
	state

	parser *ansi.Parser
	// sequence is the one that has begun, and partial the first bytes of a character.
	sequence, partial []byte
	scratch           []byte
}

// state is what a full reset forgets.
type state struct {
	main, alternate grid
	// grid is the one of those two that is shown.
	*grid
	cursor
	// top and bottom are the first and the last row that scroll.
	top, bottom int
	stops       [MaxCols]bool
	modes       map[ansi.DECMode]bool
	inserting   bool
	shape       int
	// sets are G0 to G3, true for line drawing, and shift is the one in use.
	sets     [4]bool
	shift    int
	last     rune
	clusters clusters
}

// cursor is one column past the edge when the next character is to wrap.
type cursor struct {
	x, y int
	pen  pen
}

// The largest size. A 4K display with the smallest font has less.
const (
	MaxCols = 1000
	MaxRows = 500
)

// New makes an empty one.
func New(cols, rows int, host Host) *Screen {
	s := &Screen{host: host, cols: cols, rows: rows, Dark: true, parser: ansi.NewParser()}
	s.parser.SetDataSize(maxSequence)
	s.parser.SetHandler(ansi.Handler{Print: s.print, Execute: s.control, HandleEsc: s.escape, HandleCsi: s.command, HandleOsc: s.systemCommand})
	s.reset()
	return s
}

// Size is in cells.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

func (s *Screen) reset() {
	s.state = state{main: grid{lines: make([]line, s.rows)}, alternate: grid{lines: make([]line, s.rows)}, modes: map[ansi.DECMode]bool{}}
	s.grid = &s.main
	for x := 0; x < MaxCols; x += 8 {
		s.stops[x] = true
	}
	s.softReset()
}

// Feed takes output, which may be cut anywhere.
func (s *Screen) Feed(output []byte) {
	if len(s.partial) > 0 {
		output, s.partial = append(s.partial, output...), nil
	}
	for len(output) > 0 {
		size, between := 1, s.parser.State() == parser.GroundState
		switch b := output[0]; {
		case between && b >= ' ' && b < ansi.DEL:
			s.print(rune(b))
		case b < utf8.RuneSelf:
			s.advance(b)
		case !utf8.FullRune(output):
			s.partial = append(s.partial, output...)
			return
		default: // The parser would take some bytes of a character for controls, and so end a title at "✳".
			var r rune
			if r, size = utf8.DecodeRune(output); between && size > 1 && r >= 0xa0 {
				s.print(r)
			}
		}
		output = output[size:]
	}
}

func (s *Screen) advance(b byte) {
	action := s.parser.Advance(b)
	switch {
	case s.parser.State() == parser.GroundState:
		s.sequence = s.sequence[:0]
	case b == ansi.ESC:
		s.sequence = append(s.sequence[:0], b)
	case action != parser.ExecuteAction && len(s.sequence) < maxSequence:
		s.sequence = append(s.sequence, b)
	}
}
