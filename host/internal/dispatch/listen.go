package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/reefv1"
)

const (
	cursors journal.Facts[string] = "cursor"
	// quietStart is how long a channel that has nothing to say, not even that it is connected, must last to count as working.
	quietStart = 5 * time.Second
)

// listener takes in one channel's messages.
type listener struct {
	*Hub
	name string
	// strangers limits what refused senders can put in the log, and get for an answer.
	strangers *rate.Limiter
	cursor    string
}

// Listen takes in a channel's messages until it fails, or the context ends.
func (h *Hub) Listen(ctx context.Context, channel string, ready func()) error {
	l := &listener{Hub: h, name: channel, strangers: rate.NewLimiter(rate.Every(5*time.Second), 20)}
	if err := h.Journal.View(func(tx *journal.Tx) (err error) {
		l.cursor, _, err = cursors.Get(tx, channel)
		return err
	}); err != nil {
		return err
	}
	// Services cut healthy connections as a routine, and some keep nothing for the gap.
	atOnce := rate.NewLimiter(rate.Every(time.Minute), 1)
	for {
		connected, err := l.listen(ctx, ready)
		failure, _ := reefv1.AsFailure(err)
		switch _, crashed := errors.AsType[*supervisor.Error](err); {
		case !connected || ctx.Err() != nil:
			return err
		case crashed: // The supervisor has a back-off of its own for a plugin that keeps crashing.
		case failure.Retryable() && failure.RetryAfter() == 0 && atOnce.Allow():
			h.Log.Info("Connecting again", "plugin", channel, "cause", err)
		default:
			return err
		}
	}
}

func (l *listener) listen(ctx context.Context, ready func()) (connected bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	line, err := l.Outbox.Line(l.name)
	if err != nil {
		return false, err
	}
	stream, err := line.Listen(ctx)
	if err != nil {
		return false, err
	}
	defer time.AfterFunc(quietStart, ready).Stop()
	for {
		_ = stream.Send(&reefv1.Receipt{Cursor: l.cursor}) // Recv says why it failed.
		batch, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return connected, fmt.Errorf("plugin %s stopped listening", l.name)
		} else if err != nil {
			return connected, err
		}
		if !connected {
			connected = true
			ready()
			go func() { _, _ = line.Announce(ctx, menu()) }() // The commands work without it.
		}
		if err := l.take(ctx, batch); err != nil {
			return connected, err
		}
	}
}

// take returns nil once all that is admitted of a batch is in the journal.
func (l *listener) take(ctx context.Context, batch *reefv1.Batch) error {
	if err := l.awaitRoom(ctx); err != nil {
		return err
	}
	for _, message := range batch.GetMessages() {
		work, err := l.admit(l.current().Agent.Config, message)
		if work != nil && err == nil {
			_, err = l.accept(newTask(*work))
		}
		if err != nil {
			return err
		}
	}
	if cursor := batch.GetCursor(); cursor != "" && cursor != l.cursor {
		l.cursor = cursor
		l.Journal.Later(func(tx *journal.Tx) error { return cursors.Put(tx, l.name, cursor, journal.Forever) })
	}
	return l.Journal.Sync()
}

func (l *listener) awaitRoom(ctx context.Context) error {
	for {
		l.mu.Lock()
		full, freed := l.full(), l.freed
		l.mu.Unlock()
		if !full {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-freed:
		}
	}
}

// ForgetCursor has a channel that is set up again start from then on.
func ForgetCursor(j *journal.Journal, channel string) error {
	return j.Update(func(tx *journal.Tx) error { return cursors.Delete(tx, channel) })
}

// admit gives the work that a message is, or nil if it is to be ignored.
func (l *listener) admit(cfg *config.Config, m *reefv1.Inbound) (*Work, error) {
	settings := cfg.Channels()[l.name]
	if !settings.On() { // It has just been switched off, so the service should keep the message.
		return nil, fmt.Errorf("the channel %s is disabled", l.name)
	}
	if m.GetId() == "" || m.GetSender() == "" || m.GetAddress().GetChat() == "" {
		l.Log.Warn("A message without an id, a sender or a chat is skipped", "plugin", l.name)
		return nil, nil
	}
	if group := m.GetAddress().GetChat(); m.GetGroup() && !settings.Hears(group) {
		if m.GetMentioned() && l.strangers.Allow() {
			l.Log.Warn("Refused a message: its group isn't in allowed_groups", "plugin", l.name, "group", clip.Line(group, 100))
		}
		return nil, nil
	}
	place := chat.Place{Channel: l.name, Chat: m.GetAddress().GetChat(), Thread: m.GetAddress().GetThread(), Group: m.GetGroup()}
	from := chat.Origin{Place: place, Sender: m.GetSender(), Alias: m.GetSenderAlias(), Handle: m.GetSenderHandle(), Unproven: m.GetUnproven()}
	work := &Work{Source: l.name, Key: place.Chat + "/" + m.GetId(), From: from, To: place, Message: m}

	addressed := normalize(m, settings)
	if code, ok := pairingCode(m.GetText()); ok {
		return l.bind(cfg, work, code)
	} else if !addressed || m.GetText() == "" && len(m.GetAttachments()) == 0 && m.GetQuoted() == "" {
		return nil, nil
	}
	role, err := from.Role(cfg)
	l.trace(from, err)
	if err != nil {
		if l.strangers.Allow() {
			l.Log.Warn("Refused a message: "+clip.Visible(clip.Line(err.Error(), 400)), "name", clip.Line(m.GetSenderName(), 60), "username", clip.Line(from.Handle, 60))
		}
		return nil, nil
	}
	if role == policy.Owner && len(m.GetAttachments()) == 0 {
		l.readAsAnswer(m, from)
	}
	if role == policy.Owner && !place.Group {
		l.noteOwner(from)
	}
	return work, nil
}

func (h *Hub) noteOwner(from chat.Origin) {
	if before := h.owner.Swap(&from); before == nil || *before != from {
		h.Journal.Later(func(tx *journal.Tx) error { return chat.LastOfOwner.Put(tx, "", from, journal.Forever) })
	}
}

// normalize leaves a message's text as it is meant, and reports whether it is meant for the bot.
func normalize(m *reefv1.Inbound, settings *config.Channel) (addressed bool) {
	m.Text = strings.TrimSpace(cmp.Or(m.GetButton(), m.GetText()))
	prefix := strings.TrimSpace(settings.BotPrefix)
	rest, prefixed := cutWord(m.GetText(), prefix)
	if prefixed {
		m.Text = strings.TrimSpace(rest)
		if command, args := findCommand("/" + m.GetText()); command != nil && len(args) == 0 {
			m.Text = "/" + m.GetText()
		}
	}
	// Any other word keeps the mark, which may begin another bot's command. One that was copied from a question may keep its backticks.
	if words, marked := strings.CutPrefix(strings.Trim(m.GetText(), "`"), settings.Terms.Command("")); marked && isCommand("/"+words) {
		m.Text = "/" + words
	}
	return !m.GetGroup() || prefixed || isCommand(m.GetText()) || m.GetMentioned() || m.GetButton() != "" || !settings.MentionOnly && prefix == ""
}

func isCommand(text string) bool {
	command, _ := findCommand(text)
	_, pairs := pairingCode(text)
	return command != nil || pairs
}

// cutWord is strings.CutPrefix for a prefix that isn't empty, and doesn't end in the middle of a word.
func cutWord(text, prefix string) (rest string, found bool) {
	inWord := func(b byte) bool { return b < unicode.MaxASCII && unicode.In(rune(b), unicode.Letter, unicode.Digit) }
	rest, found = strings.CutPrefix(text, prefix)
	if !found || prefix == "" {
		return text, false
	}
	return rest, rest == "" || !inWord(rest[0]) || !inWord(prefix[len(prefix)-1])
}

func (l *listener) trace(from chat.Origin, refusal error) {
	if l.Recorder.On() {
		span := telemetry.Since(time.Now(), telemetry.Inbound, "", nil, l.Mask)
		if span.Source, span.Name, span.Input = l.name, l.name, from.ID(); refusal != nil {
			span.Error = "the sender is not allowed"
		}
		l.Recorder.Record(span)
	}
}
