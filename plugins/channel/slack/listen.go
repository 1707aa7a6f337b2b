package slack

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/simplelru"
	"golang.org/x/time/rate"

	"github.com/reef/reef/plugins/channel/internal/teamchat"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// A chat's history leaves out replies, so only the threads of its latest messages can be found: a page of them at least.
const fullPage, polledPage = 200, 50

// listener is one Listen.
type listener struct {
	*bot
	self identity
	feed *teamchat.Feed
	// names holds people's names by their ids.
	names map[string]string
	// lookups limits the calls that anyone can cause by mentioning people.
	lookups *rate.Limiter
	// roots holds the text of recent messages that begin a thread, or may, by chat and timestamp.
	roots *simplelru.LRU
}

func (b *bot) Listen(ctx context.Context, cursor string, store func(*reefv1.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	self, err := b.identify(ctx)
	if err != nil {
		return err
	}
	feed := teamchat.NewFeed(cursor, self.TeamID+" "+self.UserID, self.now, store, b.log)
	roots, _ := simplelru.NewLRU(maxRoots, nil) // The size is positive.
	l := &listener{bot: b, self: self, feed: feed, names: map[string]string{}, lookups: rate.NewLimiter(1, maxLookups), roots: roots}
	if b.settings.AppToken == "" {
		return l.poll(ctx)
	}
	return l.follow(ctx)
}

// poll pauses for each chat, which keeps it under the limit of 50 histories a minute.
func (l *listener) poll(ctx context.Context) error {
	for size := fullPage; ; size = polledPage {
		chats, err := l.catchUp(ctx, size)
		if err != nil {
			return err
		}
		if len(l.self.readable()) == 0 {
			return reefv1.Failf(chatapi.Auth, "bot_token lacks the scopes for polling, such as im:read and im:history")
		}
		if err := pause.For(ctx, time.Duration(max(chats, 1)*l.settings.PollIntervalMs)*time.Millisecond); err != nil {
			return err
		}
	}
}

func (l *listener) catchUp(ctx context.Context, pageSize int) (chats int, err error) {
	if l.self, err = l.identify(ctx); err != nil { // The time has moved on, and the scopes may have.
		return 0, err
	}
	ids, err := l.chats(ctx)
	if err != nil {
		return 0, err
	}
	return len(ids), l.feed.CatchUp(l.self.now, ids, func(chat string, backlog *teamchat.Backlog) error {
		return l.history(ctx, chat, backlog, pageSize)
	})
}

// chats lists those that the bot listens in, the direct ones first.
func (l *listener) chats(ctx context.Context) ([]string, error) {
	kinds := l.self.readable()
	if len(kinds) == 0 {
		return nil, nil
	}
	var direct, shared []string
	args := url.Values{"types": {strings.Join(kinds, ",")}, "exclude_archived": {"true"}, "limit": {strconv.Itoa(fullPage)}}
	err := l.pages(ctx, "users.conversations", args, func(p page) bool {
		for _, chat := range p.Channels {
			if isDirect(chat.ID) {
				direct = append(direct, chat.ID)
			} else if l.settings.Hears(chat.ID, false) {
				shared = append(shared, chat.ID)
			}
		}
		return true
	})
	return append(direct, shared...), err
}

// history reads back from the newest message, and then the threads that have new replies.
func (l *listener) history(ctx context.Context, chat string, backlog *teamchat.Backlog, pageSize int) error {
	var threads []timestamp
	keep := func(p page) bool {
		for _, m := range p.Messages {
			m.Channel = chat
			backlog.Add(l.entry(ctx, m))
		}
		return !backlog.Full()
	}
	isOld := func(m message) bool { return m.TS != "" && m.TS.time().Before(backlog.Since) }
	refusal := l.pages(ctx, "conversations.history", url.Values{"channel": {chat}, "limit": {strconv.Itoa(pageSize)}}, func(p page) bool {
		for _, m := range p.Messages {
			if m.LatestReply != "" && !m.LatestReply.time().Before(backlog.Since) && !l.feed.Has(chat, string(m.LatestReply)) {
				threads = append(threads, m.TS)
			}
		}
		return keep(p) && !slices.ContainsFunc(p.Messages, isOld)
	})
	if refusal != nil || backlog.Full() {
		return refusal
	}
	for _, thread := range threads {
		args := url.Values{
			"channel": {chat}, "ts": {string(thread)}, "limit": {strconv.Itoa(fullPage)},
			"oldest": {strconv.FormatInt(backlog.Since.Unix(), 10)}, "inclusive": {"true"},
		}
		if err := l.pages(ctx, "conversations.replies", args, keep); teamchat.Lasting(err) {
			refusal = err // The other threads may still be read.
		} else if err != nil {
			return err
		}
	}
	return refusal
}
