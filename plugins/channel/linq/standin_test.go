package linq_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

type object = map[string]any

const (
	token, secret   = "token-DUMMY", "whsec_c2lnbmluZy1rZXk="
	own, ann, bob   = "+12025550100", "+12025550101", "+12025550102"
	group, question = "chat-group", "message-question"
)

func chatOf(handle string) string { return "chat-" + handle[1:] }

// outgoing is a message that the stand-in has accepted.
type outgoing struct {
	Chat  string
	Parts []struct {
		Type, Value string
		Attachment  string          `json:"attachment_id"`
		Decorations json.RawMessage `json:"text_decorations"`
	}
	Service string `json:"preferred_service"`
	Key     string `json:"idempotency_key"`
	ReplyTo *struct {
		ID string `json:"message_id"`
	} `json:"reply_to"`
}

// standIn keeps the rules of Linq's API. It has a private chat with ann, and a group.
type standIn struct {
	*httptest.Server
	mu     sync.Mutex
	sent   []outgoing
	files  map[string][]byte
	typing []string
	// history has each chat's messages, the oldest first. They are listed the other way, unless ascending is set.
	history   map[string][]object
	ascending bool
}

func newStandIn(t *testing.T) *standIn {
	s, mux := &standIn{files: map[string][]byte{}, history: map[string][]object{}}, http.NewServeMux()
	for pattern, handler := range map[string]func(*http.Request) (int, any){
		"POST /chats/{chat}/messages": s.send, "POST /chats": s.send, "GET /chats": s.listChats, "GET /chats/{chat}": s.chat,
		"POST /chats/{chat}/typing": s.showTyping, "POST /attachments": s.newSlot, "GET /attachments/{id}": s.attachment,
		"GET /chats/{chat}/messages": s.listMessages,
		"GET /phone_numbers":         always(object{"phone_numbers": []object{{"phone_number": own}}}),
		"GET /webhook-subscriptions": always(object{"subscriptions": []object{{"is_active": true, "subscribed_events": []string{received, "message.failed"}, "phone_numbers": []string{own}}}}),
		"GET /messages/" + question:  always(object{"is_from_me": true, "parts": text("Which one?")}),
	} {
		mux.HandleFunc(pattern, s.api(handler))
	}
	mux.HandleFunc("/cdn/{id}", s.cdn)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func always(answer any) func(*http.Request) (int, any) {
	return func(*http.Request) (int, any) { return http.StatusOK, answer }
}

func (s *standIn) api(handler func(*http.Request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		status, answer := http.StatusUnauthorized, any("Invalid token")
		if r.Header.Get("Authorization") == "Bearer "+token {
			status, answer = handler(r)
		}
		if status >= http.StatusBadRequest {
			answer = object{"success": false, "error": object{"status": status, "message": answer}}
		}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "7")
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(answer)
	}
}

func (s *standIn) send(r *http.Request) (int, any) {
	var body struct {
		From    string
		To      []string
		Message outgoing
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || len(body.Message.Parts) != 1 {
		return http.StatusBadRequest, "Invalid parts"
	}
	m, part := body.Message, body.Message.Parts[0]
	var status int
	switch m.Chat = r.PathValue("chat"); {
	case m.Chat == "" && (body.From != own || len(body.To) != 1 || strings.Contains(part.Value, "://")):
		return http.StatusBadRequest, "A first message can't hold a URL"
	case m.Chat == "":
		m.Chat = chatOf(body.To[0])
	case m.Chat != chatOf(ann) && m.Chat != group && len(s.history[m.Chat]) == 0:
		if _, _ = fmt.Sscanf(m.Chat, "status-%d", &status); status != 0 {
			return status, "As asked"
		}
		return http.StatusNotFound, "Chat not found"
	}
	switch {
	case len([]rune(part.Value)) > 10_000 || part.Value == "" && s.files[part.Attachment] == nil:
		return http.StatusBadRequest, "Invalid part"
	case m.ReplyTo != nil && m.ReplyTo.ID != question:
		return http.StatusNotFound, "Message not found"
	}
	at := slices.IndexFunc(s.sent, func(earlier outgoing) bool { return m.Key != "" && earlier.Key == m.Key })
	if at < 0 {
		at, s.sent = len(s.sent), append(s.sent, m)
	}
	answer := object{"message": object{"id": fmt.Sprint("sent-", at)}}
	if r.PathValue("chat") == "" {
		answer = object{"chat": answer}
	}
	return http.StatusOK, answer
}

func (*standIn) listChats(r *http.Request) (int, any) {
	chats := []object{{"id": group, "is_group": true}, {"id": "chat-deleted"}}
	if r.FormValue("from") == own && r.FormValue("to") != bob {
		chats = append(chats, object{"id": chatOf(ann), "is_group": false})
	}
	return page(r, "chats", chats)
}

func (s *standIn) listMessages(r *http.Request) (int, any) {
	messages := slices.Clone(s.history[r.PathValue("chat")])
	if r.PathValue("chat") == "chat-deleted" {
		return http.StatusNotFound, "Chat not found"
	} else if !s.ascending {
		slices.Reverse(messages)
	}
	return page(r, "messages", messages)
}

// page gives two at a time.
func page(r *http.Request, name string, all []object) (int, any) {
	from, _ := strconv.Atoi(r.FormValue("cursor"))
	answer := object{name: all[from:min(from+2, len(all))], "next_cursor": nil}
	if from+2 < len(all) {
		answer["next_cursor"] = strconv.Itoa(from + 2)
	}
	return http.StatusOK, answer
}

// keep adds a message to a chat's history.
func (s *standIn) keep(chat, from string, parts []object, changes object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history[chat] = append(s.history[chat], with(object{
		"id": rand.Text(), "chat_id": chat, "created_at": time.Now(), "sent_at": nil, "is_from_me": from == own,
		"service": nil, "from_handle": object{"handle": from, "service": "iMessage"}, "parts": parts,
	}, changes))
}

func (*standIn) chat(r *http.Request) (int, any) {
	if id := r.PathValue("chat"); id == group || id == chatOf(ann) {
		return http.StatusOK, object{"id": id, "is_group": id == group}
	}
	if r.PathValue("chat") == chatOf(bob) {
		return http.StatusNotFound, "Chat not found"
	}
	return http.StatusInternalServerError, "Try later"
}

func (s *standIn) showTyping(r *http.Request) (int, any) {
	s.typing = append(s.typing, r.PathValue("chat"))
	return http.StatusNoContent, nil
}

func (s *standIn) newSlot(r *http.Request) (int, any) {
	var file struct {
		Type string `json:"content_type"`
		Size int    `json:"size_bytes"`
	}
	if json.NewDecoder(r.Body).Decode(&file) != nil || !slices.Contains([]string{"image/png", "text/plain"}, file.Type) {
		return http.StatusBadRequest, "Unsupported content type"
	}
	id := rand.Text()
	return http.StatusOK, object{
		"attachment_id": id, "upload_url": fmt.Sprintf("%s/cdn/%s?signed=%s,%d", s.URL, id, file.Type, file.Size),
		"required_headers": object{"Content-Type": file.Type, "Content-Length": fmt.Sprint(file.Size)},
	}
}

func (s *standIn) attachment(r *http.Request) (int, any) {
	return http.StatusOK, object{"download_url": s.URL + "/cdn/" + r.PathValue("id")}
}

func (s *standIn) cdn(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, query := r.PathValue("id"), r.URL.Query()
	switch {
	case r.Header.Get("Authorization") != "" || query.Has("expired"):
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodPut && query.Get("signed") == fmt.Sprint(r.Header.Get("Content-Type"), ",", r.ContentLength):
		s.files[id], _ = io.ReadAll(r.Body)
	case r.Method == http.MethodGet && s.files[id] != nil:
		_, _ = w.Write(s.files[id])
	default:
		w.WriteHeader(http.StatusForbidden)
	}
}

func (s *standIn) settings() object {
	return object{"api_token": token, "from_phone": "+1 (202) 555-0100", "signing_secret": secret, "api_url": s.URL + "/", "poll_sec": 600}
}

// media stores a file, and gives the part that tells of it.
func (s *standIn) media(name string, data []byte) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.files[id] = data
	return object{"type": "media", "id": id, "filename": name, "mime_type": "image/png", "size_bytes": len(data), "url": s.URL + "/cdn/" + id}
}

func (s *standIn) messages(chat string) []outgoing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.sent), func(m outgoing) bool { return m.Chat != chat })
}

func (s *standIn) file(id string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[id]
}

func text(value string) []object { return []object{{"type": "text", "value": value}} }

// current is a private message in the webhook's version of 2026, and older is one in that of 2025.
func current(from string, parts []object) object {
	return object{
		"id": rand.Text(), "direction": "inbound", "service": "iMessage", "parts": parts, "sender_handle": object{"handle": from},
		"chat": object{"id": chatOf(from), "is_group": false, "owner_handle": object{"handle": own, "is_me": true}},
	}
}

func older(from string, parts []object) object {
	return object{"chat_id": chatOf(from), "from": from, "recipient_phone": own, "service": "iMessage", "message": object{"id": rand.Text(), "parts": parts}}
}

func event(kind string, data any) []byte {
	body, _ := json.Marshal(object{"api_version": "v3", "event_type": kind, "event_id": rand.Text(), "data": data})
	return body
}

func sum(key, signed string, body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(append([]byte(signed), body...))
	return mac.Sum(nil)
}

func signed(url string, body []byte, at time.Time) *http.Request {
	request, _ := http.NewRequest(http.MethodPost, url+"/linq", bytes.NewReader(body))
	stamp := fmt.Sprint(at.Unix())
	request.Header.Set("X-Webhook-Timestamp", stamp)
	request.Header.Set("X-Webhook-Signature", hex.EncodeToString(sum(secret, stamp+".", body)))
	return request
}
