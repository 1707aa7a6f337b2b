package markdown

import (
	"bytes"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/markdown"
)

// An open block is looked at again once it has grown by this fraction of
// its size, which keeps the work on even an endless block linear.
const growth = 128

// maxLine is the longest line that is parsed, since the parser is quadratic in a line such as "- - - -".
// From the block that holds a longer one, a reply is shown as plain text.
const maxLine = 16 << 10

// Stream renders a reply block by block: without link definitions, none depends on another that was printed long ago.
// The zero value is ready for use.
type Stream struct {
	open    []byte // The source that no settled row shows yet.
	seen    int    // How much of it the preview covers.
	width   int
	preview []string
	started bool // Some rows are settled, so the next block needs a gap.
}

// Add takes the next piece of the reply.
func (s *Stream) Add(piece string) { s.open = append(s.open, piece...) }

// Advance returns the rows that no later text can change, each only once,
// and a preview of the rest that fits in width and height.
func (s *Stream) Advance(width, height int) (settled, preview []string) {
	if len(s.open)-s.seen > s.seen/growth || width != s.width {
		settled = s.settle(lastBoundary(s.open), width)
		s.preview = nil
		for _, row := range display.Tail(s.render(s.open, width, height), height) {
			s.preview = append(s.preview, strings.Split(ansi.Hardwrap(row, width, true), "\n")...)
		}
		s.seen, s.width = len(s.open), width
	}
	return settled, display.Tail(s.preview, height)
}

// Finish returns the remaining rows, and makes the stream ready for another reply.
func (s *Stream) Finish(width int) []string {
	rows := s.settle(len(s.open), width)
	*s = Stream{}
	return rows
}

func (s *Stream) settle(end, width int) []string {
	rows := s.render(s.open[:end], width, math.MaxInt)
	s.open = s.open[end:]
	s.started = s.started || len(rows) > 0
	return rows
}

func (s *Stream) render(source []byte, width, keep int) []string {
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	var rows []string
	if parsable(source) {
		rows = renderer{source: source, keep: keep}.children(markdown.Parse(source), width, true)
	} else {
		rows = strings.Split(display.Clean(string(source)), "\n")
	}
	if s.started && len(rows) > 0 {
		return append([]string{""}, rows...)
	}
	return rows
}

// lastBoundary finds the last place where a top-level block starts after a blank line.
// It ignores an unfinished line, which may yet turn out to continue the block before it.
func lastBoundary(source []byte) int {
	if source = source[:lineStart(source, len(source))]; !parsable(source) {
		return 0
	}
	for node := markdown.Parse(source).LastChild(); node != nil && node.PreviousSibling() != nil; node = node.PreviousSibling() {
		if node.Pos() <= node.PreviousSibling().Pos() {
			continue // A table that was split off a paragraph has the paragraph's position.
		}
		start := lineStart(source, node.Pos())
		if start > 0 && len(bytes.Trim(source[lineStart(source, start-1):start], " \t\r\n")) == 0 {
			return start
		}
	}
	return 0
}

func parsable(source []byte) bool {
	for line := range bytes.Lines(source) {
		if len(line) > maxLine {
			return false
		}
	}
	return true
}

func lineStart(source []byte, at int) int {
	return bytes.LastIndexByte(source[:min(at, len(source))], '\n') + 1
}
