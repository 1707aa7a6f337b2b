//go:build goolm

package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// typingLasts is a little longer than the host takes to repeat it.
const typingLasts = 5 * time.Second

func (b *bot) Deliver(ctx context.Context, m *reefv1.Outbound) (_ string, err error) {
	defer func() { err = b.explain(err) }()
	c, err := parseChat(m.GetAddress())
	if err != nil {
		return "", err
	}
	if err := b.publish(ctx); err != nil {
		return "", err
	}
	to, err := b.destination(ctx, c)
	if err != nil {
		return "", err
	}
	content, err := b.compose(ctx, to, m)
	if err != nil {
		return "", err
	}
	sent, err := b.send(ctx, to, content, m.GetIdempotencyKey())
	if errors.Is(err, mautrix.MTooLarge) && strings.Contains(m.GetText(), "<") && !m.GetPlain() {
		return "", b.service.Fail(chatapi.BadMarkup, "takes nothing so large with its markup", "")
	}
	if err != nil {
		return "", err
	}
	return cmp.Or(m.GetReplaces(), sent.String()), b.db.keep(ctx, to.id, c.peer) // Each edit must name the first version.
}

func (b *bot) compose(ctx context.Context, to destination, m *reefv1.Outbound) (content *event.MessageEventContent, err error) {
	if to.diverted && m.GetReplaces() != "" {
		return nil, reefv1.Failf(chatapi.Refused, "the message to edit is in a room that is no longer private")
	}
	if files := m.GetAttachments(); len(files) == 0 {
		content = textContent(m)
	} else if content, err = b.upload(ctx, files[0], to.encrypted != nil); err != nil {
		return nil, err
	}
	content.Mentions = &event.Mentions{} // With this, no name in the text alerts anyone, nor does @room.
	thread, answers := id.EventID(m.GetAddress().GetThread()), id.EventID(m.GetAnswers())
	switch {
	case m.GetReplaces() != "":
		content.SetEdit(id.EventID(m.GetReplaces()))
		content.Body = strings.ToValidUTF8(content.Body, "") // SetEdit cuts it at a byte.
	case to.diverted:
	case thread != "":
		content.GetRelatesTo().SetThread(thread, cmp.Or(answers, thread))
	case answers != "":
		content.GetRelatesTo().SetReplyTo(answers)
	}
	return content, nil
}

func (b *bot) send(ctx context.Context, to destination, content *event.MessageEventContent, key string) (_ id.EventID, err error) {
	kind, body := event.EventMessage, any(content)
	if to.encrypted != nil {
		kind = event.EventEncrypted
		if body, err = b.encrypt(ctx, to.encrypted, content); err != nil {
			return "", err
		}
	}
	sent, err := b.api.SendMessageEvent(ctx, to.id, kind, body, mautrix.ReqSendEvent{TransactionID: key})
	if err != nil {
		return "", err
	}
	return sent.EventID, nil
}

func (b *bot) ShowTyping(ctx context.Context, address *reefv1.Address) (err error) {
	defer func() { err = b.explain(err) }()
	c, err := parseChat(address)
	if err != nil || c.room == "" {
		return err
	}
	if err := b.signIn(ctx); err != nil {
		return err
	}
	_, err = b.api.UserTyping(ctx, c.room, true, typingLasts)
	return err
}
