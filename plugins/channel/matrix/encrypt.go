//go:build goolm

package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/sdk/chatapi"
)

// federationWaitMs is how long the homeserver may wait for another's list of devices.
const federationWaitMs = 5000

// roster is some people's devices.
type roster = map[id.UserID]map[id.DeviceID]mautrix.DeviceKeys

// encrypt makes a message that only the devices now in the room can read.
// It asks for them at each send, as a process that doesn't listen hears of no change.
func (b *bot) encrypt(ctx context.Context, r *room, content *event.MessageEventContent) (sealed *event.EncryptedEventContent, err error) {
	query := &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{}, Timeout: federationWaitMs}
	for _, user := range r.readers {
		query.DeviceKeys[user] = mautrix.DeviceIDList{}
	}
	known, err := b.api.QueryKeys(ctx, query)
	if err != nil {
		return nil, err
	}
	delete(known.DeviceKeys[b.api.UserID], b.api.DeviceID)
	err = b.withKeys(ctx, func(machine *crypto.OlmMachine) error {
		machine.StateStore = keyRules{r.encryption, r.visibility}
		if err := reach(ctx, machine, known.DeviceKeys); err != nil {
			return err
		}
		if err := b.checkPeer(ctx, machine, r.peer, known); err != nil {
			return err
		}
		if err := b.rotate(ctx, machine, r, audience(ctx, machine, r.readers, known.DeviceKeys)); err != nil {
			return err
		}
		if err := machine.ShareGroupSession(ctx, r.id, r.readers); err != nil {
			return err
		}
		sealed, err = machine.EncryptMegolmEvent(ctx, r.id, event.EventMessage, content)
		return err
	})
	return sealed, err
}

// reachable reports whether a device can be given a room's key: mautrix must know it, and have a session with it.
func reachable(ctx context.Context, machine *crypto.OlmMachine, user id.UserID, device id.DeviceID) bool {
	known, _ := machine.CryptoStore.GetDevice(ctx, user, device)
	return known != nil && machine.CryptoStore.HasSession(ctx, known.IdentityKey)
}

// reach tries to make each device reachable. By itself, mautrix tries only once for each of a room's keys.
func reach(ctx context.Context, machine *crypto.OlmMachine, all roster) error {
	wanted := &mautrix.ReqSendToDevice{Messages: map[id.UserID]map[id.DeviceID]*event.Content{}}
	for user, devices := range all {
		for device := range devices {
			if !reachable(ctx, machine, user, device) {
				wanted.Messages[user] = map[id.DeviceID]*event.Content{}
			}
		}
	}
	valid, err := machine.FetchKeys(ctx, slices.Collect(maps.Keys(wanted.Messages)), true)
	if err != nil {
		return err
	}
	for user, missing := range wanted.Messages {
		for _, device := range valid[user] {
			if device.IdentityKey != machine.OwnIdentity().IdentityKey && !machine.CryptoStore.HasSession(ctx, device.IdentityKey) {
				missing[device.DeviceID] = &event.Content{}
			}
		}
	}
	_, err = machine.EncryptToDevices(ctx, event.ToDeviceDummy, wanted) // It opens the sessions, and sends nothing.
	return err
}

// checkPeer holds a private message back while none of the peer's devices can be given its key.
func (b *bot) checkPeer(ctx context.Context, machine *crypto.OlmMachine, peer id.UserID, known *mautrix.RespQueryKeys) error {
	if peer == "" || len(known.DeviceKeys[peer]) == 0 && len(known.Failures) == 0 {
		return nil
	}
	devices, err := machine.CryptoStore.GetDevices(ctx, peer)
	if err != nil {
		return err
	}
	for _, device := range devices {
		if machine.CryptoStore.HasSession(ctx, device.IdentityKey) {
			return nil
		}
	}
	return b.service.Fail(chatapi.Unreachable, "gives no encryption key for the recipient, whose server may be away", "")
}

// audience is a digest of some people, their devices, and which of those can be given a key.
func audience(ctx context.Context, machine *crypto.OlmMachine, users []id.UserID, all roster) []byte {
	digest := sha256.New()
	for _, user := range slices.Sorted(slices.Values(users)) {
		fmt.Fprintf(digest, "%q:", user)
		for _, device := range slices.Sorted(maps.Keys(all[user])) {
			fmt.Fprintf(digest, "%q%q%t", device, all[user][device].Keys.GetCurve25519(device), reachable(ctx, machine, user, device))
		}
	}
	return digest.Sum(nil)
}

// rotate drops the room's key if its audience has changed.
func (b *bot) rotate(ctx context.Context, machine *crypto.OlmMachine, r *room, audience []byte) error {
	before, err := lookUp[[]byte](ctx, b.db, `SELECT audience FROM reef_encrypted WHERE room = $1`, r.id)
	if err != nil || bytes.Equal(before, audience) {
		return err
	}
	if _, err := machine.FetchKeys(ctx, r.readers, true); err != nil {
		return err
	}
	if err := machine.CryptoStore.RemoveOutboundGroupSession(ctx, r.id); err != nil {
		return err
	}
	return b.db.run(ctx, `REPLACE INTO reef_encrypted VALUES ($1, $2)`, r.id, audience)
}
