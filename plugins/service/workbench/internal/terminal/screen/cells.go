package screen

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// cell holds a character, a cluster's number, rightHalf, or 0 if nothing was written there.
type cell struct {
	char rune
	pen  pen
}

const (
	rightHalf    = -1
	firstCluster = unicode.MaxRune + 1
)

// line is a row. It is blank past its cells, so that a short one costs little.
type line struct {
	cells []cell
	// wraps says that its text goes on in the next row.
	wraps bool
}

type grid struct {
	lines    []line
	saved    cursor
	savedSet bool
}

// extend makes room for n cells.
func (l *line) extend(n int) {
	for len(l.cells) < n {
		l.cells = append(l.cells, cell{})
	}
}

// split blanks a wide character that lies across the left edge of a column.
func (l *line) split(x int) {
	if x > 0 && x < len(l.cells) && l.cells[x].char == rightHalf {
		l.cells[x-1].char, l.cells[x].char = 0, 0
	}
}

func (l *line) cut(n int) {
	l.split(n)
	l.cells = l.cells[:min(n, len(l.cells))]
}

// erase blanks some columns, in a colour.
func (l *line) erase(from, to int, ground color) {
	if ground == 0 && to >= len(l.cells) {
		l.cut(from)
		return
	}
	l.extend(to)
	l.split(from)
	l.split(to)
	for x := from; x < to; x++ {
		l.cells[x] = cell{pen: pen{ground: ground}}
	}
}

func (l *line) insert(x, n, cols int, ground color) {
	l.extend(x)
	l.split(x)
	l.cells = slices.Insert(l.cells, x, slices.Repeat([]cell{{pen: pen{ground: ground}}}, min(n, cols-x))...)
	l.cut(cols)
}

func (l *line) remove(x, n, cols int, ground color) {
	n = min(n, cols-x)
	l.extend(cols)
	l.split(x)
	l.split(x + n)
	l.cells = slices.Delete(l.cells, x, x+n)
	l.erase(cols-n, cols, ground)
}

// used is the cells up to the last that isn't blank.
func (l *line) used() []cell {
	n := len(l.cells)
	for n > 0 && l.cells[n-1] == (cell{}) {
		n--
	}
	return l.cells[:n]
}

// widthOf is as wcwidth has it.
func widthOf(r rune) int {
	if r < 0x300 {
		return 1
	}
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || r >= 0x1160 && r <= 0x11ff {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// clusters numbers the characters that have combining marks, which keeps cells small and free of pointers.
type clusters struct {
	texts   []string
	numbers map[string]rune
}

const maxClusters, maxClusterBytes = 1 << 14, 32

// join gives a character with one more mark, or past a limit without it.
func (c *clusters) join(char, mark rune) rune {
	text := string(utf8.AppendRune(c.appendText(nil, char), mark))
	if number, known := c.numbers[text]; known {
		return number
	}
	if len(c.texts) == maxClusters || len(text) > maxClusterBytes {
		return char
	}
	if c.numbers == nil {
		c.numbers = map[string]rune{}
	}
	c.numbers[text] = firstCluster + rune(len(c.texts))
	c.texts = append(c.texts, text)
	return c.numbers[text]
}

func (c *clusters) appendText(to []byte, char rune) []byte {
	switch {
	case char == rightHalf:
		return to
	case char >= firstCluster:
		return append(to, c.texts[char-firstCluster]...)
	default:
		return utf8.AppendRune(to, max(char, ' '))
	}
}
