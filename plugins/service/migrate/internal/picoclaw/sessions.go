package picoclaw

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

type message struct {
	Role, Content string
	CreatedAt     time.Time `json:"created_at"`
}

// session is NAME.meta.json, beside the messages in NAME.jsonl. Earlier versions have it all in NAME.json.
type session struct {
	Key, Summary string
	Updated      time.Time
	UpdatedAt    time.Time `json:"updated_at"`
	Messages     []message
	Scope        struct {
		Channel string
		Values  map[string]string
	}
}

func (r *reader) readSessions(agent *plan.Agent, workspace string) {
	entries, err := os.ReadDir(filepath.Join(workspace, "sessions"))
	source.Failed(r.Plan, "sessions", err)
	for _, entry := range entries {
		name := filepath.Join("sessions", entry.Name())
		stem, isLines := strings.CutSuffix(name, ".jsonl")
		var s session
		if isLines {
			source.Failed(r.Plan, stem+".meta.json", readJSON(workspace, stem+".meta.json", &s))
		} else if stem = strings.TrimSuffix(name, ".json"); stem == name || strings.HasSuffix(stem, ".meta") ||
			source.Exists(filepath.Join(workspace, stem+".jsonl")) || source.Failed(r.Plan, name, readJSON(workspace, name, &s)) {
			continue
		}
		at := cmp.Or(s.UpdatedAt, s.Updated)
		c := plan.Conversation{ID: filepath.Base(stem), Messages: func() ([]plan.Message, error) { return readMessages(workspace, name, at) }}
		c.Channel, c.Chat = s.chat()
		agent.Conversations = append(agent.Conversations, c)
		if s.Summary != "" { // It is all that is left of the older messages.
			agent.Memories = append(agent.Memories, plan.Memory{Key: "summary of " + c.ID, Content: s.Summary, Category: "conversation", Person: s.person(), Unplaced: s.person() == "", Time: at})
		}
	}
}

// chat is where a session goes on, if it is all of one chat's. PicoClaw stores ids in lower case, so only numbers will do.
func (s *session) chat() (channel, chat string) {
	if parts := strings.Split(s.Key, ":"); len(parts) == 5 && parts[0] == "agent" { // agent:ID:CHANNEL:KIND:CHAT
		channel, chat = parts[2], parts[4]
	} else if len(s.Scope.Values) == 1 {
		channel = s.Scope.Channel
		_, chat, _ = strings.Cut(s.Scope.Values["chat"], ":")
	}
	if chat == "" || strings.Trim(chat, "-/0123456789") != "" {
		return "", ""
	}
	return channel, chat
}

// person is whose memory a session's summary becomes, or "" if that is unknown.
func (s *session) person() string {
	switch channel, chat := s.chat(); {
	case chat == "":
		return ""
	case channel == "telegram" && chat[0] != '-':
		return channel + ":" + chat
	default:
		return channel + ":group:" + chat
	}
}

func readMessages(workspace, name string, updated time.Time) (messages []plan.Message, err error) {
	add := func(m message) { messages = source.Append(messages, m.Role, m.Content, cmp.Or(m.CreatedAt, updated)) }
	if filepath.Ext(name) == ".json" {
		var s session
		err = readJSON(workspace, name, &s)
		for _, m := range s.Messages {
			add(m)
		}
		return messages, err
	}
	path, err := source.Inside(workspace, filepath.Join(workspace, name))
	if err == nil {
		_, err = source.JSONLines(path, add)
	}
	return messages, err
}
