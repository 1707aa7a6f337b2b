package irc

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/sdk/chatapi"
)

// The note of someone whom the bot never writes to, such as a stranger, is kept for unusedLife.
const unusedLife, sweepEvery = 7 * 24 * time.Hour, 24 * time.Hour

// nickBook has the nick under which each account last addressed the bot, if that isn't the account's name.
type nickBook struct {
	notes chatapi.Notes[nickNote]
	log   hclog.Logger

	mu    sync.Mutex
	swept time.Time
}

type nickNote struct {
	Nick    string
	Written time.Time
	Used    bool
}

func (b *nickBook) note(ctx context.Context, account, nick string, now time.Time) {
	if account == "" {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if now.Sub(b.swept) > sweepEvery {
		b.swept = now
		b.warn(b.notes.Sweep(ctx, func(_ string, n nickNote) bool { return !n.Used && now.Sub(n.Written) > unusedLife }))
	}
	if last, found := b.notes.Get(ctx, account); found && !same(nick, last.Nick) || !found && !same(nick, account) {
		b.warn(b.notes.Put(ctx, account, nickNote{Nick: nick, Written: now, Used: last.Used}))
	}
}

// use gives an account's last nick, and keeps its note for good.
func (b *nickBook) use(ctx context.Context, account string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	last, found := b.notes.Get(ctx, account)
	if !found {
		return account
	}
	if !last.Used {
		last.Used = true
		b.warn(b.notes.Put(ctx, account, last))
	}
	return last.Nick
}

func (b *nickBook) warn(err error) {
	if err != nil {
		b.log.Warn("Senders' nicks can't be noted", "cause", err)
	}
}
