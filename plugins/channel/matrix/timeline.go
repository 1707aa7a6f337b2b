//go:build goolm

package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// clockSlack allows for a server whose clock is behind.
const clockSlack = 10 * time.Minute

func (l *listener) takeMessages(ctx context.Context, since string, news *syncReply) error {
	maps.DeleteFunc(l.resting, func(_ id.RoomID, until time.Time) bool { return time.Now().After(until) })
	behind, err := l.catchUp(ctx, since)
	if err != nil {
		return err
	}
	for room, update := range news.Rooms.Join {
		if behind[room] {
			continue
		}
		at := place{room: room, token: since}
		if _, err := l.advance(ctx, &at, func() error { return l.takeUpdate(ctx, &at, update) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *listener) takeUpdate(ctx context.Context, at *place, update joinedRoom) error {
	timeline := update.Timeline
	start := cmp.Or(timeline.PrevBatch, at.token)
	for i, e := range slices.Backward(timeline.Events) {
		if l.beginsStay(e) { // What precedes it is the room's history, and was never meant for the bot.
			at.token = start
			return l.takeStay(ctx, at, timeline.Events[i:])
		}
	}
	if timeline.Limited && timeline.PrevBatch != "" {
		if err := l.backfill(ctx, at, start); denied(err) {
			l.log.Warn("The homeserver withholds older messages, which are skipped", "room", at.room, "cause", l.cause(err))
		} else if err != nil {
			return err
		}
	}
	at.token = start
	if slices.ContainsFunc(timeline.Events, l.isOwnMembership) { // It has joined, long after the invitation.
		return l.takeStay(ctx, at, timeline.Events)
	}
	return l.takePage(ctx, at, timeline.Events)
}

// takeStay leaves out what was written before the bot's first start, under an invitation that was waiting then.
func (l *listener) takeStay(ctx context.Context, at *place, stay events) error {
	started, err := lookUp[int64](ctx, l.db, `SELECT at FROM reef_start`)
	if err != nil {
		return err
	}
	return l.takePage(ctx, at, slices.DeleteFunc(stay, func(e *event.Event) bool { return e.Timestamp < started-clockSlack.Milliseconds() }))
}

// beginsStay reports whether an event is the bot's invitation, or its joining without one.
func (l *listener) beginsStay(e *event.Event) bool {
	return l.isOwnMembership(e) && membership(&e.Content).IsInviteOrJoin() && !membership(e.Unsigned.PrevContent).IsInviteOrJoin()
}

func (l *listener) isOwnMembership(e *event.Event) bool {
	return isMember(e) && *e.StateKey == l.me.String()
}

// backfill takes a room's events from a place up to a token.
func (l *listener) backfill(ctx context.Context, at *place, until string) error {
	if err := l.awake(at.room); err != nil {
		return err
	}
	for at.token != "" {
		page, next, err := l.page(ctx, at.room, at.token, until)
		if err != nil {
			return err
		}
		first := slices.IndexFunc(page, func(e *event.Event) bool { return at.event != "" && e.ID == at.event })
		if err := l.takePage(ctx, at, page[max(first, 0):]); err != nil {
			return err
		}
		at.token = next
	}
	return nil
}

func (l *listener) takePage(ctx context.Context, at *place, page events) error {
	for _, e := range page {
		at.event = e.ID
		if err := l.take(ctx, at.room, e); err != nil {
			return err
		}
	}
	if at.event = ""; len(l.batch) >= pageSize {
		return l.flush("")
	}
	return nil
}

// take adds an event to the batch, if it is a message for the bot.
func (l *listener) take(ctx context.Context, roomID id.RoomID, e *event.Event) error {
	outside := e.Unsigned.Membership != "" && !e.Unsigned.Membership.IsInviteOrJoin()
	reaction := gjson.GetBytes(e.Content.VeryRaw, `m\.relates_to.rel_type`).Str == string(event.RelAnnotation)
	if e.Sender == l.me || e.StateKey != nil || outside || reaction || e.Type.Type == event.EventRedaction.Type {
		return nil
	}
	if err := l.awake(roomID); err != nil {
		return err
	}
	r, err := l.room(ctx, roomID)
	if err != nil {
		return err
	}
	if otherGroup := l.home != "" && l.home != roomID && r.peer == ""; otherGroup {
		return nil
	}
	e.RoomID = roomID
	message, err := l.read(ctx, r, e)
	if message != nil {
		l.batch = append(l.batch, message)
	}
	return err
}
