package tasks

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

// record is a row of the table.
type record struct {
	id, result string
	owner      int64
}

func (t *Tasks) records(ctx context.Context, where string, args ...any) ([]record, error) {
	return store.Collect(ctx, t.DB, func(rows *sql.Rows, r *record) error { return rows.Scan(&r.id, &r.result, &r.owner) },
		"SELECT id, result, owner FROM tasks JOIN sessions ON id = session WHERE "+where, args...)
}

func (t *Tasks) status(ctx context.Context, user bench.User) (string, error) {
	place, err := t.Places.Place(ctx, user, "")
	if err != nil {
		return "", err
	}
	used, err := store.Column[string](ctx, t.DB, `SELECT runtime || ' in ' || dir FROM sessions WHERE owner = ? AND kind = ? AND project = '' AND command = ''
		GROUP BY runtime, dir ORDER BY max(updated_at) DESC LIMIT 10`, user.ID, bench.Chat)
	if err != nil {
		return "", err
	}
	latest, err := t.records(ctx, "owner = ? ORDER BY updated_at DESC LIMIT 10", user.ID)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Folders are below %s. Used lately: %q\nThe latest tasks: %d\n", place.Base(), used, len(latest))
	for _, r := range latest {
		session, err := t.Sessions.Get(ctx, user.ID, r.id)
		if err != nil {
			continue // It has just been deleted.
		}
		fmt.Fprintf(&text, "\nTask %s, %q: %s\n%s\n%s\n", r.id, session.Name, t.Chats.State(r.id), t.heading(session), r.result)
		for _, q := range t.Chats.Questions(r.id) {
			fmt.Fprintf(&text, "Open question %s: %s\n", q.ID, clip.Shorten(spell(q.Tool), maxReported))
		}
	}
	return text.String(), nil
}
