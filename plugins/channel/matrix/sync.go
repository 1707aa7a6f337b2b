//go:build goolm

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	pollTime = 30 * time.Second
	// roomTimeout is how long a question about one room may hold up the others.
	roomTimeout = 10 * time.Second
	// pageSize is the most events of a room in one reply, and about the most messages in one batch.
	pageSize = 100

	nothing    = `{"not_types":["*"]}`
	syncFilter = `{"presence":` + nothing + `,"account_data":` + nothing + `,"room":{"ephemeral":` + nothing +
		`,"account_data":` + nothing + `,"state":{"lazy_load_members":true},"timeline":{"limit":%d}}}`
)

type syncReply struct {
	NextBatch   string           `json:"next_batch"`
	ToDevice    section          `json:"to_device"`
	OneTimeKeys mautrix.OTKCount `json:"device_one_time_keys_count"`
	Rooms       struct {
		Join   map[id.RoomID]joinedRoom `json:"join"`
		Leave  map[id.RoomID]struct{}   `json:"leave"`
		Invite map[id.RoomID]struct {
			State section `json:"invite_state"`
		} `json:"invite"`
	} `json:"rooms"`
}

type joinedRoom struct {
	// Summary has the counts that have changed.
	Summary struct {
		Joined  int `json:"m.joined_member_count"`
		Invited int `json:"m.invited_member_count"`
	} `json:"summary"`
	State    section `json:"state"`
	Timeline struct {
		section
		Limited   bool   `json:"limited"`
		PrevBatch string `json:"prev_batch"`
	} `json:"timeline"`
}

type section struct {
	Events events `json:"events"`
}

type events []*event.Event

func (list *events) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	err := json.Unmarshal(data, &items)
	for _, item := range items {
		*list = append(*list, readEvent(item))
	}
	return err
}

// readEvent gives an empty event for one that can't be read, so that nobody can block a sync by sending one.
func readEvent(data []byte) *event.Event {
	var e event.Event
	if json.Unmarshal(data, &e) != nil {
		return &event.Event{}
	}
	return &e
}

func (b *bot) getEvent(ctx context.Context, room id.RoomID, eventID id.EventID) (*event.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, roomTimeout)
	defer cancel()
	var data json.RawMessage
	err := b.get(ctx, &data, nil, "rooms", room, "event", eventID)
	return readEvent(data), err
}

// parse gives an event's content, or nil if it is of an unknown type or malformed.
func parse(e *event.Event) any {
	if e.Content.Parsed == nil && e.Content.ParseRaw(e.Type) != nil {
		e.Content.Parsed = nil
	}
	return e.Content.Parsed
}

// sync also has the homeserver forget the keys that it sent before since.
func (b *bot) sync(ctx context.Context, since string, wait time.Duration) (*syncReply, error) {
	query := map[string]string{"timeout": strconv.FormatInt(wait.Milliseconds(), 10), "filter": fmt.Sprintf(syncFilter, 1)}
	if since != "" {
		query["since"], query["filter"] = since, fmt.Sprintf(syncFilter, pageSize)
	}
	var news syncReply
	if err := b.get(ctx, &news, query, "sync"); err != nil {
		return nil, err
	}
	return &news, nil
}

// page gives the first of a room's events between two tokens, and the token for the rest, if there may be any.
func (b *bot) page(ctx context.Context, room id.RoomID, from, to string) (_ events, next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, roomTimeout)
	defer cancel()
	var page struct {
		Chunk events `json:"chunk"`
		End   string `json:"end"`
	}
	query := map[string]string{"dir": "f", "from": from, "to": to, "limit": strconv.Itoa(pageSize)}
	if err = b.get(ctx, &page, query, "rooms", room, "messages"); page.End != from {
		next = page.End
	}
	return page.Chunk, next, err
}

func membership(content *event.Content) event.Membership {
	if content == nil {
		return ""
	}
	return event.Membership(gjson.GetBytes(content.VeryRaw, "membership").Str)
}
