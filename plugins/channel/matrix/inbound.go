//go:build goolm

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/proto/reefv1"
)

// editWindow is how long after a message an edit may still add a forgotten mention.
const editWindow = time.Hour

// errUnreadable marks a fault of one event, as against one of the homeserver or the disk.
var errUnreadable = errors.New("it can't be read")

// read gives nil for an event that is no message, or not yet.
func (l *listener) read(ctx context.Context, r *room, e *event.Event) (*reefv1.Inbound, error) {
	source := e
	content, err := l.open(ctx, e)
	if err == nil && content.RelatesTo.GetReplaceID() != "" {
		e, content, err = l.applyEdit(ctx, e, content)
	}
	switch {
	case lacksKey(err):
		return nil, l.await(ctx, e)
	case errors.Is(err, errUnreadable):
		l.log.Info("An event is skipped", "room", r.id, "sender", e.Sender, "cause", err)
		return nil, nil
	case err != nil:
		return nil, err
	case content.MsgType == event.MsgNotice: // Bots write these, and none may answer them.
		return nil, nil
	}
	from := chat{room: r.id}
	if r.peer == e.Sender {
		from.peer = e.Sender
	}
	m := &reefv1.Inbound{
		Id: e.ID.String(), Sender: e.Sender.String(), SenderName: r.names[e.Sender], Group: from.peer == "",
		Address:     &reefv1.Address{Chat: from.String(), Thread: content.RelatesTo.GetThreadParent().String()},
		Attachments: attachments(content),
	}
	m.Text, m.Mentioned = l.hear(content)
	if err := l.addQuote(ctx, m, source, content.RelatesTo); err != nil {
		return nil, err
	}
	return m, nil
}

// open gives the content of a message, decrypted.
func (l *listener) open(ctx context.Context, e *event.Event) (_ *event.MessageEventContent, err error) {
	e.Type.Class = event.MessageEventType
	if _, encrypted := parse(e).(*event.EncryptedEventContent); encrypted {
		if e, err = l.decrypt(ctx, e); err != nil {
			return nil, err
		}
	}
	content, ok := parse(e).(*event.MessageEventContent)
	if !ok {
		return nil, fmt.Errorf("%w: its type is %.60q", errUnreadable, e.Type.Type)
	}
	if e.Type == event.EventSticker {
		content.MsgType = event.MsgImage
	}
	if kind := content.MsgType; !kind.IsText() && !kind.IsMedia() && kind != event.MsgLocation {
		return nil, fmt.Errorf("%w: its msgtype is %.60q", errUnreadable, kind)
	}
	if content.RelatesTo.GetReplyTo() != "" { // Older apps begin a reply with a copy of what it answers.
		content.Body, content.FormattedBody = event.TrimReplyFallbackText(content.Body), event.TrimReplyFallbackHTML(content.FormattedBody)
	}
	return content, nil
}

func (l *listener) decrypt(ctx context.Context, e *event.Event) (plain *event.Event, err error) {
	err = l.withKeys(ctx, func(machine *crypto.OlmMachine) error {
		plain, err = machine.DecryptMegolmEvent(ctx, e)
		if err == nil || ctx.Err() != nil || isStorage(err) {
			return err
		}
		return fmt.Errorf("%w: %w", errUnreadable, err)
	})
	return plain, err
}

// lookBack gives the earlier message that another refers to, or nil. Anyone can refer to anything,
// so a failure that may pass holds the room up only once.
func (l *listener) lookBack(ctx context.Context, from *event.Event, eventID id.EventID) (*event.Event, *event.MessageEventContent, error) {
	e, err := l.getEvent(ctx, from.RoomID, eventID)
	switch {
	case denied(err):
		return nil, nil, nil
	case err != nil && from.ID == l.retried && ctx.Err() == nil:
		l.log.Warn("What a message answers or edits is skipped", "room", from.RoomID, "cause", l.cause(err))
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	}
	e.RoomID = from.RoomID
	content, _ := l.open(ctx, e)
	return e, content, nil
}

// applyEdit gives the new version under the first one's id, so the host drops it if it took that.
func (l *listener) applyEdit(ctx context.Context, edit *event.Event, change *event.MessageEventContent) (*event.Event, *event.MessageEventContent, error) {
	first, content, err := l.lookBack(ctx, edit, change.RelatesTo.GetReplaceID())
	if err != nil {
		return edit, nil, err
	}
	if content == nil || change.NewContent == nil || content.RelatesTo.GetReplaceID() != "" ||
		first.Sender != edit.Sender || time.Since(time.UnixMilli(first.Timestamp)) > editWindow {
		return edit, nil, fmt.Errorf("%w: it edits no recent message of its sender's", errUnreadable)
	}
	change.NewContent.RelatesTo = content.RelatesTo
	return first, change.NewContent, nil
}

// addQuote adds what a message answers. In a thread, each names the one before it, which is no quotation.
func (l *listener) addQuote(ctx context.Context, m *reefv1.Inbound, from *event.Event, relation *event.RelatesTo) error {
	quotes := relation.GetNonFallbackReplyTo() != ""
	if relation.GetReplyTo() == "" || !quotes && !m.GetGroup() {
		return nil
	}
	answered, content, err := l.lookBack(ctx, from, relation.GetReplyTo())
	if answered != nil && answered.Sender == l.me {
		m.Mentioned = true
	}
	if content != nil && quotes {
		m.Quoted, m.Attachments = words(content), append(m.Attachments, attachments(content)...)
	}
	return err
}
