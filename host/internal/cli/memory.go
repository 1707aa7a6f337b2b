package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

// memoryCommands holds the flags of `host memory`.
type memoryCommands struct {
	*app
	query reefv1.MemoryQuery
	found uint32
	yes   bool
}

func (a *app) memory() *cobra.Command {
	m := &memoryCommands{app: a}
	list := a.listing("list", "List memories, newest first", m.list)
	list.Flags().Uint32Var(&m.query.Limit, "limit", 50, "show at most this `many`, or 0 for all")
	list.Flags().Uint32Var(&m.query.Offset, "offset", 0, "skip this `many`")
	search := a.listing("search TEXT", "Search memories as the agent does, and show their scores", m.search)
	search.Flags().Uint32Var(&m.found, "limit", 10, "show at most this `many`")
	wipe := a.command("clear", "Delete a scope's memories, or those that the flags choose", m.clear)
	wipe.Flags().BoolVarP(&m.yes, "yes", "y", false, "don't ask")
	wipe.PreRunE = func(cmd *cobra.Command, _ []string) error { // As when a script's variable is unset.
		for _, name := range []string{"scope", "category", "session", "key"} {
			if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s is empty, so nothing was deleted; give it a value, or leave it out", name)
			}
		}
		return nil
	}
	export := a.command("export", "Print the memories of all scopes as JSON lines", m.export)
	for _, cmd := range []*cobra.Command{list, wipe, export} {
		cmd.Flags().StringVar(&m.query.Category, "category", "", "only those of this `category`")
		cmd.Flags().StringVar(&m.query.Conversation, "session", "", "only those stored in this `conversation`")
		cmd.Flags().StringVar(&m.query.KeyPrefix, "key", "", "only those whose key starts with this `prefix`")
	}
	scoped := []*cobra.Command{
		list, search, wipe, export,
		a.listing("get KEY", "Show one memory in full", m.get),
		a.command("forget KEY", "Delete one memory", m.forget),
		a.command("import FILE", "Store the memories of an export (- for piped input), replacing those with the same keys", m.load),
	}
	for _, cmd := range scoped {
		cmd.Flags().StringVar(&m.query.Scope, "scope", "", "a person's or group's `scope`, as stats names it")
	}
	return group("memory", "Search, change and move long-term memories", append(scoped,
		a.listing("stats", "Count the memories of each scope", m.stats),
		a.command("reindex", "Give every memory a vector of the configured embedding model", m.reindex))...)
}

func (m *memoryCommands) tellNotes(notes []string) {
	for _, note := range notes {
		m.tell("note: %s", note)
	}
}

func memoryRow(first string, r *reefv1.MemoryRecord) []string {
	return []string{first, r.GetKey(), r.GetCategory(), clip.Line(r.GetContent(), 100)}
}

func (m *memoryCommands) list(ctx context.Context, service *control.Service, _ []string) error {
	found, err := service.ListMemories(ctx, &m.query)
	if err != nil {
		return err
	}
	return list(m.app, found.GetRecords(), "UPDATED KEY CATEGORY CONTENT", func(r *reefv1.MemoryRecord) []string { return memoryRow(r.GetUpdatedAt(), r) })
}

func (m *memoryCommands) search(ctx context.Context, service *control.Service, args []string) error {
	found, err := service.SearchMemories(ctx, &reefv1.MemorySearch{Scope: m.query.GetScope(), Text: args[0], Limit: m.found})
	if err != nil {
		return err
	}
	m.tellNotes(found.GetNotes())
	return list(m.app, found.GetRecords(), "SCORE KEY CATEGORY CONTENT", func(r *reefv1.MemoryRecord) []string {
		return memoryRow(fmt.Sprintf("%.2f", r.GetScore()), r)
	})
}

func (m *memoryCommands) get(ctx context.Context, service *control.Service, args []string) error {
	r, err := service.GetMemory(ctx, &reefv1.MemoryKey{Scope: m.query.GetScope(), Key: args[0]})
	if err != nil {
		return err
	}
	return m.show(r, func() error {
		err := table([][]string{{"Key", r.GetKey()}, {"Category", r.GetCategory()}, {"Updated", r.GetUpdatedAt()}, {"Session", cmp.Or(r.GetConversation(), "none")}})
		fmt.Println("\n" + visible(r.GetContent()))
		return err
	})
}

func (m *memoryCommands) stats(ctx context.Context, service *control.Service, _ []string) error {
	stats, err := service.GetMemoryStats(ctx, nil)
	if err != nil {
		return err
	}
	m.tellNotes(stats.GetNotes())
	return m.show(stats, func() error {
		total, rows := 0, [][]string{{}, {"SCOPE", "CATEGORY", "ENTRIES"}}
		for _, count := range stats.GetCounts() {
			total, rows = total+int(count.GetEntries()), append(rows, []string{count.GetScope(), count.GetCategory(), fmt.Sprint(count.GetEntries())})
		}
		vectors := "none, so the search is by keyword"
		if model := stats.GetEmbeddingModel(); stats.GetUnindexed() > 0 {
			vectors = fmt.Sprintf("%s, with %d to index (`host memory reindex`)", model, stats.GetUnindexed())
		} else if model != "" {
			vectors = model + ", all indexed"
		}
		return table(append([][]string{{"Backend", stats.GetBackend()}, {"Memories", fmt.Sprint(total)}, {"Vectors", vectors}}, rows...))
	})
}

func (m *memoryCommands) forget(ctx context.Context, service *control.Service, args []string) error {
	_, err := service.DeleteMemory(ctx, &reefv1.MemoryKey{Scope: m.query.GetScope(), Key: args[0]})
	if err == nil {
		fmt.Printf("Forgot %q.\n", args[0])
	}
	return err
}

// chosen gives all that the flags choose in a scope, whatever the default of list's --limit.
func (m *memoryCommands) chosen(ctx context.Context, service *control.Service, scope string) ([]*reefv1.MemoryRecord, error) {
	m.query.Scope, m.query.Limit = scope, 0
	found, err := service.ListMemories(ctx, &m.query)
	return found.GetRecords(), err
}

func (m *memoryCommands) clear(ctx context.Context, service *control.Service, _ []string) error {
	records, err := m.chosen(ctx, service, m.query.GetScope())
	if err != nil {
		return err
	}
	if len(records) > 0 && !m.yes {
		what := fmt.Sprintf("%s of the scope %q", memories(len(records)), records[0].GetScope())
		if stats, _ := service.CountMemories(ctx); stats.GetBackend() == "markdown" {
			what += ", with the notes written by hand among them,"
		}
		if !m.confirm(ctx, "Delete "+what+" for good?") {
			return fmt.Errorf("nothing was deleted; to delete %s without being asked, add --yes", what)
		}
	}
	deleted, err := m.deleteAll(ctx, service, records)
	if err != nil {
		return fmt.Errorf("only %d of %s were deleted: %w", deleted, memories(max(deleted, len(records))), err)
	}
	fmt.Printf("Deleted %s.\n", memories(deleted))
	return nil
}

// deleteAll goes on until the flags choose nothing, since deleting a note in a file can give another a new key.
func (m *memoryCommands) deleteAll(ctx context.Context, service *control.Service, records []*reefv1.MemoryRecord) (deleted int, err error) {
	for len(records) > 0 && err == nil {
		before := deleted
		for _, r := range records {
			if _, err = service.DeleteMemory(ctx, &reefv1.MemoryKey{Scope: r.GetScope(), Key: r.GetKey()}); err == nil {
				deleted++
			} else if status.Code(err) != codes.NotFound {
				return deleted, err
			}
		}
		if records, err = m.chosen(ctx, service, m.query.GetScope()); len(records) > 0 && deleted == before {
			return deleted, fmt.Errorf("the backend lists %q, but can't find it to delete it", records[0].GetKey())
		}
	}
	return deleted, err
}

func memories(count int) string {
	if count == 1 {
		return "1 memory"
	}
	return fmt.Sprint(count, " memories")
}
