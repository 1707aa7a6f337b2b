package datasheet

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/plugins/internal/hardware/datasheets"
)

const (
	// passageSize is the most bytes of a passage.
	passageSize = 1200
	maxTerms    = 64
)

type passage struct {
	place, text string
	// counts says how often it has each term.
	counts []int
	score  float64
}

// ranking keeps the passages that have a word of a query.
type ranking struct {
	terms map[string]int
	// holders counts the passages with each term, and seen all of them.
	holders []int
	seen    int
	matches []*passage
}

func newRanking(query string) (*ranking, error) {
	r := &ranking{terms: map[string]int{}}
	for _, word := range datasheets.Words(query) {
		if _, known := r.terms[singular(word)]; !known {
			r.terms[singular(word)] = len(r.holders)
			r.holders = append(r.holders, 0)
		}
	}
	if len(r.terms) == 0 || len(r.terms) > maxTerms {
		return nil, errors.New("the query must have 1 to 64 words")
	}
	return r, nil
}

func singular(word string) string {
	if len(word) > len("led") {
		return strings.TrimSuffix(word, "s")
	}
	return word
}

func (r *ranking) mentions(text string) bool { return r.count(text) != nil }

// count gives nil for a text without any term.
func (r *ranking) count(text string) (counts []int) {
	for _, word := range datasheets.Words(text) {
		if i, wanted := r.terms[singular(word)]; wanted {
			if counts == nil {
				counts = make([]int, len(r.terms))
			}
			counts[i]++
		}
	}
	return counts
}

// add takes a whole text file, or a page of a PDF.
func (r *ranking) add(sheet string, page int, text string) {
	for line := 1; text != ""; r.seen++ {
		part := text[:passageEnd(text)]
		if counts := r.count(part); counts != nil {
			place := fmt.Sprintf("%s, line %d", sheet, line)
			if page > 0 {
				place = fmt.Sprintf("%s, page %d", sheet, page)
			}
			r.matches = append(r.matches, &passage{place: place, text: part, counts: counts})
			for i, n := range counts {
				r.holders[i] += min(n, 1)
			}
		}
		text, line = text[len(part):], line+strings.Count(part, "\n")
	}
}

// passageEnd is at the next heading, or else at the widest gap that leaves a passage of a good size.
func passageEnd(text string) int {
	const shortest = 80 // A title stays with what follows it.
	window := text[:min(len(text), passageSize)]
	if i := strings.Index(window[min(shortest, len(window)):], "\n#"); i >= 0 {
		return shortest + i + 1
	} else if len(window) == len(text) {
		return len(text)
	}
	for _, gap := range []string{"\n\n", "\n", " "} {
		if i := strings.LastIndex(window, gap); i > passageSize/2 {
			return i + len(gap)
		}
	}
	return clip.Boundary(text, passageSize)
}

// best orders the passages by BM25, without its term for their length, which is bounded.
func (r *ranking) best() []*passage {
	const saturation = 1.2
	for _, p := range r.matches {
		for i, n := range p.counts {
			rarity := math.Log(1 + (float64(r.seen-r.holders[i])+0.5)/(float64(r.holders[i])+0.5))
			p.score += rarity * float64(n) / (float64(n) + saturation)
		}
	}
	slices.SortStableFunc(r.matches, func(a, b *passage) int { return cmp.Compare(b.score, a.score) })
	return r.matches
}
