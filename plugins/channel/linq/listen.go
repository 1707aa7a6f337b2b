package linq

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const pageSize = 100

type cursor struct {
	Number string
	// Since is the time up to which every chat has been read.
	Since time.Time
}

func (c *cursor) String() string {
	text, _ := json.Marshal(c) // Its time is the clock's, or came from JSON.
	return string(text)
}

func (c *cursor) advance(to time.Time) {
	if to.After(c.Since) {
		c.Since = to
	}
}

// Listen also reads the chats now and then. Linq soon gives up on a webhook, and nothing here shows that a tunnel was down.
func (l *line) Listen(ctx context.Context, stored string, store func(*reefv1.Batch) error) error {
	if err := l.hook.Ready(); err != nil {
		return err
	}
	var at cursor
	if json.Unmarshal([]byte(stored), &at) != nil || at.Number != l.FromPhone || time.Until(at.Since) > window {
		at = cursor{l.FromPhone, time.Now()}
	}
	if err := store(&reefv1.Batch{Cursor: at.String()}); err != nil {
		return err
	}
	if err := l.catchUp(ctx, &at, store); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	defer polling.Wait()
	defer cancel()
	polling.Go(func() { l.poll(ctx, &at) })
	return l.hook.Listen(ctx, store)
}

// poll ends with the listener, which has the cause.
func (l *line) poll(ctx context.Context, at *cursor) {
	for pause.For(ctx, time.Duration(l.PollSec*float64(time.Second))) == nil {
		if l.catchUp(ctx, at, func(batch *reefv1.Batch) error { return l.hook.Store(ctx, batch) }) != nil {
			return
		}
	}
}

// catchUp fails only if store does, since webhooks may work while the chats can't be read. The host drops what both bring.
func (l *line) catchUp(ctx context.Context, at *cursor, store func(*reefv1.Batch) error) error {
	began := time.Now()
	at.advance(began.Add(-chatapi.Remembered))
	messages, err := l.messagesSince(ctx, at.Since)
	if err != nil {
		if ctx.Err() == nil {
			l.hook.Log.Warn("missed messages can't be looked for now", "cause", err)
		}
		return nil
	}
	for some := range slices.Chunk(messages, pageSize) {
		if err := store(&reefv1.Batch{Messages: some}); err != nil {
			return err
		}
	}
	at.advance(began.Add(-window)) // Linq's clock may be behind this one.
	return store(&reefv1.Batch{Cursor: at.String()})
}

// messagesSince reads every chat, since Linq doesn't promise that a message changes a chat's updated_at.
func (l *line) messagesSince(ctx context.Context, since time.Time) (messages []*reefv1.Inbound, _ error) {
	chats, err := l.chats(ctx, url.Values{})
	if err != nil {
		return nil, err
	}
	for _, c := range chats {
		events, err := l.history(ctx, c.ID, since)
		if err != nil && !chatapi.Is(err, chatapi.NotFound) {
			return nil, err
		}
		for _, e := range events {
			e.Chat = c
			heard, err := l.hear(ctx, &e)
			if chatapi.Is(err, chatapi.Unreachable) {
				return nil, err
			} else if err != nil {
				l.hook.Log.Info("a message was skipped", "cause", err)
			}
			messages = append(messages, heard...)
		}
	}
	return messages, nil
}

// history gives a chat's messages since a time, the oldest first. Linq promises no order, so a page must show that it goes back in time.
func (l *line) history(ctx context.Context, chat string, since time.Time) (events []event, err error) {
	err = l.list(ctx, chatPath(chat)+"/messages", url.Values{}, func(p page) bool {
		var dates []time.Time
		for _, raw := range p.Messages {
			var e event
			if err := json.Unmarshal(raw, &e); err != nil {
				l.hook.Log.Info("an unreadable message was skipped", "cause", err)
			} else if dates = append(dates, e.CreatedAt); !e.CreatedAt.Before(since) {
				events = append(events, e)
			}
		}
		last := len(dates) - 1
		return last < 0 || !dates[last].Before(since) || !dates[last].Before(dates[0])
	})
	slices.Reverse(events) // Those of one instant usually come with the newest first.
	slices.SortStableFunc(events, func(a, b event) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return events, err
}

// chats lists those of from_phone.
func (l *line) chats(ctx context.Context, filter url.Values) (all []chat, err error) {
	filter.Set("from", l.FromPhone)
	err = l.list(ctx, "/chats", filter, func(p page) bool {
		all = append(all, p.Chats...)
		return true
	})
	return all, err
}

type page struct {
	Chats    []chat
	Messages []json.RawMessage
	Next     string `json:"next_cursor"`
}

func (l *line) list(ctx context.Context, path string, query url.Values, wantsMore func(page) bool) error {
	for query.Set("limit", strconv.Itoa(pageSize)); ; {
		var p page
		if err := l.call(ctx, path+"?"+query.Encode(), nil, &p); err != nil || !wantsMore(p) || p.Next == "" {
			return err
		}
		query.Set("cursor", p.Next)
	}
}
