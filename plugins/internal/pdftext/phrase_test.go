package pdftext

import (
	"strings"
	"testing"
)

func TestLineIsPutInReadingOrder(t *testing.T) {
	// Capitals stand for Hebrew letters, so that an editor shows these as they are.
	hebrew := strings.NewReplacer("A", "א", "B", "ב", "C", "ג", "D", "ד")
	for shown, want := range map[string]string{
		"DC BA":             "AB CD",
		".DC 34 1.5 BA":     "AB 1.5 34 CD.",
		"DCBA go on DCBA":   "ABCD go on ABCD",
		"it is DC ,BA here": "it is AB, CD here",
		"(DC) BA":           "AB (CD)",
		")DC( BA":           "AB (CD)",
	} {
		var characters []word
		for i, c := range []rune(hebrew.Replace(shown)) {
			if c != ' ' {
				characters = append(characters, word{text: string(c), left: float64(i), right: float64(i + 1)})
			}
		}
		if got := (phrase{words: inReadingOrder(leftToRight(characters))}).String(); got != hebrew.Replace(want) {
			t.Errorf("%s is read as %s", shown, got)
		}
	}
}

func TestCellsKeepTheirColumns(t *testing.T) {
	at := func(text string, x, y float64) phrase {
		return phrase{style{size: 10, baseline: y}, []word{{text: text}}, x, x + 30}
	}
	got := arrange([]phrase{
		at("Pins", 0, 130),
		at("a", 0, 100), at("b", 0, 88), at("c", 50, 100), at("d", 100, 100), at("e", 100, 88),
		at("f", 50, 70), at("g", 100, 70),
		at("After", 0, 40),
	})
	if want := "\nPins\n\n| a b | c | d e |\n| | f | g |\n\nAfter\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
