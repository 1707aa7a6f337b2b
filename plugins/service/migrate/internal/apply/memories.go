package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/proto/reefv1"
)

// The first two are what every memory backend holds.
const maxContent, maxName, memoryBatch = 60_000, 1000, 500

// valid is text as the protocol and the databases take it.
func valid(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}

func memoryThing(r *reefv1.MemoryRecord) thing {
	if r.GetScope() == "" {
		return thing{memories, r.GetKey()}
	}
	return thing{memories, r.GetKey() + " of " + r.GetScope()}
}

func (a *agent) bringMemories(ctx context.Context) error {
	ctx = a.addressed(ctx)
	records := a.memoryRecords()
	inUse, err := a.scopesInUse(ctx, records)
	if err != nil {
		return a.refused(ctx, thing{memories, fmt.Sprintf("entries (%d)", len(records))}, err)
	}
	for batch := range slices.Chunk(records, memoryBatch) {
		var fresh []*reefv1.MemoryRecord
		for _, record := range batch {
			if wanted, err := a.wantsMemory(ctx, record, inUse[record.GetScope()]); err != nil {
				return err
			} else if wanted {
				fresh = append(fresh, record)
			}
		}
		if err := a.storeMemories(ctx, fresh); err != nil {
			return err
		}
	}
	return nil
}

// memoryRecords cuts a long entry into parts, and tells apart those that share a key.
func (a *agent) memoryRecords() (records []*reefv1.MemoryRecord) {
	uses, unplaced, servedOthers, owners := map[thing]int{}, 0, a.servedOthers(), texts(a.inForce(ownerKey))
	for _, m := range a.Memories {
		if m.Unplaced && servedOthers {
			unplaced++
			continue
		} else if slices.Contains(owners, m.Person) {
			m.Person = ""
		}
		if max(len(m.Key)+len(" (999999)"), len(m.Category), len(m.Person)) > maxName {
			a.leave(thing{memories, fmt.Sprintf("%.40s…", m.Key)}, "a key, a category and a scope may have 1,000 bytes each")
			continue
		}
		for _, part := range parts(valid(m.Content)) {
			record := recordOf(m, part)
			it := memoryThing(record)
			if uses[it]++; uses[it] > 1 {
				record.Key += fmt.Sprintf(" (%d)", uses[it])
			}
			records = append(records, record)
		}
	}
	if unplaced > 0 {
		a.leave(thing{memories, fmt.Sprintf("entries from chats (%d)", unplaced)}, "they may be other people's, and the source doesn't say whose")
	}
	return records
}

func recordOf(m plan.Memory, content string) *reefv1.MemoryRecord {
	record := &reefv1.MemoryRecord{Scope: valid(m.Person), Key: cmp.Or(strings.TrimSpace(valid(m.Key)), digest(content)), Content: content, Category: valid(m.Category)}
	if m.Time.Unix() > 0 && m.Time.Before(time.Now()) {
		record.UpdatedAt = m.Time.UTC().Format(time.RFC3339)
	}
	return record
}

func parts(text string) (all []string) {
	for text != "" {
		end := min(len(text), maxContent)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		if strings.TrimSpace(text[:end]) != "" {
			all = append(all, text[:end])
		}
		text = text[end:]
	}
	return all
}

// scopesInUse spares a new home a question for each entry.
func (a *agent) scopesInUse(ctx context.Context, records []*reefv1.MemoryRecord) (map[string]bool, error) {
	inUse := map[string]bool{}
	for _, record := range records {
		if _, asked := inUse[record.GetScope()]; asked || a.absent {
			continue
		}
		some, err := a.control.ListMemories(ctx, &reefv1.MemoryQuery{Scope: record.GetScope(), Limit: 1})
		if err != nil {
			return nil, err
		}
		inUse[record.GetScope()] = len(some.GetRecords()) > 0
	}
	return inUse, nil
}

func (a *agent) wantsMemory(ctx context.Context, record *reefv1.MemoryRecord, mayExist bool) (bool, error) {
	it, mark, held := memoryThing(record), digest(record.GetContent()), ""
	if a.recall(it) == mark { // Whatever has become of it, nothing is to be done.
		held = mark
	} else if mayExist {
		found, err := a.control.GetMemory(ctx, &reefv1.MemoryKey{Scope: record.GetScope(), Key: record.GetKey()})
		if err == nil {
			held = digest(found.GetContent())
		} else if status.Code(err) != codes.NotFound {
			return false, err
		}
	}
	return a.wanted(it, mark, held)
}

func (a *agent) storeMemories(ctx context.Context, records []*reefv1.MemoryRecord) error {
	if len(records) > 0 && !a.report.DryRun {
		if _, err := a.control.ImportMemories(ctx, &reefv1.MemoryRecords{Records: records}); err != nil {
			return err
		}
	}
	for _, record := range records {
		if err := a.brought(memoryThing(record), digest(record.GetContent())); err != nil {
			return err
		}
	}
	return nil
}
