package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// grace is how long the other relays get once one has done a job.
const grace = 2 * time.Second

// visitAll does a job at several relays at once, and returns the failures of those that didn't do it.
func (b *bot) visitAll(ctx context.Context, urls []string, auth authMode, job func(*relay) error) []error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var visits sync.WaitGroup
	errs := make([]error, len(urls))
	for i, url := range urls {
		visits.Go(func() {
			errs[i] = b.visit(ctx, url, auth, job)
			if errs[i] == nil {
				time.AfterFunc(grace, func() { cancel(errors.New("it is slow")) })
			}
		})
	}
	visits.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// atAny fails only if the job fails at every relay.
func (b *bot) atAny(ctx context.Context, urls []string, auth authMode, job func(*relay) error) error {
	if errs := b.visitAll(ctx, urls, auth, job); len(errs) == len(urls) {
		return combine(errs)
	}
	return nil
}

// combine makes one failure of several: in doubt if any is, and final only if all are.
func combine(errs []error) error {
	var texts []string
	for _, err := range errs {
		texts = append(texts, err.Error())
	}
	text := strings.Join(texts, "; ")
	for _, kind := range []reefv1.FailureKind{chatapi.Interrupted, chatapi.RateLimited, chatapi.Unreachable, chatapi.Auth} {
		if slices.ContainsFunc(errs, func(err error) bool { return chatapi.Is(err, kind) }) {
			return reefv1.Failf(kind, "%s", text)
		}
	}
	return reefv1.Failf(chatapi.Refused, "%s", text)
}

// Check asks each relay for the bot's messages.
func (b *bot) Check(ctx context.Context) (*reefv1.Account, error) {
	errs := b.visitAll(ctx, b.own, eager, func(r *relay) error {
		_, err := r.query(b.addressed(nostr.Now(), 1), nil)
		return err
	})
	if len(errs) == len(b.own) {
		return nil, combine(errs)
	}
	account := &reefv1.Account{Name: npub(b.keys.public)}
	for _, err := range errs {
		account.Warnings = append(account.Warnings, err.Error()+"; if that lasts, take it out of relays")
	}
	return account, nil
}
