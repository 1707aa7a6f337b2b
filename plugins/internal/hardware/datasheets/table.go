package datasheets

import (
	"slices"
	"strings"
)

// unclear stands for the pin in a table that doesn't say which column has it.
const unclear = "? (head just one column GPIO or Pin)"

// table is which columns hold the name and the pin. pin is -1 if that is unclear.
type table struct {
	name, pin    int
	headed, open bool
}

// split reads a line, which needn't be a table's.
func (t *table) split(line string) (name, pin string) {
	first := !t.open
	if t.open = strings.Contains(line, "|"); !t.open {
		if i := strings.IndexAny(line, ":=："); i >= 0 {
			return plain(line[:i]), pinIn(strings.TrimLeft(line[i:], ":=："))
		}
		return "", ""
	}
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	switch {
	case strings.Trim(line, "|-: \t") == "":
		return "", ""
	case first && !slices.ContainsFunc(cells, startsWithPin):
		*t = headedBy(cells)
		return "", ""
	case !t.headed && len(cells) == 2:
		return plain(cells[0]), pinIn(cells[1])
	case t.name >= len(cells):
		return "", ""
	case !t.headed || t.pin < 0 || t.pin >= len(cells):
		return plain(cells[t.name]), unclear
	}
	return plain(cells[t.name]), pinIn(cells[t.pin])
}

func startsWithPin(cell string) bool {
	words := Words(cell)
	return len(words) > 0 && (IsLabel(words[0]) || len(words) == 2 && IsLabel(words[0]+words[1]))
}

func headedBy(titles []string) table {
	columns := func(wanted string, except ...int) (found []int) {
		for i, title := range titles {
			holds := func(word string) bool { return slices.Contains(Words(title), word) }
			if !slices.Contains(except, i) && slices.ContainsFunc(strings.Fields(wanted), holds) {
				found = append(found, i)
			}
		}
		return found
	}
	// A pin's place on a header is not its number.
	names, places := columns("alias name"), columns("header physical")
	pins := columns("gpio bcm", names...)
	if len(pins) == 0 {
		pins = columns("pin pins", slices.Concat(names, places)...)
	}
	if len(pins) == 0 && len(places) == 0 && len(titles) == 2 && !slices.Contains(names, 1) {
		pins = []int{1}
	}
	for i, title := range titles { // Failing a column of names, the first that has no numbers.
		if len(Words(title)) > 0 && !slices.Contains(slices.Concat(pins, places, columns("pin no nr")), i) {
			names = append(names, i)
		}
	}
	t := table{name: append(names, 0)[0], pin: -1, headed: true, open: true}
	if len(pins) == 1 {
		t.pin = pins[0]
	}
	return t
}
