package web

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/sdk"
)

const (
	maxKept, maxKeptBytes = 64, 32 << 20
	// noteRoom is more than the note at the end of a part takes.
	noteRoom = 160
)

// ErrGone is for a cursor whose result isn't kept.
var ErrGone = errors.New("that cursor's result is no longer kept")

// Pager hands out long results in parts, and keeps the latest in memory, each for its own person and conversation.
type Pager struct {
	// How continues "for the next part, call again with ", before the cursor.
	How string

	mu   sync.Mutex
	kept []result // The one that was used last is at the end.
}

type result struct{ owner, id, text string }

// First is a result's first part. The same text always gets the same cursors.
func (p *Pager) First(call *sdk.Call, text string) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) <= call.MaxOutput {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	r := result{ownerOf(call), fmt.Sprintf("%x", sum[:5]), text}
	p.keep(r)
	return p.part(r, 0, call.MaxOutput)
}

// Next is the part at a cursor.
func (p *Pager) Next(call *sdk.Call, cursor string) (string, error) {
	id, place, _ := strings.Cut(strings.TrimSpace(cursor), "-")
	offset, err := strconv.Atoi(place)
	if err != nil || offset < 0 {
		return "", fmt.Errorf("%q is not a cursor; give the one that ends the last part, or none", cursor)
	}
	r, found := p.find(ownerOf(call), id)
	if !found {
		return "", ErrGone
	}
	if offset >= len(r.text) {
		return "", fmt.Errorf("that cursor is past the end of the result, which has %d bytes", len(r.text))
	}
	p.keep(r)
	return p.part(r, clip.Boundary(r.text, offset), call.MaxOutput), nil
}

func (p *Pager) part(r result, offset, limit int) string {
	rest := r.text[offset:]
	if len(rest) <= limit {
		return rest
	}
	part := clip.Lines(rest, max(limit-noteRoom, noteRoom))
	next := offset + len(part)
	return fmt.Sprintf("%s\n[%d of %d bytes so far; for the next part, call again with %scursor \"%s-%d\"]", part, next, len(r.text), p.How, r.id, next)
}

func (p *Pager) find(owner, id string) (result, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.kept {
		if r.owner == owner && r.id == id {
			return r, true
		}
	}
	return result{}, false
}

func (p *Pager) keep(r result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept = append(slices.DeleteFunc(p.kept, func(old result) bool { return old.owner == r.owner && old.id == r.id }), r)
	size := len(r.text)
	for i := len(p.kept) - 2; i >= 0; i-- {
		if size += len(p.kept[i].text); size > maxKeptBytes || len(p.kept)-i > maxKept {
			p.kept = slices.Delete(p.kept, 0, i+1)
			return
		}
	}
}

func ownerOf(call *sdk.Call) string { return call.Caller + "/" + call.Conversation }
