package control

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/memory"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

// memoryCall is one request of the owner's to the memory.
type memoryCall struct {
	*memory.Client
	core   *core
	caller *gate.Caller

	mu    sync.Mutex
	notes []string
}

func (m *memoryCall) scope(asked string) string { return cmp.Or(asked, m.caller.MemoryScope()) }

func memoryCaller(note func(string)) *gate.Caller {
	return &gate.Caller{Who: policy.AtTerminal, Conversation: "(memory)", Emit: func(e *reefv1.Event) { note(e.GetNotice().GetText()) }}
}

func withMemory[T any](s *Service, f func(*memoryCall) (*T, error)) (*T, error) {
	return withCore(s, func(c *core) (_ *T, err error) {
		m := &memoryCall{core: c}
		m.caller = memoryCaller(func(text string) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.notes = append(m.notes, s.Mask(text))
		})
		if m.Client, err = c.agent.Memories.For(m.caller); err != nil {
			return nil, err
		}
		return f(m)
	})
}

// ListMemories gives entries, newest first.
func (s *Service) ListMemories(ctx context.Context, query *reefv1.MemoryQuery) (*reefv1.MemoryRecords, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.MemoryRecords, error) {
		query.Scope = m.scope(query.GetScope())
		entries, err := m.Select(ctx, query)
		return &reefv1.MemoryRecords{Records: memory.Records(query.GetScope(), entries...)}, err
	})
}

// SearchMemories searches as a turn does, and keeps the low scores too.
func (s *Service) SearchMemories(ctx context.Context, search *reefv1.MemorySearch) (*reefv1.MemoryRecords, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.MemoryRecords, error) {
		scope := m.scope(search.GetScope())
		found, err := m.Recall(ctx, &reefv1.RecallRequest{Scope: scope, Query: s.Mask(search.GetText()), Limit: search.GetLimit()})
		return &reefv1.MemoryRecords{Records: memory.Records(scope, found.GetEntries()...), Notes: m.notes}, err
	})
}

// GetMemory gives one entry.
func (s *Service) GetMemory(ctx context.Context, key *reefv1.MemoryKey) (*reefv1.MemoryRecord, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.MemoryRecord, error) {
		scope := m.scope(key.GetScope())
		entry, err := m.Lookup(ctx, scope, key.GetKey())
		return memory.Records(scope, entry)[0], codeMissing(err)
	})
}

// CountMemories is the part of GetMemoryStats that needs no embedding model.
func (s *Service) CountMemories(ctx context.Context) (*reefv1.MemoryStats, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.MemoryStats, error) { return m.count(ctx) })
}

func (m *memoryCall) count(ctx context.Context) (*reefv1.MemoryStats, error) {
	counts, err := m.Tally(ctx)
	stats := &reefv1.MemoryStats{Backend: m.core.config.Memory.Backend, Counts: counts, Notes: m.notes}
	if m.core.agent.Memories.HasVectors() {
		stats.EmbeddingModel = m.core.config.Embedder.Model
	}
	return stats, err
}

// GetMemoryStats counts the entries, and those that wait for a vector.
func (s *Service) GetMemoryStats(ctx context.Context, _ *reefv1.Empty) (*reefv1.MemoryStats, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.MemoryStats, error) {
		stats, err := m.count(ctx)
		if err != nil || stats.GetEmbeddingModel() == "" {
			return stats, err
		}
		waiting, err := m.Unindexed(ctx, 1)
		stats.Unindexed, stats.Notes = waiting.GetTotal(), m.notes
		if err != nil { // A model that has never answered has indexed nothing.
			stats.Notes = append(stats.Notes, s.Mask(err.Error()))
			for _, count := range stats.GetCounts() {
				stats.Unindexed += count.GetEntries()
			}
		}
		return stats, nil
	})
}

// DeleteMemory forgets one entry.
func (s *Service) DeleteMemory(ctx context.Context, key *reefv1.MemoryKey) (*reefv1.Empty, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.Empty, error) {
		return &reefv1.Empty{}, codeMissing(m.Delete(ctx, m.scope(key.GetScope()), key.GetKey()))
	})
}

func codeMissing(err error) error {
	if errors.Is(err, memory.ErrNotFound) {
		return codedError{codes.NotFound, err.Error()}
	}
	return err
}

// ImportMemories checks all records, and then stores them without vectors.
func (s *Service) ImportMemories(ctx context.Context, req *reefv1.MemoryRecords) (*reefv1.Empty, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.Empty, error) { return &reefv1.Empty{}, m.Import(ctx, req.GetRecords()) })
}

// IndexMemories gives one batch of entries their vectors.
func (s *Service) IndexMemories(ctx context.Context, _ *reefv1.Empty) (*reefv1.IndexProgress, error) {
	return withMemory(s, func(m *memoryCall) (*reefv1.IndexProgress, error) {
		progress, err := m.IndexBatch(ctx)
		if errors.Is(err, memory.ErrNoVectors) {
			return nil, codedError{codes.FailedPrecondition, err.Error()}
		}
		progress.Notes = m.notes
		return progress, err
	})
}

// memoryParts keeps the entries' vectors up to date with the embedding model.
func (r *resident) memoryParts(c *core) []daemon.Part {
	if !c.agent.Memories.HasVectors() {
		return nil
	}
	caller := memoryCaller(func(text string) { r.log.Warn(text) })
	return []daemon.Part{{
		Name: "memory", Settings: []any{c.config.Memory, c.config.Embedder},
		Run: func(ctx context.Context, ready func(string)) error {
			return memory.KeepIndexed(ctx, func() (*memory.Client, error) { return r.lastCore().agent.Memories.For(caller) }, ready)
		},
	}}
}
