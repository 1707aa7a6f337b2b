package main

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/reefv1"
)

const (
	batchSize = 50
	// maxSeen is how many messages the cursor remembers, each by the first shortID digits of its id.
	maxSeen, shortID = 500, 16
)

// cursor is how far the bot has read.
type cursor struct {
	Key string
	// Start is when it first listened. Nothing older is answered.
	Start nostr.Timestamp
	// Complete has, for each relay, the time up to which all has been stored.
	Complete map[string]nostr.Timestamp
	// Seen spares the host most of what several relays, and each catch-up, repeat.
	Seen []string
	// first says that no cursor came before this one.
	first bool
}

func (b *bot) parseCursor(text string) cursor {
	var c cursor
	if json.Unmarshal([]byte(text), &c) != nil || c.Key != b.keys.public {
		c = cursor{Key: b.keys.public, Start: nostr.Now(), first: true}
	}
	complete := map[string]nostr.Timestamp{}
	for _, url := range b.own {
		complete[url] = max(c.Complete[url], c.Start)
	}
	c.Complete = complete
	return c
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // It has only text and numbers.
	return string(text)
}

// listener merges the relays' news.
type listener struct {
	*bot
	cursor    cursor
	keep      func(*reefv1.Batch) error
	connected bool
	down      map[string]error
}

// Listen fails only when every relay is down.
func (b *bot) Listen(ctx context.Context, from string, store func(*reefv1.Batch) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &listener{bot: b, cursor: b.parseCursor(from), keep: store, down: map[string]error{}}
	heard := make(chan news)
	for url, complete := range l.cursor.Complete {
		go (&follower{bot: b, url: url, start: l.cursor.Start, complete: complete, news: heard}).run(ctx)
	}
	for err == nil {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case n := <-heard:
			if n.lost != nil {
				err = l.lose(n)
			} else {
				err = l.take(n)
			}
		}
	}
	return err
}

func (l *listener) lose(n news) error {
	_, known := l.down[n.relay]
	l.down[n.relay] = n.lost
	if len(l.down) == len(l.own) {
		return combine(slices.Collect(maps.Values(l.down)))
	} else if !known {
		l.log.Warn("A relay is down, and will be tried again", "cause", n.lost)
	}
	return nil
}

func (l *listener) take(n news) error {
	delete(l.down, n.relay)
	if !l.connected {
		l.connected = true
		if l.cursor.first {
			l.unseen(n.letters) // These are the past, also if they are from this very second.
		}
		if err := l.keep(&reefv1.Batch{Cursor: l.cursor.String()}); err != nil {
			return err
		}
	}
	messages := l.unseen(n.letters)
	for ; len(messages) > batchSize; messages = messages[batchSize:] {
		if err := l.keep(&reefv1.Batch{Messages: messages[:batchSize]}); err != nil {
			return err
		}
	}
	if len(messages) == 0 && n.complete < l.cursor.Complete[n.relay]+minute { // Repeats aren't worth a write.
		return nil
	}
	l.cursor.Complete[n.relay] = max(l.cursor.Complete[n.relay], n.complete)
	return l.keep(&reefv1.Batch{Messages: messages, Cursor: l.cursor.String()})
}

// unseen gives the new messages, in the order in which they were written.
func (l *listener) unseen(letters []letter) (messages []*reefv1.Inbound) {
	seen := map[string]bool{}
	for _, id := range l.cursor.Seen {
		seen[id] = true
	}
	slices.SortStableFunc(letters, func(a, b letter) int { return cmp.Compare(a.written, b.written) })
	for _, opened := range letters {
		if id := opened.GetId()[:shortID]; !seen[id] {
			seen[id], l.cursor.Seen = true, append(l.cursor.Seen, id)
			messages = append(messages, opened.Inbound)
		}
	}
	l.cursor.Seen = l.cursor.Seen[max(len(l.cursor.Seen)-maxSeen, 0):]
	return messages
}
