package memory

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
)

const (
	// batch is how many entries are indexed at a time.
	batch = 64
	// longestWait is the most that a batch waits for a service's rate limit to pass.
	longestWait = time.Minute
	// Without a daemon, a turn indexes this many entries, if it can within this time.
	turnBatch, turnTime = 16, 3 * time.Second
	// checkEvery is how often the daemon looks for entries without vectors, and reportEvery how often it says how many are left.
	checkEvery, reportEvery = time.Minute, 5 * time.Second
)

// ErrNoVectors means that there is nothing to index with.
var ErrNoVectors = errors.New("memories are found by keyword only; set memory.embedding_provider, and use a backend that keeps vectors, such as sqlite")

// Unindexed gives up to limit entries that have no vector of the configured model, and how many there are.
func (c *Client) Unindexed(ctx context.Context, limit uint32) (*reefv1.Unindexed, error) {
	if !c.store.HasVectors() {
		return nil, ErrNoVectors
	}
	route, err := c.store.route(ctx)
	if err != nil {
		return nil, err
	}
	model, err := c.calibrate(ctx, route, 0)
	if err != nil {
		return nil, err
	}
	return c.ListUnindexed(ctx, &reefv1.UnindexedRequest{Space: model.Space, Limit: limit})
}

// IndexBatch gives some entries their vectors. Each batch is stored, so the work may be left and taken up at any time.
func (c *Client) IndexBatch(ctx context.Context) (*reefv1.IndexProgress, error) {
	cfg := c.store.Config
	for tries := 0; ; tries++ {
		progress, err := c.index(ctx, batch, time.Duration(cfg.ProviderTimeoutSecs)*time.Second)
		failure, _ := reefv1.AsFailure(err)
		if !failure.Retryable() || tries >= cfg.Reliability.ProviderRetries || failure.RetryAfter() > longestWait {
			return progress, err
		}
		if err := pause.For(ctx, max(failure.RetryAfter(), time.Duration(cfg.Reliability.ProviderBackoffMs)*time.Millisecond)); err != nil {
			return progress, err
		}
	}
}

func (c *Client) index(ctx context.Context, limit uint32, within time.Duration) (*reefv1.IndexProgress, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, within, supervisor.Overdue{Limit: within})
	defer cancel()
	waiting, err := c.Unindexed(ctx, limit)
	progress, entries := &reefv1.IndexProgress{Left: waiting.GetTotal()}, waiting.GetEntries()
	if len(entries) == 0 {
		return progress, err
	}
	texts := make([]string, len(entries))
	for i, item := range entries {
		texts[i] = clip.Bytes(c.store.Gate.Secrets.String(textOf(item.GetEntry())), mostBytes)
	}
	made, err := c.embed(ctx, texts, c.giveUp)
	if err != nil {
		return progress, err
	}
	for i, item := range entries {
		item.Embedding = made[i].Embedding
	}
	if _, err := c.Index(ctx, &reefv1.IndexRequest{Entries: entries}); err != nil {
		return progress, err
	}
	for i, item := range entries {
		if made[i].isBlank() {
			c.noteRefused(item)
		}
	}
	// Counting again shows what was stored meanwhile, and that the model's size has changed.
	waiting, err = c.Unindexed(ctx, 1)
	return &reefv1.IndexProgress{Indexed: uint32(len(entries)), Left: waiting.GetTotal()}, err
}

// noteRefused names the entry only to someone who may see it.
func (c *Client) noteRefused(item *reefv1.StoreRequest) {
	if c.caller.Who.Role == policy.Owner || c.caller.MemoryScope() == item.GetScope() {
		c.caller.Emit(gate.Notice("The embedding service refuses the memory %q of the scope %q, so it is found by keyword only.", item.GetEntry().GetKey(), item.GetScope()))
	}
}

// CatchUp does a turn's share of the indexing, where no daemon does it all.
func (s *Store) CatchUp(ctx context.Context, caller *gate.Caller) {
	if !s.HasVectors() || s.Resident() || s.resting() {
		return
	}
	c, _ := s.For(caller) // There is a backend.
	// If it fails, the command that is named here says why.
	if progress, _ := c.index(ctx, turnBatch, turnTime); progress.GetLeft() > 0 && ctx.Err() == nil {
		s.toldOfBacklog.Do(func() {
			caller.Emit(gate.Notice("Memories not yet indexed for %s: %d. They are found by keyword only until `host memory reindex` or the daemon has run.",
				s.Config.Embedder.Model, progress.GetLeft()))
		})
	}
}

// KeepIndexed indexes until the context ends or something fails. current gives a client under the newest config.
func KeepIndexed(ctx context.Context, current func() (*Client, error), report func(state string)) error {
	var reported time.Time
	for {
		client, err := current()
		if err != nil {
			return err
		}
		progress, err := client.IndexBatch(ctx)
		if err != nil {
			return err
		}
		model := client.store.Config.Embedder.Model
		if progress.GetLeft() > 0 && progress.GetIndexed() > 0 {
			if time.Since(reported) > reportEvery {
				reported = time.Now()
				report(fmt.Sprintf("indexing for %s, %d left", model, progress.GetLeft()))
			}
			continue
		}
		report("all indexed for " + model)
		if pause.For(ctx, checkEvery) != nil {
			return nil //nolint:nilerr // The daemon is stopping.
		}
	}
}
