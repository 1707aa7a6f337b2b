package main

import (
	"context"
	"sync"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// peer is what is stored of someone whom the bot has written to.
type peer struct {
	// Protocol is that of the last reply, and Written the date of the last message.
	Protocol protocol
	Written  nostr.Timestamp
	Inbox    []string
	LookedUp nostr.Timestamp
	// DownSince is when the inbox began to fail, or zero.
	DownSince nostr.Timestamp
	// Last has the last message to each of their addresses, by the protocol that it names. The host serves those side by side.
	Last map[protocol]outgoing
}

// outgoing is the event that was made for a message.
type outgoing struct {
	IdempotencyKey string
	Event          nostr.Event
}

// peers are stored by public key.
type peers struct {
	mu    sync.Mutex
	notes chatapi.Notes[peer]
}

func (p *peers) get(ctx context.Context, key string) peer {
	known, _ := p.notes.Get(ctx, key)
	if known.Last == nil {
		known.Last = map[protocol]outgoing{}
	}
	return known
}

// update returns once the change is on the disk.
func (p *peers) update(ctx context.Context, key string, change func(*peer) error) (peer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	known := p.get(ctx, key)
	if err := change(&known); err != nil {
		return known, err
	}
	if err := p.notes.Put(ctx, key, known); err != nil {
		return known, reefv1.Failf(chatapi.Unreachable, "Nostr can't note the message: %v", err)
	}
	return known, nil
}
