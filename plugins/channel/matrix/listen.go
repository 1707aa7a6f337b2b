//go:build goolm

package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/proto/reefv1"
)

// listener is one call of Listen.
type listener struct {
	*bot
	ear
	store func(*reefv1.Batch) error
	// home is the room of room_id.
	home id.RoomID
	// rooms has the state of each until a sync says that it has changed.
	rooms   map[id.RoomID]*room
	invited chan struct{}
	batch   []*reefv1.Inbound
	// resting has when to try again each room that has failed, and retried is the event at which one is going on.
	resting map[id.RoomID]time.Time
	retried id.EventID
	// newKeys says that a waiting message may have its key.
	newKeys bool
	pruned  time.Time
}

func (b *bot) Listen(ctx context.Context, cursor string, store func(*reefv1.Batch) error) (err error) {
	defer func() { err = b.explain(err) }()
	if err := b.publish(ctx); err != nil {
		return err
	}
	l := &listener{
		bot: b, ear: newEar(b.api.UserID), store: store, invited: make(chan struct{}, 1),
		rooms: map[id.RoomID]*room{}, resting: map[id.RoomID]time.Time{}, newKeys: true,
	}
	if err := l.enterHome(ctx); err != nil {
		return err
	}
	var doorman sync.WaitGroup
	defer doorman.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	doorman.Go(func() { l.answerInvitations(ctx) })

	since, err := l.resume(ctx, cursor)
	for err == nil {
		l.prune(ctx)
		since, err = l.round(ctx, since, l.patience())
	}
	return err
}

// resume goes on from a cursor, which is the bot's id and a sync token, or else starts from now.
func (l *listener) resume(ctx context.Context, cursor string) (next string, err error) {
	if since, mine := strings.CutPrefix(cursor, l.me.String()+" "); mine {
		next, err = l.round(ctx, since, 0)
		if said, _ := errors.AsType[mautrix.RespError](err); said.StatusCode != http.StatusBadRequest {
			return next, err
		}
		l.log.Warn("The homeserver no longer knows where Reef left off, so it goes on from now", "cause", l.cause(err))
	}
	if err := l.db.run(ctx, `DELETE FROM reef_behind; REPLACE INTO reef_start (rowid, at) VALUES (1, $1)`, time.Now().UnixMilli()); err != nil {
		return "", err
	}
	return l.round(ctx, "", 0)
}

// round syncs once and stores what is new. All that it does can be done again after a kill.
func (l *listener) round(ctx context.Context, since string, wait time.Duration) (next string, err error) {
	news, err := l.sync(ctx, since, wait)
	if err != nil {
		return "", err
	}
	if err := l.takeKeys(ctx, news); err != nil {
		return "", err
	}
	if err := l.noteRooms(ctx, news); err != nil {
		return "", err
	}
	l.newKeys = l.newKeys || len(news.ToDevice.Events) > 0
	if since != "" {
		if err := l.takeMessages(ctx, since, news); err != nil {
			return "", err
		}
	}
	return news.NextBatch, l.flush(l.me.String() + " " + news.NextBatch)
}

func (l *listener) noteRooms(ctx context.Context, news *syncReply) error {
	for room, update := range news.Rooms.Join {
		l.noteState(room, update)
	}
	for room := range news.Rooms.Leave {
		delete(l.rooms, room)
		if err := l.db.forgetInvitation(ctx, room); err != nil {
			return err
		}
	}
	for room, invitation := range news.Rooms.Invite {
		if err := l.noteInvitation(ctx, room, invitation.State.Events); err != nil {
			return err
		}
	}
	return nil
}

// noteState forgets a room's state if that may have changed. A large room's is slow to read,
// so while it is plainly a group, only its names are kept up.
func (l *listener) noteState(roomID id.RoomID, update joinedRoom) {
	changes, r := slices.Concat(update.State.Events, update.Timeline.Events), l.rooms[roomID]
	mayMatter := func(e *event.Event) bool {
		if r.peer == "" && len(r.names) > 2 {
			return e.ID == "" || isMember(e) && !membership(&e.Content).IsInviteOrJoin()
		}
		return e.ID == "" || e.StateKey != nil
	}
	if update.Summary.Joined+update.Summary.Invited > 2 {
		r = cmp.Or(r, &room{id: roomID, names: map[id.UserID]string{}})
		r.peer, l.rooms[roomID] = "", r
	} else if r == nil || update.Timeline.Limited || slices.ContainsFunc(changes, mayMatter) {
		delete(l.rooms, roomID)
		return
	}
	for _, e := range changes {
		if isMember(e) && membership(&e.Content).IsInviteOrJoin() {
			r.names[id.UserID(*e.StateKey)] = gjson.GetBytes(e.Content.VeryRaw, "displayname").Str
		}
	}
}

func isMember(e *event.Event) bool { return e.Type.Type == event.StateMember.Type && e.StateKey != nil }

func (l *listener) room(ctx context.Context, roomID id.RoomID) (r *room, err error) {
	if r = l.rooms[roomID]; r == nil {
		ctx, cancel := context.WithTimeout(ctx, roomTimeout)
		defer cancel()
		if r, err = l.readRoom(ctx, roomID); err == nil {
			l.rooms[roomID] = r
		}
	}
	return r, err
}

func (l *listener) flush(cursor string) error {
	batch := &reefv1.Batch{Messages: l.batch, Cursor: cursor}
	l.batch = nil
	return l.store(batch)
}
