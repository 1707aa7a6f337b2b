package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	// fresh is how long someone's list of relays is kept.
	fresh = 10 * minute
	// inboxPatience is how long messages wait for an inbox that is down. After that, the list is taken to be stale.
	inboxPatience = hour
)

// recipient is an address: a public key, and the protocol that it names, if any.
type recipient struct {
	key   string
	asked protocol
}

// Deliver sends the same event on each try, which relays and clients know for a repeat.
func (b *bot) Deliver(ctx context.Context, message *reefv1.Outbound) (string, error) {
	if len(message.GetAttachments()) > 0 {
		return "", b.service.Fail(chatapi.Refused, "has no place for files", "")
	}
	to, ok := parseRecipient(message.GetAddress())
	if !ok { // It isn't quoted, since it may be a private key.
		return "", b.service.Fail(chatapi.NotFound, "has no such recipient", "write an npub, or 64 hex digits")
	}
	known, err := b.lookUp(ctx, to)
	if err != nil {
		return "", err
	}
	key := message.GetIdempotencyKey()
	first := key == "" || key != known.Last[to.asked].IdempotencyKey
	if first {
		if known, err = b.compose(ctx, to, message); err != nil {
			return "", err
		}
	}
	event := known.Last[to.asked].Event
	left, err := b.post(ctx, to.key, known, event)
	if first && !left { // The next try gets a new date, or clients that have read past this one would miss it.
		b.amend(ctx, to.key, func(p *peer) { delete(p.Last, to.asked) })
	}
	return event.ID, err
}

func parseRecipient(address *reefv1.Address) (to recipient, ok bool) {
	written := cmp.Or(address.GetChat(), address.GetUser())
	for _, p := range []protocol{legacy, wrapped} {
		if rest, found := strings.CutPrefix(written, string(p)+":"); found {
			written, to.asked = rest, p
		}
	}
	to.key, ok = parsePublicKey(written)
	return to, ok
}

// lookUp gives what is known of someone, with a fresh inbox if that may be needed.
func (b *bot) lookUp(ctx context.Context, to recipient) (peer, error) {
	known := b.peers.get(ctx, to.key)
	if cmp.Or(to.asked, known.Protocol) == legacy || nostr.Now() <= known.LookedUp+fresh {
		return known, nil
	}
	inbox, err := b.inboxOf(ctx, to.key)
	if err != nil {
		return known, err
	}
	return b.peers.update(ctx, to.key, func(p *peer) error {
		if !slices.Equal(inbox, p.Inbox) {
			p.DownSince = 0
		}
		p.Inbox, p.LookedUp = inbox, nostr.Now()
		return nil
	})
}

// compose stores a message's event. Someone new gets NIP-04 only if they haven't said that they read NIP-17.
func (b *bot) compose(ctx context.Context, to recipient, message *reefv1.Outbound) (peer, error) {
	return b.peers.update(ctx, to.key, func(p *peer) error {
		guess := wrapped
		if len(p.Inbox) == 0 {
			guess = legacy
		}
		// Clients sort by the second, so no two messages share one.
		p.Protocol, p.Written = cmp.Or(to.asked, p.Protocol), max(nostr.Now(), p.Written+1)
		event, err := b.keys.enclose(cmp.Or(p.Protocol, guess), to.key, message.GetText(), p.Written)
		if err != nil {
			return b.service.Fail(chatapi.Refused, "can't encrypt the message", err.Error())
		}
		p.Last[to.asked] = outgoing{message.GetIdempotencyKey(), event}
		return nil
	})
}

// post tries someone's inbox, and then the bot's own relays, since their message came that way.
// left says that some relay may have the event.
func (b *bot) post(ctx context.Context, key string, to peer, event nostr.Event) (left bool, err error) {
	publish := func(relays []string) error {
		err := b.atAny(ctx, relays, onDemand, func(r *relay) error { return r.publish(event) })
		left = left || err == nil || chatapi.Is(err, chatapi.Interrupted)
		return err
	}
	var inbox []string
	if event.Kind == kindWrap {
		inbox = b.usable(ctx, to.Inbox)
	}
	if len(inbox) == 0 {
		err = publish(b.own)
		return left, err
	}
	err = publish(inbox)
	downSince := cmp.Or(to.DownSince, nostr.Now())
	if err == nil || chatapi.Final(err) {
		downSince = 0
	}
	if downSince != to.DownSince {
		b.amend(ctx, key, func(p *peer) { p.DownSince = downSince })
	}
	others := slices.DeleteFunc(slices.Clone(b.own), func(url string) bool { return slices.Contains(inbox, url) })
	if err == nil || len(others) == 0 {
		return left, err
	}
	if second := publish(others); second != nil {
		return left, combine([]error{err, second})
	}
	if !chatapi.Final(err) && nostr.Now() <= downSince+inboxPatience {
		return true, err
	}
	b.log.Warn("A message went to the bot's relays, as the recipient's own don't take it", "cause", err)
	return true, nil
}

// amend is for a change that a send doesn't depend on.
func (b *bot) amend(ctx context.Context, key string, change func(*peer)) {
	if _, err := b.peers.update(ctx, key, func(p *peer) error { change(p); return nil }); err != nil {
		b.log.Warn("A note is lost", "cause", err)
	}
}
