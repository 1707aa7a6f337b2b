package journal

import (
	"cmp"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/reefv1"
)

// Entry is a message in its conversation.
type Entry struct {
	*reefv1.Message
	// Seq counts from 1.
	Seq int64
	// Outside marks text from strangers, such as a web page.
	Outside bool
}

// Window is the part of a conversation that the model still sees: the message at Head, and all from Start on.
// Head is the user's message that began the turn in which Start lies.
type Window struct {
	Head, Start int64
	// Tools are those that the model has loaded, in order.
	Tools []string
	Notes
}

// Notes are what a window holds besides messages.
type Notes struct {
	// Summary stands for all that came before the window.
	Summary string `json:",omitempty"`
	// BytesPerToken is what the model has been seen to make of this conversation's text.
	BytesPerToken float64 `json:",omitempty"`
	// Refuser is the last model that found a request too large, RefusedBytes that request's size, and RefusedAt the time.
	Refuser      string `json:",omitempty"`
	RefusedBytes int    `json:",omitempty"`
	RefusedAt    int64  `json:",omitempty"`
	// Declined says that the service refused the last request for what it held.
	Declined bool `json:",omitempty"`
}

// BytesPerTokenOr gives a guess until something has been seen.
func (n Notes) BytesPerTokenOr(guess float64) float64 { return cmp.Or(n.BytesPerToken, guess) }

// Conversation reads a conversation's window, which is empty for a new name.
func (tx *Tx) Conversation(name string) (w Window, entries []Entry, err error) {
	var tools, notes string
	if err := tx.each("SELECT head, start, tools, notes FROM conversations WHERE name = ?", []any{name}, []any{&w.Head, &w.Start, &tools, &notes},
		func() error { return decodeJSON(notes, &w.Notes) }); err != nil {
		return w, nil, err
	}
	w.Tools = strings.Fields(tools)
	var (
		entry Entry
		body  []byte
	)
	err = tx.each("SELECT seq, outside, body FROM messages WHERE conversation = ?1 AND seq >= ?2 AND (seq = ?2 OR seq >= ?3) AND NOT omitted ORDER BY seq",
		[]any{name, w.Head, w.Start}, []any{&entry.Seq, &entry.Outside, &body}, func() error {
			entry.Message = &reefv1.Message{}
			entries = append(entries, entry)
			return decodeMessage(body, entry.Message)
		})
	return w, entries, err
}

// SaveWindow creates or updates a conversation.
func (tx *Tx) SaveWindow(name string, w Window) error {
	notes, err := json.Marshal(w.Notes)
	if err != nil {
		return err
	}
	return tx.exec("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?)", name, tx.now.Unix(), w.Head, w.Start, strings.Join(w.Tools, " "), string(notes))
}

// CreateConversation makes an empty one, unless the name is taken.
func (tx *Tx) CreateConversation(name string) error {
	return tx.exec("INSERT INTO conversations VALUES (?, ?, 0, 0, '', '{}') ON CONFLICT DO NOTHING", name, tx.now.Unix())
}

// LastSeq is the number of a conversation's newest message, or 0.
func (tx *Tx) LastSeq(conversation string) (seq int64, err error) {
	err = tx.each("SELECT seq FROM messages WHERE conversation = ? ORDER BY seq DESC LIMIT 1", []any{conversation}, []any{&seq}, nil)
	return seq, err
}

// Append adds a message to the end of a conversation, unless its number is taken. Nothing ever changes a message.
func (tx *Tx) Append(conversation string, e Entry) (added bool, err error) {
	body, err := proto.Marshal(e.Message)
	if err != nil {
		return false, err
	}
	err = tx.each("INSERT INTO messages (conversation, seq, at, outside, body) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING true",
		[]any{conversation, e.Seq, tx.now.Unix(), e.Outside, body}, []any{&added}, nil)
	return added, err
}

// Omit keeps a message in the journal, but out of every window.
func (tx *Tx) Omit(conversation string, seq int64) error {
	return tx.exec("UPDATE messages SET omitted = true WHERE conversation = ? AND seq = ?", conversation, seq)
}

// ForgetConversation deletes one. Its spend and its lines in the audit log stay.
func (tx *Tx) ForgetConversation(name string) error {
	if err := tx.exec("DELETE FROM messages WHERE conversation = ?", name); err != nil {
		return err
	}
	return tx.exec("DELETE FROM conversations WHERE name = ?", name)
}

// CountConversations counts them all.
func (tx *Tx) CountConversations() (n uint32, err error) {
	err = tx.each("SELECT count(*) FROM conversations", nil, []any{&n}, nil)
	return n, err
}
