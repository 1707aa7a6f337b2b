package irc

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

const batchSize = 50

// cursor is the last message that was stored.
type cursor struct {
	Account string
	Time    time.Time
	ID      string
	// Channels are those that the bot had then. A new one's past isn't read.
	Channels []string
}

// listener passes what the bot hears to the host, for as long as a session lasts.
type listener struct {
	session *session
	heard   *queue
	nicks   *nickBook
	cursor  cursor
	store   func(*reefv1.Batch) error
}

func (b *bot) Listen(ctx context.Context, from string, store func(*reefv1.Batch) error) error {
	if !b.listening.take(ctx) {
		return context.Cause(ctx)
	}
	defer b.listening.release()
	s, err := b.shared(ctx)
	if err != nil {
		return err
	}
	defer s.quit()
	l := &listener{session: s, heard: b.heard, nicks: b.nicks, store: store}
	account := fold(b.settings.Nickname) + "@" + b.address
	if json.Unmarshal([]byte(from), &l.cursor) != nil || l.cursor.Account != account {
		l.cursor = cursor{Account: account, Time: s.began}
	}
	if err := s.settle(ctx); err != nil {
		return err
	}
	missed, err := b.catchUp(ctx, s, l.cursor)
	if err != nil {
		return err
	}
	l.cursor.Channels = slices.Sorted(maps.Keys(b.channels))
	if err := store(&reefv1.Batch{Cursor: l.mark()}); err != nil {
		return err
	}
	for chunk := range slices.Chunk(missed, batchSize) {
		if err := l.pass(ctx, chunk); err != nil {
			return err
		}
	}
	return l.follow(ctx)
}

// follow passes on all that was heard, also once the session has ended.
func (l *listener) follow(ctx context.Context) error {
	for {
		alive := l.session.isAlive()
		if lines := l.heard.take(batchSize); len(lines) > 0 {
			if err := l.pass(ctx, lines); err != nil {
				l.heard.putBack(lines)
				return err
			}
			continue
		} else if !alive {
			return l.session.cause()
		}
		select {
		case <-l.heard.added:
		case <-l.session.alive.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (l *listener) pass(ctx context.Context, lines []said) error {
	batch := &reefv1.Batch{}
	for _, line := range lines {
		m := line.message
		// Before a later session's line, there may be a gap to catch up on.
		if at := timeOf(m); line.on == l.session && !at.Before(l.cursor.Time) {
			l.cursor.Time, l.cursor.ID = at, tag(m, "msgid")
		}
		in := line.on.inbound(m)
		if in == nil {
			continue
		}
		batch.Messages = append(batch.Messages, in)
		if !in.GetGroup() || in.GetMentioned() {
			l.nicks.note(ctx, accountOf(m), m.Nick(), time.Now())
		}
	}
	batch.Cursor = l.mark()
	return l.store(batch)
}

// mark is empty where there is no history to catch up from.
func (l *listener) mark() string {
	if !l.session.hasHistory() {
		return ""
	}
	text, _ := json.Marshal(l.cursor) // It has only text and a time.
	return string(text)
}
