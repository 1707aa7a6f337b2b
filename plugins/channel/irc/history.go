package irc

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/reef/reef/sdk/chatapi"
)

const (
	// maxAge is less than the seven days for which the host knows a repeat.
	maxAge   = 6 * 24 * time.Hour
	pageSize = 100
	// The chats of a catch-up share maxLines evenly, so that none can crowd out another.
	maxChats, maxLines = 500, 50_000
	// maxHistoryTries keeps a server whose history stays broken from leaving the bot deaf.
	maxHistoryTries = 5
)

// hasHistory asks for ids and times too, without which a repeat can't be told.
func (s *session) hasHistory() bool {
	return s.caps[capHistory] && s.caps["batch"] && s.caps["message-tags"] && s.caps["server-time"]
}

// catchUp goes on without history once the server has failed too often.
func (b *bot) catchUp(ctx context.Context, s *session, c cursor) ([]said, error) {
	missed, err := s.missed(ctx, c)
	if err != nil && s.isAlive() && ctx.Err() == nil {
		b.historyFailures++
	}
	if err != nil && b.historyFailures < maxHistoryTries {
		return nil, err
	} else if err != nil {
		b.log.Warn("The history is skipped", "cause", err)
	}
	b.historyFailures = 0
	return missed, nil
}

// missed gives what was said since a cursor, oldest first.
func (s *session) missed(ctx context.Context, c cursor) (lines []said, err error) {
	if !s.hasHistory() || c.Time.Equal(s.began) {
		return nil, nil
	}
	since := slices.MaxFunc([]time.Time{c.Time, s.began.Add(-maxAge)}, time.Time.Compare)
	targets, err := s.newest(ctx, maxChats, since, "TARGETS")
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Clone(c.Channels), func(name string) bool { _, listed := s.channels[name]; return !listed })
	for _, target := range targets {
		if name := param(target, 1); isNick(name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		history, err := s.newest(ctx, maxLines/len(names), since, "BETWEEN", name)
		if err != nil {
			return nil, err
		}
		for _, m := range history {
			if m.Command == "PRIVMSG" && tag(m, "msgid") != c.ID {
				lines = append(lines, said{m, s})
			}
		}
	}
	slices.SortStableFunc(lines, func(a, b said) int { return timeOf(a.message).Compare(timeOf(b.message)) })
	return lines, nil
}

// newest pages back through a CHATHISTORY query until it brings nothing new, or most entries, and gives them oldest first.
// Each page ends in the millisecond in which the last one began.
func (s *session) newest(ctx context.Context, most int, since time.Time, query ...string) (all []ircmsg.Message, err error) {
	since = since.Truncate(time.Millisecond)
	seen, until := map[string]bool{}, s.began.Add(time.Hour)
	for {
		page, err := s.page(ctx, query, since, until)
		before := len(all)
		for _, m := range slices.Backward(page) {
			if id, at := entryOf(m); id != "" && !seen[id] && !at.Before(since) {
				seen[id], all = true, append(all, m)
				until = slices.MinFunc([]time.Time{until, at}, time.Time.Compare)
			}
		}
		if len(all) > most {
			s.log.Warn("The start of a long history is skipped")
			all = all[:most]
		} else if len(all) > before {
			continue
		}
		slices.Reverse(all)
		return all, err
	}
}

// page includes both of its bounds, and counts from the later one.
func (s *session) page(ctx context.Context, query []string, since, until time.Time) ([]ircmsg.Message, error) {
	limit := pageSize
	if most, _ := strconv.Atoi(s.supports["CHATHISTORY"]); most > 0 {
		limit = min(limit, most)
	}
	bounds := []string{selector(until.Add(time.Millisecond)), selector(since.Add(-time.Millisecond)), strconv.Itoa(limit)}
	replies, err := s.ask(ctx, command("CHATHISTORY", slices.Concat(query, bounds)...))
	refusal, found := firstError(replies)
	if found && param(refusal, 1) == "MESSAGE_ERROR" {
		return nil, s.service.Fail(chatapi.Unreachable, "can't read its history", lastParam(refusal))
	} else if found {
		s.log.Info("Some history is skipped", "cause", lastParam(refusal))
	}
	return replies, err
}

// entryOf gives the id and the time of a message or a target in a page. Other lines have no id.
func entryOf(m ircmsg.Message) (id string, at time.Time) {
	if m.Command == "CHATHISTORY" {
		id, stamp := param(m, 1), param(m, 2)
		at, _ = time.Parse(time.RFC3339, stamp) // Without a time, it counts as too old.
		return id, at
	} else if m.HasTag("batch") {
		return tag(m, "msgid"), timeOf(m)
	}
	return "", at
}

func selector(at time.Time) string { return "timestamp=" + at.UTC().Format("2006-01-02T15:04:05.000Z") }
