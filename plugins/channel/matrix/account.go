//go:build goolm

package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	goolm "maunium.net/go/mautrix/crypto/goolm/account"
	"maunium.net/go/mautrix/crypto/signatures"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// signIn learns whose the token is, and opens that device's database.
func (b *bot) signIn(ctx context.Context) error {
	b.signingIn.Lock()
	defer b.signingIn.Unlock()
	if b.db != nil {
		return nil
	}
	me, err := b.api.Whoami(ctx)
	if err != nil {
		return err
	}
	b.api.UserID, b.api.DeviceID = me.UserID, cmp.Or(me.DeviceID, id.DeviceID(b.settings.DeviceID))
	if b.api.DeviceID == "" {
		return reefv1.Failf(chatapi.Auth, "access_token belongs to no device, and encryption needs one: %s", getToken)
	}
	b.db, err = openDatabase(ctx, b.dataDir, b.api.UserID, b.api.DeviceID)
	return err
}

// publish signs in, and sees to it that the homeserver has the bot's keys. It precedes any sync,
// which on another program's device would use up the keys that were sent to that program.
func (b *bot) publish(ctx context.Context) error {
	if b.published.Load() {
		return nil
	}
	if err := b.signIn(ctx); err != nil {
		return err
	}
	return b.withKeys(ctx, func(machine *crypto.OlmMachine) error {
		known, err := b.ownsDevice(ctx, machine)
		if err != nil {
			return err
		}
		if !known || !machine.GetAccount().Shared {
			machine.GetAccount().Shared = false
			if err = b.publishFallback(ctx, machine); err == nil {
				err = machine.ShareKeys(ctx, 0)
			}
		}
		b.published.Store(err == nil)
		return err
	})
}

// publishFallback gives the homeserver a key to hand out when the one-time keys are gone, which anyone can bring about
// while the bot is down. mautrix makes none. It is never replaced, so no message that is on its way loses it.
func (b *bot) publishFallback(ctx context.Context, machine *crypto.OlmMachine) error {
	own := machine.GetAccount()
	keys := own.Internal.(*goolm.Account)
	if keys.NumFallbackKeys == 0 {
		if err := keys.GenFallbackKey(); err != nil {
			return err
		}
	}
	if err := machine.CryptoStore.PutAccount(ctx, own); err != nil {
		return err
	}
	key := &mautrix.OneTimeKey{Key: keys.CurrentFallbackKey.Key.B64Encoded(), Fallback: true, IsSigned: true}
	signature, err := own.SignJSON(key)
	if err != nil {
		return err
	}
	key.Signatures = signatures.NewSingleSignature(b.api.UserID, id.KeyAlgorithmEd25519, b.api.DeviceID.String(), signature)
	name := id.NewKeyID(id.KeyAlgorithmSignedCurve25519, keys.CurrentFallbackKey.KeyIDEncoded())
	upload := map[string]any{"fallback_keys": map[id.KeyID]any{name: key}}
	_, err = b.api.MakeRequest(ctx, http.MethodPost, b.api.BuildClientURL("v3", "keys", "upload"), upload, nil)
	return err
}

// ownsDevice reports whether the homeserver knows the device by the bot's keys, and fails if it knows it by others.
func (b *bot) ownsDevice(ctx context.Context, machine *crypto.OlmMachine) (bool, error) {
	user, device := b.api.UserID, b.api.DeviceID
	known, err := b.api.QueryKeys(ctx, &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{user: {device}}})
	if err != nil {
		return false, err
	}
	key := known.DeviceKeys[user][device].Keys.GetEd25519(device)
	if key != "" && key != machine.OwnIdentity().SigningKey {
		return false, reefv1.Failf(chatapi.Auth, "access_token belongs to the device %s, whose encryption keys Reef doesn't have "+
			"(it was copied from an app such as Element, or Reef's data is gone): %s", device, getToken)
	}
	return key != "", nil
}

// Check neither syncs nor publishes keys.
func (b *bot) Check(ctx context.Context) (_ *reefv1.Account, err error) {
	defer func() { err = b.explain(err) }()
	if err := b.signIn(ctx); err != nil {
		return nil, err
	}
	if err := b.withKeys(ctx, func(machine *crypto.OlmMachine) error {
		_, err := b.ownsDevice(ctx, machine)
		return err
	}); err != nil {
		return nil, err
	}
	account := &reefv1.Account{Name: b.api.UserID.String()}
	compare := func(key, set, actual string) {
		if set != "" && set != actual {
			account.Warnings = append(account.Warnings, fmt.Sprintf("%s is %s, but the token is that of %s: remove %[1]s", key, set, actual))
		}
	}
	compare("user_id", b.settings.UserID, b.api.UserID.String())
	compare("device_id", b.settings.DeviceID, b.api.DeviceID.String())
	room, joined, err := b.homeRoom(ctx)
	if err == nil && room != "" && !joined {
		account.Warnings = append(account.Warnings, fmt.Sprintf("it isn't in the room of room_id yet: invite %s to %s", b.api.UserID, b.settings.RoomID))
	}
	return account, err
}

// homeRoom is the room of room_id, if that is set.
func (b *bot) homeRoom(ctx context.Context) (room id.RoomID, joined bool, err error) {
	if b.settings.RoomID == "" {
		return "", false, nil
	}
	if room, err = b.resolve(ctx, b.settings.RoomID); denied(err) {
		return "", false, reefv1.Failf(chatapi.NotFound, "room_id names no room: %s", b.cause(err))
	} else if err != nil {
		return "", false, err
	}
	rooms, err := b.api.JoinedRooms(ctx)
	return room, err == nil && slices.Contains(rooms.JoinedRooms, room), err
}
