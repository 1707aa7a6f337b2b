//go:build goolm

package main

import (
	"context"
	"errors"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/sdk/chatapi"
)

// A room that has failed rests for minRest, and restFactor times as long as it held up the others.
const (
	minRest    = 3 * time.Second
	restFactor = 30
)

// place is how far a room has been read: up to the page that a token begins, and within that up to an event, if one is named.
type place struct {
	room  id.RoomID
	token string
	event id.EventID
}

func (p *place) fields() []any { return []any{&p.room, &p.token, &p.event} }

// catchUp takes what had to be put off, and gives the rooms that are still behind.
func (l *listener) catchUp(ctx context.Context, until string) (behind map[id.RoomID]bool, err error) {
	if err := l.takeWaiting(ctx); err != nil {
		return nil, err
	}
	places, err := list(ctx, l.db, (*place).fields, `SELECT room, token, event FROM reef_behind`)
	if err != nil {
		return nil, err
	}
	behind = map[id.RoomID]bool{}
	for _, at := range places {
		l.retried = at.event
		done, err := l.advance(ctx, &at, func() error { return l.backfill(ctx, &at, until) })
		if done {
			err = l.settle(ctx, `DELETE FROM reef_behind WHERE room = $1`, at.room)
		}
		if err != nil {
			return nil, err
		}
		behind[at.room] = !done
	}
	return behind, nil
}

// advance has read move a place on, and records where it stopped if it didn't get to the end.
func (l *listener) advance(ctx context.Context, at *place, read func() error) (done bool, err error) {
	if done, err = l.attempt(ctx, at.room, read); done || err != nil {
		return done, err
	}
	return false, l.settle(ctx, `REPLACE INTO reef_behind VALUES ($1, $2, $3)`, at.room, at.token, at.event)
}

// attempt keeps one room's trouble from the others. After a join, for one, the homeserver
// answers nothing about a room until the inviter's server has sent its state.
func (l *listener) attempt(ctx context.Context, room id.RoomID, read func() error) (done bool, err error) {
	began := time.Now()
	err = read()
	_, asked := errors.AsType[mautrix.HTTPError](err)
	switch failure := l.explain(err); {
	case err == nil:
		return true, nil
	case errors.Is(err, errResting):
		return false, nil
	case denied(err):
		l.log.Info("A room's messages are skipped", "room", room, "cause", l.cause(err))
		return true, nil
	case !asked || ctx.Err() != nil || chatapi.Is(failure, chatapi.Auth) || chatapi.Is(failure, chatapi.RateLimited):
		return false, err
	}
	l.log.Warn("A room can't be read yet, so its messages wait", "room", room, "cause", l.cause(err))
	l.resting[room] = time.Now().Add(minRest + restFactor*min(time.Since(began), roomTimeout))
	return false, nil
}

// patience is how long a sync may wait: until the first room's rest is over.
func (l *listener) patience() time.Duration {
	wait := pollTime
	for _, until := range l.resting {
		wait = min(wait, max(time.Until(until), 0))
	}
	return wait
}

var errResting = errors.New("the room has failed lately")

func (l *listener) awake(room id.RoomID) error {
	if _, resting := l.resting[room]; resting {
		return errResting
	}
	return nil
}

// settle records progress, once the host has the messages that it covers.
func (l *listener) settle(ctx context.Context, statement string, args ...any) error {
	if len(l.batch) > 0 {
		if err := l.flush(""); err != nil {
			return err
		}
	}
	return l.db.run(ctx, statement, args...)
}
