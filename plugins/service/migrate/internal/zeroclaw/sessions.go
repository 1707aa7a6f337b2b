package zeroclaw

import (
	"context"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// readSessions reads those in SQLite, the latest first, and then those in files.
func (r *reader) readSessions(ctx context.Context) {
	// A key is the channel, the chat and the sender. Only Telegram's says whether the chat is private.
	private, seen := regexp.MustCompile(`^telegram_(\d+)(?:_|$)`), map[string]bool{}
	add := func(agent *plan.Agent, c plan.Conversation, key string) {
		if match := private.FindStringSubmatch(key); match != nil {
			c.Channel, c.Chat = "telegram", match[1]
		}
		if !seen[c.ID] {
			seen[c.ID], agent.Conversations = true, append(agent.Conversations, c)
		}
	}
	if db := r.open(ctx, "sessions", "sessions.db"); db != nil && db.Has(ctx, "session_metadata") {
		source.Failed(r.Plan, "some of sessions.db", db.Each(ctx, func(row source.Row) {
			key, place := row["session_key"], row["session_key"]
			if channel, _, _ := strings.Cut(row["channel_id"], "."); row["room_id"] != "" {
				place = channel + "_" + row["room_id"]
			}
			add(r.agent(row["agent_alias"]), plan.Conversation{ID: key, Title: row["name"], Messages: func() ([]plan.Message, error) { return fromDB(ctx, db, key) }}, place)
		}, "SELECT * FROM session_metadata ORDER BY last_activity DESC"))
	}
	for _, pattern := range []string{"sessions/*.jsonl", "sessions/archive/*.jsonl"} {
		found, _ := fs.Glob(os.DirFS(r.data), pattern) // The pattern is valid.
		for _, name := range found {
			if file, key := r.state(name), strings.TrimSuffix(path.Base(name), ".jsonl"); file != "" {
				add(r.Agents[0], plan.Conversation{ID: key, Messages: func() ([]plan.Message, error) { return fromFile(file) }}, key)
			}
		}
	}
	if r.state("sessions", "acp-sessions.db") != "" {
		r.Leave("sessions/acp-sessions.db", "an editor's sessions aren't read")
	}
}

func fromDB(ctx context.Context, db *source.DB, key string) (messages []plan.Message, err error) {
	err = db.Each(ctx, func(row source.Row) {
		messages = source.Append(messages, row["role"], spoken(row["content"]), moment(row["created_at"]))
	}, "SELECT role, content, created_at FROM sessions WHERE session_key = ? ORDER BY id", key)
	return messages, err
}

func fromFile(file string) (messages []plan.Message, err error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	_, err = source.JSONLines(file, func(line struct{ Role, Content string }) {
		messages = source.Append(messages, line.Role, spoken(line.Content), info.ModTime())
	})
	return messages, err
}

// spoken is "" for the tool calls and results that ZeroClaw stores as messages. Those hold strangers' text.
func spoken(content string) string {
	if strings.HasPrefix(content, "[Tool results]") || strings.HasPrefix(content, "{") && strings.Contains(content, `"tool_calls":`) {
		return ""
	}
	return content
}
