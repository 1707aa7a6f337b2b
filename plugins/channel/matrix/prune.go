//go:build goolm

package main

import (
	"context"
	"encoding/json"
	"time"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/id"
)

const (
	pruneEvery = time.Hour
	// strayKeyLife is how long a key is kept that no room of the bot's needs. It may be for one that it is about to join.
	strayKeyLife = 7 * 24 * time.Hour
)

// forgetStrays takes the bot's rooms as JSON, and the time before which a stray key goes.
// A session with a device stays while the bot has written to that device, or keeps a key from it.
const forgetStrays = `
	DELETE FROM reef_waiting WHERE room NOT IN ` + ownRooms + `;
	DELETE FROM reef_encrypted WHERE room NOT IN ` + ownRooms + `;
	DELETE FROM crypto_megolm_outbound_session WHERE room_id NOT IN ` + ownRooms + `;
	DELETE FROM crypto_megolm_inbound_session WHERE room_id NOT IN ` + ownRooms + ` AND unixepoch(received_at) < $2;
	DELETE FROM crypto_message_index WHERE session_id NOT IN ` + keptKeys + `;
	DELETE FROM crypto_megolm_outbound_session_shared WHERE session_id NOT IN ` + keptKeys + `;
	DELETE FROM crypto_olm_session WHERE unixepoch(last_decrypted) < $2
		AND sender_key NOT IN (SELECT identity_key FROM crypto_device UNION SELECT sender_key FROM crypto_megolm_inbound_session)`

const (
	ownRooms = `(SELECT value FROM json_each($1) UNION SELECT room FROM reef_invitation)`
	keptKeys = `(SELECT session_id FROM crypto_megolm_inbound_session)`
)

// prune now and then deletes what belongs to no room of the bot's, since anyone can send it keys.
func (l *listener) prune(ctx context.Context) {
	if time.Since(l.pruned) < pruneEvery {
		return
	}
	l.pruned = time.Now()
	rooms, err := l.api.JoinedRooms(ctx)
	if err == nil {
		err = l.db.keepOnly(ctx, rooms.JoinedRooms, time.Now().Add(-strayKeyLife))
	}
	if err != nil && ctx.Err() == nil {
		l.log.Warn("Old keys can't be deleted yet", "cause", l.cause(err))
	}
}

func (db *database) keepOnly(ctx context.Context, rooms []id.RoomID, before time.Time) error {
	listed, err := json.Marshal(rooms)
	if err != nil {
		return err
	}
	return db.exclusively(ctx, func(*crypto.SQLCryptoStore) error { return db.run(ctx, forgetStrays, string(listed), before.Unix()) })
}
