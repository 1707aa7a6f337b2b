package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/pause"
)

const (
	pageSize = 200
	// maxPile is how many bytes of missed messages are held, to be put in order. Each takes letterCost besides its content.
	maxPile, letterCost = 32 << 20, 1 << 10
	// skipBurst is how many skipped events are logged at once. After that, it is one a minute.
	skipBurst               = 30
	firstRedial, lastRedial = 2 * time.Second, 5 * time.Minute
)

// news is what one relay has to tell.
type news struct {
	relay   string
	letters []letter
	// complete is a time up to which the relay has now given all that it had, or zero.
	complete nostr.Timestamp
	// lost says why the relay is down.
	lost error
}

// follower reads one relay for as long as the bot listens.
type follower struct {
	*bot
	url string
	// start is when the bot first listened.
	start, complete nostr.Timestamp
	news            chan<- news
	// pile has the messages that are yet to be told, and size is its cost.
	pile []letter
	size int
}

// run redials by itself, since the host would end the connections to the relays that work.
func (f *follower) run(ctx context.Context) {
	for wait := firstRedial; ; wait = min(2*wait, lastRedial) {
		began := time.Now()
		f.tell(ctx, news{lost: f.visit(ctx, f.url, eager, func(r *relay) error { return f.follow(ctx, r) })})
		if time.Since(began) > lastRedial {
			wait = firstRedial
		}
		if pause.For(ctx, wait) != nil {
			return
		}
	}
}

func (f *follower) tell(ctx context.Context, n news) {
	n.relay = f.url
	select {
	case f.news <- n:
	case <-ctx.Done():
	}
}

// addressed asks for the events that may hold a message written since some time.
func (b *bot) addressed(written nostr.Timestamp, limit int) nostr.Filter {
	since := written - backdating - maxSkew
	return nostr.Filter{Kinds: []int{kindLegacy, kindWrap}, Tags: nostr.TagMap{"p": {b.keys.public}}, Since: &since, Limit: limit}
}

// follow subscribes before it catches up, so that nothing falls between the two.
func (f *follower) follow(ctx context.Context, r *relay) error {
	f.pile, f.size = nil, 0
	if err := f.advertise(r); err != nil {
		return err
	}
	from := max(f.complete, nostr.Now()-maxAge)
	live, end, err := r.subscribe(f.addressed(from, 1))
	defer end()
	if err != nil {
		return err
	}
	take := func(heard frame) error {
		if heard.id == live && heard.label == "CLOSED" {
			return r.refusal("ended the subscription", heard.reason)
		} else if heard.id == live && heard.label == "EVENT" {
			f.open(heard.event)
		}
		return nil
	}
	if err := f.catchUp(ctx, r, from, take); err != nil {
		return err
	}
	for {
		f.flush(ctx, nostr.Now())
		for len(f.pile) == 0 {
			heard, err := r.next()
			if err == nil {
				err = take(heard)
			}
			if err != nil {
				return err
			}
		}
		f.complete = nostr.Now()
	}
}

// catchUp piles up what the relay has stored. Pages overlap.
func (f *follower) catchUp(ctx context.Context, r *relay, from nostr.Timestamp, aside func(frame) error) error {
	var previous []*nostr.Event
	for filter, more := f.addressed(from, pageSize), true; more; {
		page, err := r.query(filter, aside)
		if err != nil {
			return err
		}
		for _, event := range page {
			if !slices.ContainsFunc(previous, func(e *nostr.Event) bool { return e.ID == event.ID && authentic(e) }) {
				f.open(event)
			}
		}
		if f.size >= maxPile {
			f.flush(ctx, 0)
		}
		previous = page
		filter, more = pageBefore(filter, page)
	}
	return nil
}

// open piles an event's message, so that junk takes no room and causes no batch.
func (f *follower) open(event *nostr.Event) {
	opened, err := letter{}, errors.New("its signature is wrong")
	if authentic(event) {
		opened, err = f.keys.read(event, max(f.start, nostr.Now()-maxAge))
	}
	if err == nil {
		f.pile, f.size = append(f.pile, opened), f.size+letterCost+len(event.Content)
	} else if f.skips.Allow() {
		f.log.Info("An event is skipped", "id", event.GetID(), "cause", err)
	}
}

func (f *follower) flush(ctx context.Context, complete nostr.Timestamp) {
	f.tell(ctx, news{letters: f.pile, complete: complete})
	f.pile, f.size = nil, 0
}

// pageBefore goes on until a page is empty, since a relay may have a lower limit than the one asked for.
func pageBefore(filter nostr.Filter, page []*nostr.Event) (_ nostr.Filter, more bool) {
	if len(page) == 0 {
		return filter, false
	}
	oldest := page[0].CreatedAt
	for _, event := range page {
		oldest = min(oldest, event.CreatedAt)
	}
	// The page may have ended within a second, so that second is asked for once more. Some relays leave out the second of until.
	until := oldest + 1
	if filter.Until != nil {
		until = min(until, *filter.Until-1)
	}
	filter.Until = &until
	return filter, until >= *filter.Since
}
