package main

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
)

type memoryQuery struct {
	Query    string `query:"query" doc:"Gives the 50 best matches, of any category"`
	Category string `query:"category"`
}

type memoryEntry struct {
	ID        string   `json:"id" doc:"The same as key"`
	Key       string   `json:"key"`
	Content   string   `json:"content"`
	Category  string   `json:"category"`
	Timestamp string   `json:"timestamp"`
	SessionID *string  `json:"session_id"`
	Score     *float64 `json:"score"`
}

func entryOf(r *reefv1.MemoryRecord) memoryEntry {
	entry := memoryEntry{r.GetKey(), r.GetKey(), r.GetContent(), r.GetCategory(), r.GetUpdatedAt(), orNull(r.GetConversation()), nil}
	if r.GetScore() != 0 {
		entry.Score = new(r.GetScore())
	}
	return entry
}

type memoryEntries struct {
	Entries []memoryEntry `json:"entries"`
}

type newMemory struct {
	Key      string `json:"key"`
	Content  string `json:"content"`
	Category string `json:"category,omitempty" default:"core"`
}

func (s *server) memoryRoutes(t table) {
	route(t, "GET /memory", "List or search the owner's memories", s.listMemories)
	route(t, "POST /memory", "Store a memory", func(ctx context.Context, in *with[newMemory]) (outcome, error) {
		record := &reefv1.MemoryRecord{Key: in.Body.Key, Content: in.Body.Content, Category: in.Body.Category}
		_, err := s.control.ImportMemories(ctx, &reefv1.MemoryRecords{Records: []*reefv1.MemoryRecord{record}})
		return outcome{Status: statusOK}, err
	})
	route(t, "DELETE /memory/{id}", "Forget a memory", s.forget)
}

func (s *server) listMemories(ctx context.Context, in *memoryQuery) (memoryEntries, error) {
	if in.Query != "" {
		found, err := s.control.SearchMemories(ctx, &reefv1.MemorySearch{Text: in.Query, Limit: 50})
		return memoryEntries{mapped(found.GetRecords(), entryOf)}, err
	}
	var all []*reefv1.MemoryRecord
	for {
		page, err := s.control.ListMemories(ctx, &reefv1.MemoryQuery{Category: in.Category, Offset: uint32(len(all)), Limit: 500})
		if len(page.GetRecords()) == 0 {
			return memoryEntries{mapped(all, entryOf)}, err
		}
		all = append(all, page.GetRecords()...)
	}
}

func (s *server) forget(ctx context.Context, in *byID) (outcome, error) {
	_, err := s.control.DeleteMemory(ctx, &reefv1.MemoryKey{Key: in.ID})
	if status.Code(err) == codes.NotFound {
		return outcome{Status: statusOK, Deleted: new(false)}, nil
	}
	return outcome{Status: statusOK, Deleted: new(true)}, err
}
