package memory

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/reef/reef/proto/reefv1"
)

// What every backend can hold. The longest line has room for content that is all escapes.
const maxContentBytes, maxNameBytes, maxLineBytes = 60_000, 1000, 1 << 20

// Records shows entries as people see them.
func Records(scope string, entries ...*reefv1.Entry) (records []*reefv1.MemoryRecord) {
	for _, e := range entries {
		records = append(records, &reefv1.MemoryRecord{
			Scope: scope, Key: e.GetKey(), Content: e.GetContent(), Category: e.GetCategory(), Conversation: e.GetConversation(),
			UpdatedAt: time.Unix(e.GetUpdatedAt(), 0).UTC().Format(time.RFC3339), Score: e.GetScore(),
		})
	}
	return records
}

func entryOf(r *reefv1.MemoryRecord) (*reefv1.Entry, error) {
	entry := &reefv1.Entry{Key: r.GetKey(), Content: r.GetContent(), Category: cmp.Or(r.GetCategory(), "core"), Conversation: r.GetConversation()}
	switch {
	case strings.TrimSpace(r.GetKey()) == "" || strings.TrimSpace(r.GetContent()) == "":
		return nil, errors.New(`it needs both "key" and "content"`)
	case len(r.GetContent()) > maxContentBytes:
		return nil, fmt.Errorf("its content is %d bytes long, and may have %d", len(r.GetContent()), maxContentBytes)
	case max(len(r.GetScope()), len(r.GetKey()), len(r.GetCategory()), len(r.GetConversation())) > maxNameBytes:
		return nil, fmt.Errorf("its scope, key, category and conversation may have %d bytes each", maxNameBytes)
	case r.GetUpdatedAt() == "":
		return entry, nil
	}
	at, err := time.Parse(time.RFC3339, r.GetUpdatedAt())
	if err != nil {
		return nil, errors.New(`its "updated_at" must be like 2030-03-01T09:00:00Z`)
	}
	entry.UpdatedAt = at.Unix()
	return entry, nil
}

// Import checks all records, and then stores them in order, leaving their vectors for later. Those without a scope are the caller's.
func (c *Client) Import(ctx context.Context, records []*reefv1.MemoryRecord) error {
	requests := make([]*reefv1.StoreRequest, len(records))
	for i, record := range records {
		entry, err := entryOf(record)
		if err != nil {
			return fmt.Errorf("record %d is wrong, so nothing was imported: %w", i+1, err)
		}
		requests[i] = &reefv1.StoreRequest{Scope: cmp.Or(record.GetScope(), c.caller.MemoryScope()), Entry: entry}
	}
	const batchSize = 500 // Of the longest entries, that is half of what a call may carry.
	stored := 0
	for batch := range slices.Chunk(requests, batchSize) {
		if _, err := c.StoreAll(ctx, &reefv1.StoreBatch{Entries: batch}); err == nil {
			stored += len(batch)
			continue
		}
		for _, req := range batch { // The backend lacks that call, or this finds the entry at fault.
			if _, err := c.MemoryClient.Store(ctx, req); err != nil {
				return fmt.Errorf("%q couldn't be stored, after %d of %d memories were (importing again repeats none): %w", req.GetEntry().GetKey(), stored, len(records), err)
			}
			stored++
		}
	}
	return nil
}

// ReadLines reads and checks records, one JSON object on each line.
func ReadLines(file io.Reader) (records []*reefv1.MemoryRecord, err error) {
	lines, number := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop))), 1
	lines.Buffer(nil, maxLineBytes)
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		record := &reefv1.MemoryRecord{}
		if err := protojson.Unmarshal(lines.Bytes(), record); err != nil {
			_, cause, _ := strings.Cut(err.Error(), "): ") // What comes before is a position that always says line 1.
			return nil, fmt.Errorf(`line %d is not like {"key": "…", "content": "…"}: %s`, number, cmp.Or(cause, "it ends too soon"))
		}
		if _, err := entryOf(record); err != nil {
			return nil, fmt.Errorf("line %d is wrong: %w", number, err)
		}
		records = append(records, record)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than 1 MiB; put each memory on a line of its own", number)
	}
	return records, lines.Err()
}

// WriteLines writes what [ReadLines] reads.
func WriteLines(file io.Writer, records []*reefv1.MemoryRecord) error {
	out := bufio.NewWriter(file)
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for _, record := range records {
		if err := lines.Encode(record); err != nil {
			return err
		}
	}
	return out.Flush()
}
