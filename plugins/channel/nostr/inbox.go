package main

import (
	"context"
	"net/url"
	"slices"
	"sync"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/sdk/chatapi"
)

// maxInbox is how many of someone's relays are tried. NIP-17 advises three at most.
const maxInbox = 8

// advertise lists the bot's relays as its inbox, without which NIP-17 clients won't write to it. A relay may refuse that, and still serve.
func (b *bot) advertise(r *relay) error {
	list := nostr.Event{Kind: kindInbox, CreatedAt: nostr.Now()}
	for _, address := range b.own {
		list.Tags = append(list.Tags, nostr.Tag{"relay", address})
	}
	if err := b.keys.sign(&list); err != nil {
		return err
	}
	return r.send("EVENT", list)
}

// inboxOf gives the relays at which someone wants gift wraps, as far as the bot's own relays know.
func (b *bot) inboxOf(ctx context.Context, key string) ([]string, error) {
	var mu sync.Mutex
	newest := &nostr.Event{}
	err := b.atAny(ctx, b.own, onDemand, func(r *relay) error {
		lists, err := r.query(nostr.Filter{Kinds: []int{kindInbox}, Authors: []string{key}, Limit: 1}, nil)
		mu.Lock()
		defer mu.Unlock()
		for _, list := range lists {
			if list.CreatedAt > newest.CreatedAt && authentic(list) {
				newest = list
			}
		}
		return err
	})
	listed := tagged(newest, "relay")
	return listed[:min(len(listed), maxInbox)], chatapi.Unsent(err)
}

// usable leaves out the relays that the guard would refuse, so that they don't count as ones that are down.
func (b *bot) usable(ctx context.Context, listed []string) (relays []string) {
	for _, written := range listed {
		address, ok := relayURL(written)
		if ok && !slices.Contains(relays, address) && (slices.Contains(b.own, address) || b.mayBePublic(ctx, address)) {
			relays = append(relays, address)
		}
	}
	return relays
}

func (b *bot) mayBePublic(ctx context.Context, address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "wss" {
		return false
	}
	u.Scheme = "https" // By which the proxy is chosen.
	err = b.router.Check(ctx, u)
	return !chatapi.Is(err, chatapi.Refused)
}
