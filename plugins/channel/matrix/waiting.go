//go:build goolm

package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/olm"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	// keyWait is how long a message waits for its key. It is less than the time for which the host drops a repeat.
	keyWait = 6 * 24 * time.Hour
	// maxWaiting is how many of a room's messages can wait. The newest do.
	maxWaiting = 1000
)

// waiting is a message whose key hasn't come. The homeserver keeps the message itself.
type waiting struct {
	event   id.EventID
	room    id.RoomID
	session id.SessionID
	// position is its place in the session. A key opens only the messages from some place on.
	position uint32
}

func (w *waiting) fields() []any { return []any{&w.event, &w.room, &w.session, &w.position} }

func lacksKey(err error) bool {
	return errors.Is(err, crypto.ErrNoSessionFound) || errors.Is(err, olm.ErrUnknownMessageIndex)
}

func (l *listener) await(ctx context.Context, e *event.Event) error {
	l.log.Info("A message waits for its key; the sender's app may give keys only to verified sessions", "room", e.RoomID, "sender", e.Sender)
	sealed := e.Content.AsEncrypted()
	position, _ := crypto.ParseMegolmMessageIndex(sealed.MegolmCiphertext) // If it is malformed, it is skipped once it has a key.
	if err := l.db.run(ctx, `INSERT OR IGNORE INTO reef_waiting VALUES ($1, $2, $3, $4, $5)`,
		e.ID, e.RoomID, sealed.SessionID, uint32(position), time.Now().Unix()); err != nil {
		return err
	}
	return l.giveUp(ctx, `DELETE FROM reef_waiting WHERE rowid IN
		(SELECT rowid FROM reef_waiting WHERE room = $1 ORDER BY rowid DESC LIMIT -1 OFFSET $2)`, e.RoomID, maxWaiting)
}

// giveUp runs a statement that deletes waiting messages.
func (l *listener) giveUp(ctx context.Context, statement string, args ...any) error {
	result, err := l.db.Exec(ctx, statement, args...)
	if err != nil {
		return err
	}
	if count, _ := result.RowsAffected(); count > 0 {
		l.log.Warn("Messages whose keys never came are skipped", "count", count)
	}
	return nil
}

// takeWaiting stores the messages whose keys have come.
func (l *listener) takeWaiting(ctx context.Context) error {
	if !l.newKeys {
		return nil
	}
	ready, err := l.unlocked(ctx)
	if err != nil {
		return err
	}
	l.newKeys = false
	for _, w := range ready {
		done, err := l.attempt(ctx, w.room, func() error { return l.takeAgain(ctx, w) })
		if done {
			err = l.settle(ctx, `DELETE FROM reef_waiting WHERE event = $1`, w.event)
		}
		if err != nil {
			return err
		}
		l.newKeys = l.newKeys || !done
	}
	return nil
}

func (l *listener) takeAgain(ctx context.Context, w waiting) error {
	if err := l.awake(w.room); err != nil {
		return err
	}
	e, err := l.getEvent(ctx, w.room, w.event)
	if err != nil {
		return err
	}
	l.retried = e.ID
	return l.take(ctx, w.room, e)
}

func (l *listener) unlocked(ctx context.Context) ([]waiting, error) {
	if err := l.giveUp(ctx, `DELETE FROM reef_waiting WHERE since < $1`, time.Now().Add(-keyWait).Unix()); err != nil {
		return nil, err
	}
	all, err := list(ctx, l.db, (*waiting).fields, `SELECT event, room, session, position FROM reef_waiting
		WHERE (room, session) IN (SELECT room_id, session_id FROM crypto_megolm_inbound_session) ORDER BY rowid`)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	err = l.db.exclusively(ctx, func(store *crypto.SQLCryptoStore) error {
		keys := map[waiting]*crypto.InboundGroupSession{}
		all = slices.DeleteFunc(all, func(w waiting) bool {
			session := waiting{room: w.room, session: w.session}
			if keys[session] == nil {
				keys[session], _ = store.GetGroupSession(ctx, w.room, w.session) // If it can't be read, the message goes on waiting.
			}
			return keys[session] == nil || keys[session].Internal.FirstKnownIndex() > w.position
		})
		return nil
	})
	return all, err
}
