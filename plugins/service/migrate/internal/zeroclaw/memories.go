package zeroclaw

import (
	"context"
	"path/filepath"
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// open gives nil if there is no such database, or it can't be read.
func (r *reader) open(ctx context.Context, parts ...string) *source.DB {
	path := r.state(parts...)
	if path == "" {
		return nil
	}
	db, err := source.OpenDB(ctx, path)
	if r.failed(filepath.Join(parts...), err) {
		return nil
	}
	r.Open = append(r.Open, db)
	return db
}

// moment is zero for what isn't a time.
func moment(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}

// readMemories reads the SQLite backend. The Markdown one is files of the workspace.
func (r *reader) readMemories(ctx context.Context) {
	db := r.open(ctx, "memory", "brain.db")
	if db == nil || !db.Has(ctx, "memories") {
		return
	}
	aliases := map[string]string{}
	if db.Has(ctx, "agents") {
		r.failed("the agents of brain.db", db.Each(ctx, func(row source.Row) { aliases[row["id"]] = row["alias"] }, "SELECT id, alias FROM agents"))
	}
	r.failed("some of brain.db", db.Each(ctx, func(row source.Row) {
		if agent := r.owner(aliases[row["agent_id"]]); row["superseded_by"] == "" {
			agent.Memories = append(agent.Memories, plan.Memory{Key: row["key"], Content: row["content"], Category: row["category"], Time: moment(row["updated_at"])})
		}
	}, "SELECT * FROM memories ORDER BY rowid"))
	r.Enforced = append(r.Enforced, "Memories are kept apart by person. Those that ZeroClaw shared among all are now the owner's alone")
}
