package pdftext

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// word is some characters with no space among them.
type word struct {
	text, address string
	index         int
	left, right   float64
	// spaced says that a space comes before it.
	spaced bool
}

// style is in points, with y growing upwards.
type style struct {
	size, baseline float64
	turned         bool
}

// phrase is a line, or the part of one between wide gaps.
type phrase struct {
	style
	words       []word
	left, right float64
}

// split cuts a line where its words are further apart than spaces would put them.
func split(words []word, styleOf func(word) style) (all []phrase) {
	for _, w := range words {
		if n := len(all) - 1; n >= 0 && (all[n].turned || w.left-all[n].right < all[n].size ||
			n == 0 && all[n].isMarker() && w.left-all[n].right < 3*all[n].size) {
			all[n].words = append(all[n].words, w)
			all[n].left, all[n].right = min(all[n].left, w.left), max(all[n].right, w.right)
		} else {
			all = append(all, phrase{styleOf(w), []word{w}, w.left, w.right})
		}
	}
	return all
}

// extend adds a line. PDFium may also start one where the type is raised or lowered, which then joins the phrase before it.
func extend(all, line []phrase) []phrase {
	if len(all) == 0 || len(line) == 0 {
		return append(all, line...)
	}
	last, next := &all[len(all)-1], line[0]
	gap, rise := (next.left-last.right)/last.size, (next.baseline-last.baseline)/last.size
	if math.Abs(gap) < 0.5 && math.Abs(rise) < 0.6 && !last.turned {
		if next.words[0].spaced = gap > 0.15; rise > 0.2 {
			next.words[0].text = "^" + next.words[0].text
		}
		last.words, last.right, line = append(last.words, next.words...), next.right, line[1:]
	}
	return append(all, line...)
}

// isMarker says that it is just the bullet or the number of a list's item.
func (p phrase) isMarker() bool {
	const longest = len("xviii.")
	text := p.words[0].text
	last, size := utf8.DecodeLastRuneInString(text)
	return len(p.words) == 1 && (size == len(text) && (strings.ContainsRune("-–•◦▪‣●○■", last) || unicode.Is(unicode.Co, last)) ||
		len(text) <= longest && (last == '.' || last == ')') && !strings.HasPrefix(text, "("))
}

func (p phrase) String() string {
	var all strings.Builder
	for rest := p.words; len(rest) > 0; {
		var label strings.Builder
		first := rest[0]
		for ; len(rest) > 0 && rest[0].address == first.address; rest = rest[1:] {
			if rest[0].spaced && label.Len() > 0 {
				label.WriteByte(' ')
			}
			label.WriteString(rest[0].text)
		}
		if first.spaced && all.Len() > 0 {
			all.WriteByte(' ')
		}
		if first.address == "" || first.address == label.String() {
			all.WriteString(label.String())
		} else {
			all.WriteString("[" + label.String() + "](" + first.address + ")")
		}
	}
	return all.String()
}
