//go:build goolm

package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"maunium.net/go/mautrix/id"
)

// The bot can't tell its future owner from a stranger, so it joins a room on trial: it stays for good once
// the host has had something to say there. These many rooms can be on trial, and then the oldest is left.
const (
	trialsOfStrangers = 20
	trialsOfAStranger = 3
	// An acquaintance is someone to whom the bot has written in private.
	trialsOfAnAcquaintance = 50
)

const joinRetryTime = 30 * time.Second

const endTrials = `
	WITH trial AS (
		SELECT rowid AS n, inviter IN (SELECT user FROM reef_direct) AS acquainted,
			row_number() OVER (PARTITION BY inviter ORDER BY rowid DESC) AS place
		FROM reef_invitation WHERE step != $1 AND room != $2)
	UPDATE reef_invitation SET step = $1
	WHERE rowid IN (SELECT n FROM trial WHERE place > iif(acquainted, $3, $4))
		OR rowid IN (SELECT n FROM trial WHERE NOT acquainted AND place <= $4 ORDER BY n DESC LIMIT -1 OFFSET $5)`

// The steps of an invitation.
const (
	toJoin  = "join"
	onTrial = "trial"
	toLeave = "leave"
)

type invitation struct {
	room id.RoomID
	step string
}

func (i *invitation) fields() []any { return []any{&i.room, &i.step} }

// enterHome joins the room of room_id, unless that takes an invitation which hasn't come.
func (l *listener) enterHome(ctx context.Context) (err error) {
	var joined bool
	if l.home, joined, err = l.homeRoom(ctx); err != nil || joined || l.home == "" {
		return err
	}
	if _, err := l.api.JoinRoom(ctx, l.settings.RoomID, nil); err != nil {
		l.log.Warn("The room of room_id can't be joined: invite "+l.me.String(), "cause", l.cause(err))
	}
	return nil
}

// noteInvitation records what to do, since a sync tells of an invitation only once.
func (l *listener) noteInvitation(ctx context.Context, room id.RoomID, state events) error {
	i := slices.IndexFunc(state, l.isOwnMembership)
	if i < 0 {
		return nil
	}
	inviter, direct := state[i].Sender, gjson.GetBytes(state[i].Content.VeryRaw, "is_direct").Bool()
	step := toJoin
	if l.home != "" && room != l.home && !direct {
		l.log.Info("An invitation is declined, since room_id names another room", "room", room, "inviter", inviter)
		step = toLeave
	}
	if err := l.db.run(ctx, `REPLACE INTO reef_invitation VALUES ($1, $2, $3)`, room, inviter, step); err != nil {
		return err
	}
	if err := l.db.run(ctx, endTrials, toLeave, l.home, trialsOfAnAcquaintance, trialsOfAStranger, trialsOfStrangers); err != nil {
		return err
	}
	select {
	case l.invited <- struct{}{}:
	default:
	}
	return nil
}

func (db *database) forgetInvitation(ctx context.Context, room id.RoomID) error {
	return db.run(ctx, `DELETE FROM reef_invitation WHERE room = $1`, room)
}

// keep ends a room's trial in its favour.
func (db *database) keep(ctx context.Context, room id.RoomID, peer id.UserID) error {
	if err := db.forgetInvitation(ctx, room); err != nil || peer == "" {
		return err
	}
	return db.preferRoom(ctx, peer, room)
}

// answerInvitations runs beside the listener, because joining another server's room can take minutes.
func (l *listener) answerInvitations(ctx context.Context) {
	for ctx.Err() == nil {
		due, err := list(ctx, l.db, (*invitation).fields, `SELECT room, step FROM reef_invitation WHERE step != $1 ORDER BY rowid DESC`, onTrial)
		for _, i := range due {
			err = errors.Join(err, l.answer(ctx, i))
		}
		if err != nil && ctx.Err() == nil {
			l.log.Warn("An invitation can't be answered yet", "cause", l.cause(err))
		}
		select {
		case <-l.invited:
		case <-time.After(joinRetryTime):
		case <-ctx.Done():
		}
	}
}

func (l *listener) answer(ctx context.Context, i invitation) (err error) {
	if i.step == toLeave {
		_, err = l.api.LeaveRoom(ctx, i.room)
	} else if _, err = l.api.JoinRoomByID(ctx, i.room); err == nil {
		l.log.Info("Joined a room", "room", i.room)
		return l.db.run(ctx, `UPDATE reef_invitation SET step = $1 WHERE room = $2 AND step = $3`, onTrial, i.room, toJoin)
	}
	if denied(err) {
		l.log.Info("An invitation is skipped", "room", i.room, "cause", l.cause(err))
	} else if err != nil {
		return err
	}
	return l.db.run(ctx, `DELETE FROM reef_invitation WHERE room = $1 AND step = $2`, i.room, i.step)
}
