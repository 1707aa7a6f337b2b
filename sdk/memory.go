package sdk

import (
	"context"

	"github.com/reef/reef/proto/reefv1"
)

// Memory keeps entries by scope and key, as proto/reef/v1/memory.proto describes. It is called concurrently.
type Memory interface {
	Store(context.Context, *reefv1.StoreRequest) error
	Recall(context.Context, *reefv1.RecallRequest) ([]*reefv1.Entry, error)
	List(context.Context, *reefv1.ListRequest) ([]*reefv1.Entry, error)
	Forget(context.Context, *reefv1.ForgetRequest) (found bool, err error)
}

// Ledger is a [Memory] that can look an entry up and count them all, which the host otherwise does by listing.
type Ledger interface {
	// Get is nil if there is no such entry.
	Get(ctx context.Context, scope, key string) (*reefv1.Entry, error)
	Count(context.Context) ([]*reefv1.MemoryCount, error)
}

// BatchStore is a [Memory] that stores many entries at once, all or none, which makes an import fast.
type BatchStore interface {
	StoreAll(context.Context, []*reefv1.StoreRequest) error
}

// VectorIndex is a [Memory] that keeps the embeddings that the host gives it, and ranks by them.
type VectorIndex interface {
	ListUnindexed(context.Context, *reefv1.UnindexedRequest) (*reefv1.Unindexed, error)
	Index(context.Context, *reefv1.IndexRequest) error
}

type memoryServer struct {
	unimplementedMemory //nolint:unused // gRPC needs its methods.
	memory              Memory
}

func (s *memoryServer) Store(ctx context.Context, req *reefv1.StoreRequest) (*reefv1.Empty, error) {
	return &reefv1.Empty{}, s.memory.Store(ctx, req)
}

func (s *memoryServer) Recall(ctx context.Context, req *reefv1.RecallRequest) (*reefv1.EntryList, error) {
	entries, err := s.memory.Recall(ctx, req)
	return &reefv1.EntryList{Entries: entries}, err
}

func (s *memoryServer) List(ctx context.Context, req *reefv1.ListRequest) (*reefv1.EntryList, error) {
	entries, err := s.memory.List(ctx, req)
	return &reefv1.EntryList{Entries: entries}, err
}

func (s *memoryServer) Forget(ctx context.Context, req *reefv1.ForgetRequest) (*reefv1.ForgetResponse, error) {
	found, err := s.memory.Forget(ctx, req)
	return &reefv1.ForgetResponse{Found: found}, err
}

func lacksCall(name string) error {
	return reefv1.Lacks(name, "this memory backend has no %s", name)
}

func (s *memoryServer) Get(ctx context.Context, req *reefv1.ForgetRequest) (*reefv1.Entry, error) {
	ledger, ok := s.memory.(Ledger)
	if !ok {
		return nil, lacksCall("Get")
	}
	entry, err := ledger.Get(ctx, req.GetScope(), req.GetKey())
	if entry == nil && err == nil {
		err = reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_NOT_FOUND, "no memory has the key %q", req.GetKey())
	}
	return entry, err
}

func (s *memoryServer) Count(ctx context.Context, _ *reefv1.Empty) (*reefv1.MemoryCounts, error) {
	ledger, ok := s.memory.(Ledger)
	if !ok {
		return nil, lacksCall("Count")
	}
	counts, err := ledger.Count(ctx)
	return &reefv1.MemoryCounts{Counts: counts}, err
}

func (s *memoryServer) StoreAll(ctx context.Context, batch *reefv1.StoreBatch) (*reefv1.Empty, error) {
	if store, ok := s.memory.(BatchStore); ok {
		return &reefv1.Empty{}, store.StoreAll(ctx, batch.GetEntries())
	}
	return nil, lacksCall("StoreAll")
}

func (s *memoryServer) ListUnindexed(ctx context.Context, req *reefv1.UnindexedRequest) (*reefv1.Unindexed, error) {
	if index, ok := s.memory.(VectorIndex); ok {
		return index.ListUnindexed(ctx, req)
	}
	return nil, lacksCall("ListUnindexed")
}

func (s *memoryServer) Index(ctx context.Context, req *reefv1.IndexRequest) (*reefv1.Empty, error) {
	if index, ok := s.memory.(VectorIndex); ok {
		return &reefv1.Empty{}, index.Index(ctx, req)
	}
	return nil, lacksCall("Index")
}
