package journal

import (
	"errors"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

// Listing is a conversation, without its messages.
type Listing struct {
	Name                string
	UpdatedAt, Messages int64
}

// Conversations lists the newest ones, or all if the limit is negative.
func (tx *Tx) Conversations(limit int) ([]Listing, error) {
	return collect(tx, `SELECT name, updated_at, (SELECT count(*) FROM messages WHERE conversation = name)
		FROM (SELECT name, updated_at FROM conversations ORDER BY updated_at DESC, name LIMIT ?)`, []any{limit},
		func(l *Listing) []any { return []any{&l.Name, &l.UpdatedAt, &l.Messages} })
}

// Listing describes one conversation.
func (tx *Tx) Listing(name string) (l Listing, err error) {
	err = tx.each("SELECT name, updated_at, (SELECT count(*) FROM messages WHERE conversation = name) FROM conversations WHERE name = ?",
		[]any{name}, []any{&l.Name, &l.UpdatedAt, &l.Messages}, nil)
	return l, err
}

// HasConversation reports whether there is one of that name.
func (tx *Tx) HasConversation(name string) (found bool, err error) {
	err = tx.each("SELECT true FROM conversations WHERE name = ?", []any{name}, []any{&found}, nil)
	return found, err
}

// Line is a message of a transcript.
type Line struct {
	Entry
	At int64
	// Omitted says that a service refused it, so that the model didn't see it again.
	Omitted bool
}

// Backdate gives a transaction that stamps its records with an earlier time.
func (tx *Tx) Backdate(at time.Time) *Tx {
	earlier := *tx
	if at.Before(tx.now) {
		earlier.now = at
	}
	return &earlier
}

var errEnough = errors.New("enough")

// Transcript visits all of a conversation's messages after one, oldest first, for as long as visit returns true.
func (tx *Tx) Transcript(conversation string, after int64, visit func(Line) bool) error {
	return tx.lines("SELECT seq, at, outside, omitted, body FROM messages WHERE conversation = ? AND seq > ? ORDER BY seq", conversation, after, visit)
}

// TranscriptBackward is Transcript for those before one, newest first.
func (tx *Tx) TranscriptBackward(conversation string, before int64, visit func(Line) bool) error {
	return tx.lines("SELECT seq, at, outside, omitted, body FROM messages WHERE conversation = ? AND seq < ? ORDER BY seq DESC", conversation, before, visit)
}

func (tx *Tx) lines(query, conversation string, seq int64, visit func(Line) bool) error {
	var (
		line Line
		body []byte
	)
	err := tx.each(query, []any{conversation, seq}, []any{&line.Seq, &line.At, &line.Outside, &line.Omitted, &body}, func() error {
		line.Message = &reefv1.Message{}
		if err := decodeMessage(body, line.Message); err != nil || visit(line) {
			return err
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
