package copaw

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

func chatsFile() string { return cmp.Or(os.Getenv("COPAW_CHATS_FILE"), "chats.json") }

// readConversations takes every transcript. The list of chats only gives titles and addresses.
func (r *reader) readConversations(a *agent) {
	unsafe, chats := regexp.MustCompile(`[\\/:*?"<>|]`), map[string]*source.Node{}
	for _, chat := range r.optional(filepath.Join(a.dir, chatsFile())).At("chats").Items() {
		name := chat.At("session_id").Text()
		if user := chat.At("user_id").Text(); user != "" {
			name = user + "_" + name
		}
		chats[unsafe.ReplaceAllString(name, "--")] = chat
	}
	for _, path := range source.Files(r.Plan, filepath.Join(a.dir, "sessions"), ".json") {
		id := strings.TrimSuffix(filepath.Base(path), ".json")
		chat := chats[id]
		user := chat.At("user_id").Text()
		c := plan.Conversation{ID: id, Title: chat.At("name").Text(), Messages: func() ([]plan.Message, error) { return transcript(path) }}
		// CoPaw keeps a transcript for each person in a group, so only a private chat can go on.
		if chat.At("channel").Text() == "telegram" && address(chat.At("session_id").Text()) == user {
			c.Channel, c.Chat = "telegram", user
		}
		a.Conversations = append(a.Conversations, c)
	}
}

type message struct {
	Role, Timestamp string
	Content         any
}

// UnmarshalJSON takes a message with its marks, or alone as the first versions saved it.
func (m *message) UnmarshalJSON(data []byte) error {
	type plain message
	if data[0] == '[' {
		return json.Unmarshal(data, &[]any{(*plain)(m)})
	}
	return json.Unmarshal(data, (*plain)(m))
}

func transcript(path string) (messages []plan.Message, err error) {
	var state struct {
		Agent struct {
			Memory struct {
				Content []message
				Summary string `json:"_compressed_summary"`
			}
		}
	}
	if err := source.JSON(path, &state); err != nil {
		return nil, err
	}
	for _, m := range state.Agent.Memory.Content {
		said := plan.Message{FromAgent: m.Role == "assistant", Text: source.Said(m.Content)}
		said.Time, _ = time.ParseInLocation(time.DateTime, m.Timestamp, time.Local) // It may have none.
		if !said.FromAgent {
			said.Text = withoutGuidance(said.Text)
		}
		if said.Text != "" && (said.FromAgent || m.Role == "user") {
			messages = append(messages, said)
		}
	}
	if summary := state.Agent.Memory.Summary; summary != "" {
		opening := plan.Message{Text: "[A summary of the conversation so far]\n" + summary}
		if len(messages) > 0 {
			opening.Time = messages[0].Time
		}
		messages = append([]plan.Message{opening}, messages...)
	}
	return messages, nil
}

// withoutGuidance drops what CoPaw puts before a new agent's first message.
func withoutGuidance(text string) string {
	if strings.HasPrefix(text, "# BOOTSTRAP MODE\n") || strings.HasPrefix(text, "# 引导模式\n") {
		if _, typed, found := strings.Cut(text, "\n---\n"); found {
			return strings.TrimSpace(typed)
		}
	}
	return text
}
