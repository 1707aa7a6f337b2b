package pdftext

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

func classOf(c rune) bidi.Class {
	properties, _ := bidi.LookupRune(c)
	return properties.Class()
}

func isRightToLeft(c rune) bool {
	return c >= '\u0590' && (classOf(c) == bidi.R || classOf(c) == bidi.AL)
}

// leftToRight puts single characters as they stand on the page. PDFium's order is right within a word,
// but not always among words. Characters of one glyph, such as a ligature's, become one.
func leftToRight(characters []word) (all []word) {
	var marks []word
	for _, c := range characters {
		n := len(all) - 1
		switch shared := n >= 0 && all[n].left == c.left && all[n].right == c.right; {
		case isMark(c.text):
			marks = append(marks, c)
		case shared && strings.ContainsFunc(all[n].text+c.text, isRightToLeft): // PDFium has reversed them too.
			all[n].text = c.text + all[n].text
		case shared:
			all[n].text += c.text
		default:
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return marks
	}
	slices.SortStableFunc(all, func(a, b word) int { return cmp.Compare(a.left+a.right, b.left+b.right) })
	for _, mark := range marks {
		letter := sort.Search(len(all)-1, func(i int) bool { return all[i].right > (mark.left+mark.right)/2 })
		all[letter].text += mark.text
	}
	var width float64
	for _, c := range all {
		width += (c.right - c.left) / float64(len(all))
	}
	for i := range all {
		all[i].spaced = i > 0 && all[i].left-all[i-1].right > width/4
	}
	return all
}

func isMark(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return unicode.Is(unicode.Mn, c)
}

// inReadingOrder undoes the bidirectional algorithm, in the direction that most of the letters have.
func inReadingOrder(shown []word) []word {
	backwards := func(w word) bool { return strings.ContainsFunc(w.text, isRightToLeft) }
	letter := func(w word) bool { return !backwards(w) && strings.ContainsFunc(w.text, unicode.IsLetter) }
	digit := func(w word) bool { return strings.ContainsFunc(w.text, unicode.IsDigit) }
	balance := 0
	for _, w := range shown {
		if backwards(w) {
			balance++
		} else if letter(w) {
			balance--
		}
	}
	stretches := [][]word{shown}
	if balance < 0 {
		stretches = spans(shown, backwards, func(w word) bool { return !letter(w) })
	}
	for _, stretch := range stretches {
		reverse(stretch)
		for _, forwards := range spans(stretch, func(w word) bool { return letter(w) || digit(w) }, func(w word) bool { return !backwards(w) }) {
			if slices.ContainsFunc(forwards, letter) {
				reverse(forwards)
				continue
			}
			// Numbers that only spaces part still follow each other from the right.
			for start, i := 0, 1; i <= len(forwards); i++ {
				if i == len(forwards) || forwards[i].spaced {
					for _, number := range spans(forwards[start:i], digit, func(word) bool { return true }) {
						reverse(number)
					}
					start = i
				}
			}
		}
	}
	faceBrackets(shown)
	return shown
}

// faceBrackets turns each towards the word that it touches. Programs differ on whether they store a mirrored one's shape or its meaning.
func faceBrackets(words []word) {
	const pairs = "()[]{}"
	for i, w := range words {
		at := strings.Index(pairs, w.text)
		if at < 0 || len(w.text) != 1 {
			continue
		}
		opens := i == 0 || w.spaced
		closes := i+1 == len(words) || words[i+1].spaced || strings.ContainsAny(words[i+1].text, ".,:;!?،؛؟")
		if opens && !closes {
			words[i].text = string(pairs[at&^1])
		} else if closes && !opens {
			words[i].text = string(pairs[at|1])
		}
	}
}

// spans finds the longest stretches that begin and end with an edge, and hold nothing but what is inside.
func spans(words []word, edge, inside func(word) bool) (all [][]word) {
	for i := 0; i < len(words); i++ {
		if !edge(words[i]) {
			continue
		}
		first := i
		for j := i + 1; j < len(words) && inside(words[j]); j++ {
			if edge(words[j]) {
				i = j
			}
		}
		all = append(all, words[first:i+1])
	}
	return all
}

// reverse keeps each space between the same two words.
func reverse(words []word) {
	if len(words) == 0 {
		return
	}
	before := words[0].spaced
	slices.Reverse(words)
	for i := range words {
		words[i].spaced, before = before, words[i].spaced
	}
}
