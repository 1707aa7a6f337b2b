package zeroclaw

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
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
	if source.Failed(r.Plan, filepath.Join(parts...), err) {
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
		source.Failed(r.Plan, "the agents of brain.db", db.Each(ctx, func(row source.Row) { aliases[row["id"]] = row["alias"] }, "SELECT id, alias FROM agents"))
	}
	source.Failed(r.Plan, "some of brain.db", db.Each(ctx, func(row source.Row) {
		if agent := r.agent(aliases[row["agent_id"]]); row["superseded_by"] == "" {
			m := plan.Memory{Key: row["key"], Content: row["content"], Category: row["category"], Time: moment(row["updated_at"])}
			m.Person, m.Unplaced = whose(row)
			agent.Memories = append(agent.Memories, m)
		}
	}, "SELECT * FROM memories ORDER BY rowid"))
	r.Enforced = append(r.Enforced, "Memories are kept apart by person. Those that ZeroClaw shared among all are now the owner's alone")
}

// privateMessage matches the key of a saved message, which ends in its id. Only Telegram's says that the chat is private, and whose.
var privateMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^telegram_.*_telegram_(\d+)_\d+$`) })

// whose tells what ZeroClaw saved of someone's chat from what the terminal, or the model for everyone, stored.
func whose(row source.Row) (person string, unplaced bool) {
	if match := privateMessage().FindStringSubmatch(row["key"]); match != nil {
		return "telegram:" + match[1], false
	}
	return "", row["session_id"] != "" || row["category"] == "conversation" && !strings.HasPrefix(row["key"], "user_msg")
}
