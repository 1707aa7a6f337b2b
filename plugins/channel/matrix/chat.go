//go:build goolm

package main

import (
	"context"
	"net/url"
	"strings"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// chat is a room and, if that is private, the person in it: "ROOM" or "ROOM,USER". So when a third comes in,
// the host begins another conversation, and what it still has to say in private can go elsewhere.
type chat struct {
	room id.RoomID
	peer id.UserID
}

func (c chat) String() string {
	escape := strings.NewReplacer("%", "%25", "/", "%2F", ",", "%2C").Replace
	if c.peer == "" {
		return escape(c.room.String())
	}
	return escape(c.room.String()) + "," + escape(c.peer.String())
}

// parseChat also takes what people write: an alias, or a user alone.
func parseChat(address *reefv1.Address) (chat, error) {
	if user := address.GetUser(); user != "" {
		return chat{peer: id.UserID(user)}, nil
	}
	text, err := url.PathUnescape(address.GetChat())
	if err == nil && strings.HasPrefix(text, "@") {
		return chat{peer: id.UserID(text)}, nil
	} else if err != nil || !namesRoom(text) {
		return chat{}, reefv1.Failf(chatapi.NotFound, "%q is no Matrix chat: give a room's id or alias, or a user's id", address.GetChat())
	}
	room, peer, _ := strings.Cut(address.GetChat(), ",")
	room, _ = url.PathUnescape(room) // The whole could be read, so each part can.
	peer, _ = url.PathUnescape(peer)
	return chat{id.RoomID(room), id.UserID(peer)}, nil
}

// destination is where a message goes.
type destination struct {
	id id.RoomID
	// encrypted is the room's state, if it is encrypted. A plain group's members don't matter, and may be very many.
	encrypted *room
	// diverted says that it isn't the room which the host named.
	diverted bool
}

func (b *bot) destination(ctx context.Context, c chat) (to destination, err error) {
	var r *room
	if c.peer == "" {
		to.id, err = b.resolve(ctx, c.room.String())
	} else if r, err = b.privateRoom(ctx, c); err == nil {
		to.id, to.diverted = r.id, c.room != "" && c.room != r.id
	}
	if err != nil {
		return to, err
	}
	encrypted, err := b.isEncrypted(ctx, to.id)
	if err != nil {
		return to, err
	}
	if encrypted && r == nil {
		to.encrypted, err = b.readRoom(ctx, to.id)
	} else if encrypted {
		to.encrypted = r
	}
	return to, err
}

// privateRoom is one with only the peer in it: the chat's own, the last that was used, or a new one.
func (b *bot) privateRoom(ctx context.Context, c chat) (*room, error) {
	if r, err := b.roomIfAny(ctx, c.room); err != nil {
		return nil, err
	} else if r != nil && r.peer == c.peer {
		return r, nil
	}
	b.opening.Lock()
	defer b.opening.Unlock()
	last, err := b.db.directRoom(ctx, c.peer)
	if err != nil {
		return nil, err
	}
	r, err := b.roomIfAny(ctx, last)
	switch {
	case err != nil:
		return nil, err
	case r != nil && r.peer == c.peer:
		return r, nil
	case r == nil || !r.unused:
		if last, err = b.createRoom(ctx, c.peer); err != nil {
			return nil, err
		}
	}
	if _, err := b.api.InviteUser(ctx, last, &mautrix.ReqInviteUser{UserID: c.peer}); err != nil {
		return nil, err
	}
	return b.readRoom(ctx, last)
}

// roomIfAny gives nil for a room that the bot isn't in.
func (b *bot) roomIfAny(ctx context.Context, roomID id.RoomID) (*room, error) {
	if roomID == "" {
		return nil, nil
	}
	r, err := b.readRoom(ctx, roomID)
	if denied(err) {
		return nil, nil
	}
	return r, err
}

// createRoom invites nobody yet: that fails while the user's server is away, and each attempt would leave a room behind.
func (b *bot) createRoom(ctx context.Context, user id.UserID) (id.RoomID, error) {
	if _, _, err := user.Parse(); err != nil || user == b.api.UserID {
		return "", reefv1.Failf(chatapi.NotFound, "%q isn't someone's Matrix id: write it like @ann:example.org", user)
	}
	const moderator = 50
	created, err := b.api.CreateRoom(ctx, &mautrix.ReqCreateRoom{
		Preset: "private_chat", PowerLevelOverride: &event.PowerLevelsEventContent{UsersDefault: moderator},
		InitialState: []*event.Event{{
			Type:    event.StateEncryption,
			Content: event.Content{Parsed: &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}},
		}},
	})
	if err != nil {
		return "", err
	}
	return created.RoomID, b.db.run(ctx, `REPLACE INTO reef_direct VALUES ($1, $2)`, user, created.RoomID)
}

func (db *database) directRoom(ctx context.Context, user id.UserID) (id.RoomID, error) {
	return lookUp[id.RoomID](ctx, db, `SELECT room FROM reef_direct WHERE user = $1`, user)
}

// preferRoom makes a room the user's private chat, unless it is plain and the present one is encrypted.
func (db *database) preferRoom(ctx context.Context, user id.UserID, room id.RoomID) error {
	return db.run(ctx, `INSERT INTO reef_direct VALUES ($1, $2) ON CONFLICT DO UPDATE SET room = $2
		WHERE room != $2 AND ($2 IN (SELECT room FROM reef_encrypted) OR room NOT IN (SELECT room FROM reef_encrypted))`, user, room)
}
