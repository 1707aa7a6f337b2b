package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// session is what OpenClaw knows of a conversation, apart from its transcript.
type session struct {
	key   string
	entry *source.Node
}

func (r *reader) readConversations(ctx context.Context, a *agent) {
	dir := filepath.Join(r.home, "agents", a.name, "sessions")
	current := map[string]session{}
	for key, entry := range source.OptionalTree(r.Plan, filepath.Join(dir, "sessions.json")).Fields() {
		current[entry.At("sessionId").Text()] = session{key, entry}
	}
	r.each(ctx, a.db, "session_nodes", "", func(row source.Row) {
		current[row["current_session_id"]] = session{row["session_key"], r.document("the session "+row["session_key"], row["entry_json"])}
	})
	seen, runs, packed := map[string]bool{}, 0, 0
	add := func(id, key string, messages func() ([]plan.Message, error)) {
		if key = cmp.Or(current[id].key, key); strings.Contains(key, ":cron:") || strings.Contains(key, ":subagent:") || strings.HasSuffix(key, ":heartbeat") {
			runs++
		} else if !seen[id] {
			a.Conversations = append(a.Conversations, current[id].conversation(id, key, messages))
		}
		seen[id] = true
	}
	r.each(ctx, a.db, "session_windows", "ORDER BY created_at", func(row source.Row) {
		id := row["session_id"]
		add(id, row["session_key"], func() ([]plan.Message, error) { return storedTranscript(ctx, a.db, id) })
	})
	r.each(ctx, a.db, "session_transcript_cold_archives", "", func(source.Row) { packed++ })
	for _, path := range source.Files(r.Plan, dir, "") {
		id, ending, _ := strings.Cut(filepath.Base(path), ".")
		if strings.HasSuffix(ending, ".zst") && !strings.Contains(ending, "deleted") {
			packed++
		} else if ending == "jsonl" || strings.HasPrefix(ending, "jsonl.reset.") {
			id, _, _ = strings.Cut(id, "-topic-")
			add(id, "", func() ([]plan.Message, error) { return fileTranscript(path) })
		}
	}
	if runs > 0 {
		r.Leave(fmt.Sprintf("%s's transcripts of jobs, heartbeats and sub-agents (%d)", a.name, runs), "only conversations with people are brought")
	}
	if packed > 0 {
		r.Leave(fmt.Sprintf("%s's archived transcripts (%d)", a.name, packed), "OpenClaw has packed them away")
	}
}

// conversation goes on in its chat only if it was that chat's alone. OpenClaw's main session mixes all private chats.
func (s session) conversation(id, key string, messages func() ([]plan.Message, error)) plan.Conversation {
	c := plan.Conversation{ID: id, Title: cmp.Or(s.entry.At("label").Text(), s.entry.At("displayName").Text(), key), Messages: messages}
	if parts := strings.Split(s.key, ":"); len(parts) == 5 && slices.Contains([]string{"telegram:direct", "telegram:dm", "telegram:group", "discord:channel"}, parts[2]+":"+parts[3]) {
		c.Channel, c.Chat = parts[2], parts[4]
	}
	return c
}

// event is a line of a transcript.
type event struct {
	Type      string
	Timestamp any
	Message   struct {
		Role    string
		Content any
	}
}

type transcript []plan.Message

// wrapping matches what OpenClaw puts around a person's words for the model: blocks about the sender and the chat, and the time.
var wrapping = sync.OnceValue(func() *regexp.Regexp {
	const fence = "```"
	return regexp.MustCompile(`\A(?:[^\n]*(?:\(untrusted[^\n]*\):|⟦openclaw:ctx⟧)\n` + fence + `json\n(?s:.*?)\n` + fence + `\s*|\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] *)+`)
})

func (t *transcript) add(e event) {
	m := plan.Message{FromAgent: e.Message.Role == "assistant", Text: source.Said(e.Message.Content), Time: moment(fmt.Sprint(e.Timestamp))}
	if m.FromAgent {
		m.Text = strings.TrimSpace(strings.TrimPrefix(m.Text, "[[reply_to_current]]"))
	} else {
		m.Text = m.Text[len(wrapping().FindString(m.Text)):]
	}
	if e.Type == "message" && m.Text != "" && (m.FromAgent || e.Message.Role == "user") {
		*t = append(*t, m)
	}
}

func fileTranscript(path string) ([]plan.Message, error) {
	var t transcript
	damaged, err := source.JSONLines(path, t.add)
	if err == nil && damaged > 0 && len(t) == 0 {
		err = fmt.Errorf("%s is damaged", path)
	}
	return t, err
}

func storedTranscript(ctx context.Context, db *source.DB, id string) ([]plan.Message, error) {
	const largestEvent = 64 << 20
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(largestEvent))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	var (
		t      transcript
		damage error
	)
	err = db.Each(ctx, func(row source.Row) {
		var e event
		text, failure := []byte(row["event_json"]), error(nil)
		if len(text) == 0 {
			text, failure = unpacker.DecodeAll([]byte(row["event_zstd"]), nil)
		}
		if failure != nil || !json.Valid(text) {
			damage = fmt.Errorf("its event %s is damaged", row["seq"])
		} else if json.Unmarshal(text, &e) == nil { // Other kinds of event have other shapes.
			t.add(e)
		}
	}, "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", id)
	return t, cmp.Or(err, damage)
}

// moment reads a time in RFC 3339, in UTC without a zone, or in milliseconds. Anything else is no time.
func moment(text string) time.Time {
	if milliseconds, err := strconv.ParseFloat(text, 64); err == nil {
		return time.UnixMilli(int64(milliseconds)).UTC()
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, _ = time.Parse(time.RFC3339, text+"Z")
	}
	return at
}
