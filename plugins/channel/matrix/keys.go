//go:build goolm

package main

import (
	"context"
	"time"

	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// oneTimeKeys is how many mautrix keeps at the homeserver. Each device that first writes to the bot takes one.
const oneTimeKeys = 50

// withKeys lends a machine, which must do nothing once use has returned.
func (b *bot) withKeys(ctx context.Context, use func(*crypto.OlmMachine) error) error {
	return b.db.exclusively(ctx, func(store *crypto.SQLCryptoStore) error {
		machine := crypto.NewOlmMachine(b.api, nil, store, keyRules{})
		machine.DisableDecryptKeyFetching, machine.DisableRatchetTracking = true, true
		if err := machine.Load(ctx); err != nil {
			return err
		}
		defer machine.Destroy()
		return use(machine)
	})
}

// takeKeys stores the keys that came with a sync, and replenishes the bot's own.
func (b *bot) takeKeys(ctx context.Context, news *syncReply) error {
	low := news.OneTimeKeys.SignedCurve25519 < oneTimeKeys
	if len(news.ToDevice.Events) == 0 && !low {
		return nil
	}
	return b.withKeys(ctx, func(machine *crypto.OlmMachine) error {
		for _, e := range news.ToDevice.Events {
			if err := b.takeKey(ctx, machine, e); err != nil {
				return err
			}
		}
		if low { // With -1 it asks for the count anew, since a repeated sync has an old one.
			if err := machine.ShareKeys(ctx, -1); err != nil {
				b.log.Warn("New one-time keys can't be published yet", "cause", b.cause(err))
			}
		}
		return machine.CryptoStore.DeleteOldOlmHashes(ctx, time.Now().Add(-keyWait))
	})
}

// takeKey does in turn what mautrix would do in the background, where the lock wouldn't cover it.
// It looks up no stranger's device, since their server decides how long that takes.
func (b *bot) takeKey(ctx context.Context, machine *crypto.OlmMachine, e *event.Event) error {
	e.Type.Class = event.ToDeviceEventType
	switch content := parse(e).(type) {
	case *event.RoomKeyRequestEventContent:
		device, err := machine.CryptoStore.GetDevice(ctx, e.Sender, content.RequestingDeviceID)
		if device != nil {
			machine.HandleRoomKeyRequest(ctx, e.Sender, content)
		}
		return err
	case *event.EncryptedEventContent:
		wedged := false
		machine.NeedsUnwedgeCallback = func(context.Context, id.UserID, id.SenderKey) { wedged = true }
		// It can be decrypted only once, so a kill mustn't come between that and storing the key in it.
		if err := b.db.DoTxn(ctx, nil, func(ctx context.Context) error {
			machine.HandleEncryptedEvent(ctx, e)
			return nil
		}); err != nil {
			return err
		}
		if wedged {
			return b.unwedge(ctx, machine, e.Sender, content.SenderKey)
		}
	}
	return nil
}

// unwedge replaces a broken session with a device that the bot has written to, or with any of an acquaintance's.
func (b *bot) unwedge(ctx context.Context, machine *crypto.OlmMachine, user id.UserID, key id.SenderKey) error {
	known, err := lookUp[bool](ctx, b.db, `SELECT true FROM crypto_device WHERE user_id = $1 AND identity_key = $2
		UNION SELECT true FROM reef_direct WHERE user = $1`, user, key)
	if known {
		machine.UnwedgeDevice(ctx, user, key)
	}
	return err
}

// keyRules is the [crypto.StateStore]: what a room's state says of its keys.
type keyRules struct {
	encryption *event.EncryptionEventContent
	visibility event.HistoryVisibility
}

func (keyRules) IsEncrypted(context.Context, id.RoomID) (bool, error) { return true, nil }

func (k keyRules) GetEncryptionEvent(context.Context, id.RoomID) (*event.EncryptionEventContent, error) {
	return k.encryption, nil
}

func (k keyRules) GetHistoryVisibility(context.Context, id.RoomID) (*event.HistoryVisibilityEventContent, error) {
	return &event.HistoryVisibilityEventContent{HistoryVisibility: k.visibility}, nil
}

// FindSharedRooms names none, since it is rotate that drops a key when devices change.
func (keyRules) FindSharedRooms(context.Context, id.UserID) ([]id.RoomID, error) { return nil, nil }
