package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/host/internal/memory"
	"github.com/reef/reef/proto/reefv1"
)

func (m *memoryCommands) export(ctx context.Context, service *control.Service, _ []string) error {
	scopes := []string{m.query.GetScope()}
	if m.query.GetScope() == "" {
		stats, err := service.CountMemories(ctx)
		if err != nil {
			return err
		}
		m.tellNotes(stats.GetNotes())
		scopes = nil
		for _, count := range stats.GetCounts() {
			scopes = append(scopes, count.GetScope())
		}
		slices.Sort(scopes)
	}
	for _, scope := range slices.Compact(scopes) {
		records, err := m.chosen(ctx, service, scope)
		if err != nil {
			return err
		}
		slices.Reverse(records) // An import then keeps the order of those of one second.
		if err := memory.WriteLines(os.Stdout, records); err != nil {
			return err
		}
	}
	return nil
}

func (m *memoryCommands) load(ctx context.Context, service *control.Service, args []string) error {
	records, err := interruptible(ctx, func() ([]*reefv1.MemoryRecord, error) {
		var in io.Reader = os.Stdin
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return nil, err
			}
			defer file.Close()
			in = file
		}
		return memory.ReadLines(in)
	})
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	if m.query.GetScope() != "" && slices.ContainsFunc(records, func(r *reefv1.MemoryRecord) bool { return r.GetScope() != records[0].GetScope() }) {
		return errors.New("nothing was imported: --scope would merge the file's several scopes; leave it out, or export one scope")
	}
	for _, r := range records {
		r.Scope = cmp.Or(m.query.GetScope(), r.GetScope())
	}
	if _, err := service.ImportMemories(ctx, &reefv1.MemoryRecords{Records: records}); err != nil {
		return err
	}
	fmt.Printf("Imported %s.\n", memories(len(records)))
	if err := m.reindex(ctx, service, nil); err != nil && status.Code(err) != codes.FailedPrecondition {
		m.tell("note: some are found by keyword only until `host memory reindex` has run: %v", err)
	}
	return nil
}

func (m *memoryCommands) reindex(ctx context.Context, service *control.Service, _ []string) error {
	var done uint32
	var shown time.Time
	for {
		progress, err := service.IndexMemories(ctx, nil)
		m.tellNotes(progress.GetNotes())
		if done += progress.GetIndexed(); err != nil {
			if done > 0 {
				m.tell("The %d that were indexed are kept, and `host memory reindex` goes on from there.", done)
			}
			return err
		}
		if progress.GetLeft() == 0 || progress.GetIndexed() == 0 {
			fmt.Printf("Indexed %s; %d left.\n", memories(int(done)), progress.GetLeft())
			return nil
		}
		if time.Since(shown) > time.Second {
			shown = time.Now()
			m.tell("Indexed %d of %d…", done, done+progress.GetLeft())
		}
	}
}
