//go:build goolm

package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// room is a room's state, as the homeserver gave it.
type room struct {
	id id.RoomID
	// names has everyone who is in it or invited to it, and readers those of them who may read what is sent now.
	names   map[id.UserID]string
	readers []id.UserID
	// peer is the other person, if it is private.
	peer id.UserID
	// open says that others can come in or read along unasked, and unused that only its maker was ever in it or invited.
	open, unused bool
	visibility   event.HistoryVisibility
	encryption   *event.EncryptionEventContent
}

func (b *bot) readRoom(ctx context.Context, roomID id.RoomID) (*room, error) {
	var state []struct {
		Type    string          `json:"type"`
		Key     id.UserID       `json:"state_key"`
		Content json.RawMessage `json:"content"`
	}
	if err := b.get(ctx, &state, nil, "rooms", roomID, "state"); err != nil {
		return nil, err
	}
	r := &room{id: roomID, names: map[id.UserID]string{}}
	var invited []id.UserID
	departed := false
	for _, e := range state {
		field := func(name string) string { return gjson.GetBytes(e.Content, name).Str }
		switch {
		case e.Type == event.StateMember.Type && field("membership") == "join":
			r.names[e.Key], r.readers = field("displayname"), append(r.readers, e.Key)
		case e.Type == event.StateMember.Type && field("membership") == "invite":
			r.names[e.Key], invited = field("displayname"), append(invited, e.Key)
		case e.Type == event.StateMember.Type:
			departed = true
		case e.Type == event.StateJoinRules.Type && e.Key == "":
			rule := event.JoinRule(field("join_rule"))
			r.open = r.open || rule != event.JoinRuleInvite && rule != event.JoinRuleKnock
		case e.Type == "m.room.third_party_invite": // Whoever holds it can still come in.
			r.open = r.open || field("public_key") != ""
		case e.Type == event.StateHistoryVisibility.Type && e.Key == "":
			r.visibility = event.HistoryVisibility(field("history_visibility"))
			r.open = r.open || r.visibility == event.HistoryVisibilityWorldReadable
		case e.Type == event.StateEncryption.Type && e.Key == "":
			r.encryption = &event.EncryptionEventContent{}
			_ = json.Unmarshal(e.Content, r.encryption) // However it is written, the room is encrypted.
		}
	}
	if r.visibility != event.HistoryVisibilityJoined {
		r.readers = append(r.readers, invited...)
	}
	r.peer, r.unused = r.onlyOther(b.api.UserID), len(r.names) == 1 && !departed
	if r.encryption == nil {
		return r, nil
	}
	return r, b.db.run(ctx, `INSERT OR IGNORE INTO reef_encrypted (room) VALUES ($1)`, roomID)
}

func (r *room) onlyOther(me id.UserID) id.UserID {
	if _, in := r.names[me]; in && len(r.names) == 2 && !r.open {
		for user := range r.names {
			if user != me {
				return user
			}
		}
	}
	return ""
}

// isEncrypted asks the homeserver until it has once said yes, since encryption can't be switched off.
func (b *bot) isEncrypted(ctx context.Context, roomID id.RoomID) (bool, error) {
	if seen, err := lookUp[bool](ctx, b.db, `SELECT true FROM reef_encrypted WHERE room = $1`, roomID); seen || err != nil {
		return true, err
	}
	err := b.get(ctx, nil, nil, "rooms", roomID, "state", event.StateEncryption.Type, "")
	if errors.Is(err, mautrix.MNotFound) {
		return false, nil
	}
	return true, err
}

func namesRoom(name string) bool { return strings.HasPrefix(name, "!") || strings.HasPrefix(name, "#") }

// resolve takes a room's id or alias.
func (b *bot) resolve(ctx context.Context, name string) (id.RoomID, error) {
	if !strings.HasPrefix(name, "#") {
		return id.RoomID(name), nil
	}
	found, err := b.api.ResolveAlias(ctx, id.RoomAlias(name))
	if err != nil {
		return "", err
	}
	return found.RoomID, nil
}
