package main

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/reef/reef/proto/reefv1"
)

const (
	usualChannel = "console"
	usualUser    = "default"
	keyPrefix    = "copaw/"
)

// chatKey is how CoPaw tells conversations apart. A session's name holds all of it, so that no index is needed.
type chatKey struct{ channel, user, session string }

func (k chatKey) name() string {
	channel, user := cmp.Or(k.channel, usualChannel), cmp.Or(k.user, usualUser)
	if usual := (chatKey{usualChannel, usualUser, k.session}); channel == usualChannel && user == usualUser && keyOf(k.session) == usual {
		return k.session
	}
	return keyPrefix + url.PathEscape(channel) + "/" + url.PathEscape(user) + "/" + k.session
}

func keyOf(name string) chatKey {
	if parts := strings.SplitN(name, "/", 4); len(parts) == 4 && parts[0]+"/" == keyPrefix {
		channel, _ := url.PathUnescape(parts[1])
		user, _ := url.PathUnescape(parts[2])
		if channel != "" && user != "" { // Or else something other than name made it.
			return chatKey{channel, user, parts[3]}
		}
	}
	return chatKey{usualChannel, usualUser, name}
}

// chatID is a UUID, because CoPaw's clients put it in a path without escaping it.
func chatID(name string) string { return uuid.NewSHA1(uuid.NameSpaceURL, []byte(name)).String() }

type chat struct {
	Lenient
	ID        string         `json:"id" required:"false"`
	Name      string         `json:"name" required:"false"`
	SessionID string         `json:"session_id" minLength:"1"`
	UserID    string         `json:"user_id" required:"false"`
	Channel   string         `json:"channel" required:"false"`
	CreatedAt string         `json:"created_at" required:"false" doc:"The same as updated_at"`
	UpdatedAt string         `json:"updated_at" required:"false"`
	Meta      map[string]any `json:"meta" required:"false" doc:"Always empty"`
}

func (c chat) name() string { return chatKey{c.Channel, c.UserID, c.SessionID}.name() }

func chatOf(session *reefv1.Session) chat {
	key := keyOf(session.GetName())
	return chat{
		ID: chatID(session.GetName()), Name: cmp.Or(session.GetTitle(), "New Chat"), SessionID: key.session, UserID: key.user, Channel: key.channel,
		CreatedAt: session.GetUpdated(), UpdatedAt: session.GetUpdated(), Meta: map[string]any{},
	}
}

type chatFilter struct {
	UserID  string `query:"user_id"`
	Channel string `query:"channel"`
}

type chatHistory struct {
	Messages []agentMessage `json:"messages"`
	Status   string         `json:"status" enum:"idle,running"`
}

type deleted struct {
	Deleted bool `json:"deleted"`
}

func (s *server) chatRoutes(t table) {
	route(t, "GET /chats", "List the conversations, newest first", s.listChats)
	route(t, "POST /chats", "Create a conversation", s.createChat)
	route(t, "GET /chats/{id}", "Read a conversation", s.readChat)
	route(t, "PUT /chats/{id}", "Rename a conversation", s.renameChat)
	route(t, "DELETE /chats/{id}", "Delete a conversation", s.deleteChat)
	route(t, "POST /chats/batch-delete", "Delete those of some conversations that exist", s.deleteChats)
}

// sessions gives the one of a name, if it exists, or for "" all of them.
func (s *server) sessions(ctx context.Context, name string) ([]*reefv1.Session, error) {
	list, err := s.control.ListSessions(ctx, &reefv1.SessionQuery{Name: name})
	return list.GetSessions(), err
}

// session also takes a session_id, which is all that a client has of a chat that it has just begun.
func (s *server) session(ctx context.Context, id string) (*reefv1.Session, error) {
	all, err := s.sessions(ctx, id)
	if err == nil && len(all) == 0 {
		all, err = s.sessions(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	return find(all, func(one *reefv1.Session) bool { return one.GetName() == id || chatID(one.GetName()) == id }, "chat", id)
}

func (s *server) listChats(ctx context.Context, in *chatFilter) ([]chat, error) {
	all, err := s.sessions(ctx, "")
	return slices.DeleteFunc(mapped(all, chatOf), func(c chat) bool {
		return cmp.Or(in.UserID, c.UserID) != c.UserID || cmp.Or(in.Channel, c.Channel) != c.Channel
	}), err
}

func (s *server) createChat(ctx context.Context, in *with[chat]) (chat, error) {
	if same, err := s.sessions(ctx, in.Body.name()); err != nil {
		return chat{}, err
	} else if len(same) > 0 {
		return chat{}, fail(http.StatusConflict, "the chat %s has that session_id; choose another, or rename it with PUT", chatID(in.Body.name()))
	}
	return s.saveChat(ctx, in.Body.name(), in.Body)
}

func (s *server) saveChat(ctx context.Context, name string, c chat) (chat, error) {
	if len(c.Meta) > 0 {
		return chat{}, cannot("Reef keeps no meta for a chat; leave it empty")
	}
	session, err := s.control.SaveSession(ctx, &reefv1.Session{Name: name, Title: c.Name})
	return chatOf(session), err
}

func (s *server) renameChat(ctx context.Context, in *update[chat]) (chat, error) {
	session, err := s.session(ctx, in.ID)
	switch {
	case err != nil:
		return chat{}, err
	case cmp.Or(in.Body.ID, in.ID) != in.ID:
		return chat{}, invalid("the id in the body isn't the one in the path")
	case keyOf(in.Body.name()) != keyOf(session.GetName()):
		return chat{}, cannot("only a chat's name can change, and not its session_id, user_id or channel")
	}
	return s.saveChat(ctx, session.GetName(), in.Body)
}

func (s *server) readChat(ctx context.Context, in *byID) (chatHistory, error) {
	session, err := s.session(ctx, in.ID)
	if err != nil {
		return chatHistory{}, err
	}
	history := chatHistory{Status: "idle"}
	if session.GetRunning() {
		history.Status = "running"
	}
	var lines []*reefv1.TranscriptLine
	for query := (&reefv1.SessionQuery{Name: session.GetName()}); ; query.After = lines[len(lines)-1].GetNumber() {
		page, err := s.control.ReadSession(ctx, query)
		if len(page.GetLines()) == 0 {
			history.Messages = messagesOf(lines)
			return history, err
		}
		lines = append(lines, page.GetLines()...)
	}
}

func (s *server) deleteChat(ctx context.Context, in *byID) (deleted, error) {
	session, err := s.session(ctx, in.ID)
	if err == nil {
		_, err = s.control.DeleteSession(ctx, &reefv1.SessionQuery{Name: session.GetName()})
	}
	return deleted{true}, err
}

func (s *server) deleteChats(ctx context.Context, in *with[[]string]) (result deleted, err error) {
	all, err := s.sessions(ctx, "")
	slices.Sort(in.Body)
	for _, session := range all {
		if _, named := slices.BinarySearch(in.Body, chatID(session.GetName())); named && err == nil {
			_, err = s.control.DeleteSession(ctx, &reefv1.SessionQuery{Name: session.GetName()})
			result.Deleted = true
		}
	}
	return result, err
}
