package main

import (
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/internal/clip"
)

// noteRoom is kept for saying how to go on.
const noteRoom = 200

// pager fills a result with numbered pieces: pages, slides, lines or rows. It cuts only a piece that is longer than a whole result.
type pager struct {
	text  strings.Builder
	limit int
	// skip is how many bytes of the first piece an earlier result had.
	skip int
	// argument is what names a piece in the next call.
	argument string
	// head comes before the next piece, if that fits.
	head   string
	pieces int
}

// add says whether there is room for more. If not, the result ends with how to go on.
func (p *pager) add(number int, piece string) bool {
	skipped := min(p.skip, len(piece))
	piece, p.skip = piece[skipped:], 0
	room := p.room() - len(p.head)
	if len(piece) <= room {
		p.text.WriteString(p.head + piece)
		p.head = ""
		p.pieces++
		return true
	}
	if p.pieces > 0 {
		p.stopBefore(number)
		return false
	}
	if room < p.limit/4 { // The head of a very wide sheet.
		p.head = clip.Lines(p.head, p.room()/2) + "…\n"
		room = p.room() - len(p.head)
	}
	piece = clip.Lines(piece, room)
	fmt.Fprintf(&p.text, "%s%s\n[Cut short. Continue with %s %d and skip %d]", p.head, piece, p.argument, number, skipped+len(piece))
	return false
}

func (p *pager) room() int { return max(p.limit-noteRoom, noteRoom) - p.text.Len() }

func (p *pager) stopBefore(number int) {
	fmt.Fprintf(&p.text, "[There is more. Continue with %s %d]", p.argument, number)
}

func (p *pager) String() string { return strings.TrimRight(p.text.String(), "\n") }

// first resolves where to start, which counts from the end if it is negative.
func first(start, count int, unit string) (int, error) {
	if start < 0 {
		return max(1, count+1+start), nil
	} else if start > max(1, count) {
		return 0, fmt.Errorf("there is no %s %d: the last is %d", unit, start, count)
	}
	return max(1, start), nil
}
