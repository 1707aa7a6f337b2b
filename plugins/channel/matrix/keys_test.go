//go:build goolm

package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/sdk/chatapi"
)

func TestAMessageWaitsForALateKey(t *testing.T) {
	s := listening(t)
	other, room := s.room(false), s.ann.create(true, s.me)
	s.ann.share(room, s.ann.UserID)
	s.ann.say(room, "locked")
	s.pump(other)
	s.ann.awaitMembership(room, s.me, event.MembershipJoin)
	s.pump(other)
	testkit.Await(t, "it to be set aside", func() bool { return strings.Contains(s.Log(), "waits for its key") })
	s.Kill()
	s.listen()

	ctx := t.Context()
	current := got(s.ann.machine.CryptoStore.GetOutboundGroupSession(ctx, room))(t)
	key := got(s.ann.machine.CryptoStore.GetGroupSession(ctx, room, current.ID()))(t)
	device := got(s.ann.machine.GetOrFetchDevice(ctx, s.me, s.account.DeviceID))(t)
	testkit.Must(t, s.ann.machine.SendEncryptedToDevice(ctx, device, event.ToDeviceForwardedRoomKey, event.Content{Raw: object{
		"algorithm": "m.megolm.v1.aes-sha2", "room_id": room, "session_id": key.ID(), "session_key": string(got(key.Internal.Export(0))(t)),
		"sender_key": key.SenderKey, "sender_claimed_ed25519_key": key.SigningKey,
	}}))
	expect(t, "once its key has come", s.Peek()[0].GetText(), "locked")
	s.Kill() // Before the receipt.
	s.listen()
	s.hears("locked")
	s.pump(room)
}

func TestANewKeySurvivesAKillBeforeTheReceipt(t *testing.T) {
	s := listening(t)
	room := s.room(true)
	testkit.Must(t, s.ann.machine.CryptoStore.RemoveOutboundGroupSession(t.Context(), room))
	s.ann.say(room, "with a new key")
	s.Peek()
	s.Kill()
	s.listen()
	s.hears("with a new key")
}

func TestASecondProcessSharesTheKeys(t *testing.T) {
	s := listening(t)
	room, second := s.room(true), s.launch(nil)
	for round := range 3 {
		newPerson(t, login(t, s.ann.UserID)) // Each new device has the bot send a new key, which turns a ratchet.
		var sending sync.WaitGroup
		var sent [2]string
		for i, process := range []*conformance.Channel{s.Channel, second} {
			sending.Go(func() {
				_, errCheck := process.Check(t.Context(), &empty{})
				delivered, err := process.Deliver(t.Context(), text(s.private(room), fmt.Sprint(round, i)))
				if sent[i] = delivered.GetId(); err != nil || errCheck != nil {
					t.Error(errCheck, err)
				}
			})
		}
		sending.Wait()
		for i, eventID := range sent {
			expect(t, "decrypted", s.ann.receive(eventID).Content.AsMessage().Body, fmt.Sprint(round, i))
		}
		testkit.Must(t, s.ann.machine.CryptoStore.RemoveOutboundGroupSession(t.Context(), room))
		s.pump(room)
	}
}

func TestTheKeyFollowsTheRoomsDevices(t *testing.T) {
	s := listening(t)
	bob := register(t, "bob").UserID
	room := s.room(true, bob)
	s.Kill()
	s.Channel = s.launch(nil) // It doesn't listen, so no sync tells it of the changes.
	send := func() string { return s.deliver(text(&address{Chat: room.String()}, "secret")) }
	session := func(eventID string) any { return s.raw(room, eventID)["session_id"] }
	expect(t, "the key while nothing changes", session(send()), session(send()))

	phone := newPerson(t, login(t, s.ann.UserID))
	before := send()
	expect(t, "on a new device", phone.receive(before).Content.AsMessage().Body, "secret")
	got(s.ann.KickUser(t.Context(), room, &mautrix.ReqKickUser{UserID: bob}))(t)
	laptop := newPerson(t, login(t, bob))
	got(s.ann.InviteUser(t.Context(), room, &mautrix.ReqInviteUser{UserID: bob}))(t)
	before = send()
	expect(t, "for someone invited", laptop.receive(before).Content.AsMessage().Body, "secret")
	got(s.ann.KickUser(t.Context(), room, &mautrix.ReqKickUser{UserID: bob}))(t)
	expect(t, "the key is kept after someone has left", session(send()) == session(before), false)
}

func TestAFailedKeyClaimIsMadeAgain(t *testing.T) {
	s := listening(t)
	const away = `{"one_time_keys":{},"device_keys":{},"failures":{"reef.test":{"status":503}}}`
	m := text(&address{User: s.ann.UserID.String()}, "secret")
	for _, call := range []string{"/keys/query", "/keys/claim"} {
		s.fail(call, http.StatusOK, away)
		_, err := s.Deliver(t.Context(), m)
		failtest.Is(t, err, chatapi.Unreachable, "no encryption key")
		s.faults.Clear()
	}
	expect(t, "once her server is back", s.show(m).Content.AsMessage().Body, "secret")

	phone := newPerson(t, login(t, s.ann.UserID))
	s.fail("/keys/claim", http.StatusOK, away)
	first, second := s.show(m), s.show(m)
	expect(t, "the key while a device stays away", s.raw(first.RoomID, first.ID.String())["session_id"], s.raw(first.RoomID, second.ID.String())["session_id"])
	s.faults.Clear()
	expect(t, "on her new phone", phone.receive(s.deliver(m)).Content.AsMessage().Body, "secret")
}

func TestAStrangersDeviceIsNotLookedUp(t *testing.T) {
	s := listening(t)
	room, eve := s.room(false), newPerson(t, register(t, "eve"))
	key := got(eve.machine.GetOrFetchDevice(t.Context(), s.me, s.account.DeviceID))(t).IdentityKey
	s.faults.Store("/keys/query", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it asks for the stranger's keys") }))
	for kind, content := range map[string]object{
		"m.room_key_request": {"action": "request", "request_id": "1", "requesting_device_id": "NONE", "body": object{"room_id": room, "session_id": "x"}},
		"m.room.encrypted":   {"algorithm": id.AlgorithmOlmV1, "sender_key": "x", "ciphertext": object{key.String(): object{"type": 1, "body": "AAAA"}}},
	} {
		address := eve.BuildClientURL("v3", "sendToDevice", kind, kind)
		got(eve.MakeRequest(t.Context(), http.MethodPut, address, object{"messages": object{s.me.String(): object{"*": content}}}, nil))(t)
	}
	s.pump(room)
}

func TestStrayKeysArePruned(t *testing.T) {
	s := listening(t)
	kept, eve := s.room(true), newPerson(t, register(t, "eve"))
	eve.share("!nowhere:"+serverName, s.me)
	s.pump(kept)
	db := s.database()
	count := func() string {
		return got(lookUp[string](t.Context(), db, `SELECT (SELECT count(*) FROM crypto_megolm_inbound_session) || ' keys, ' ||
			(SELECT count(*) FROM crypto_olm_session) || ' sessions, ' || (SELECT count(*) FROM crypto_message_index) || ' indexes'`))(t)
	}
	testkit.Must(t, db.keepOnly(t.Context(), []id.RoomID{kept}, time.Now().Add(-time.Hour)))
	expect(t, "while they are new", count(), "2 keys, 2 sessions, 2 indexes")
	testkit.Must(t, db.keepOnly(t.Context(), []id.RoomID{kept}, time.Now().Add(time.Hour)))
	expect(t, "later", count(), "1 keys, 1 sessions, 2 indexes")
	s.pump(kept)
	testkit.Must(t, db.forgetInvitation(t.Context(), kept))
	testkit.Must(t, db.keepOnly(t.Context(), []id.RoomID{}, time.Now().Add(time.Hour)))
	expect(t, "in no room", count(), "0 keys, 0 sessions, 0 indexes")
}

func TestOnlyARoomsNewestMessagesWait(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	l := &listener{bot: &bot{db: got(openDatabase(ctx, t.TempDir(), "@reef:x", "D"))(t), log: hclog.NewNullLogger()}}
	testkit.Must(t, l.db.DoTxn(ctx, nil, func(ctx context.Context) error {
		testkit.Must(t, l.await(ctx, &event.Event{ID: "$other", RoomID: "!other"}))
		for i := range maxWaiting + 2 {
			testkit.Must(t, l.await(ctx, &event.Event{ID: id.EventID(fmt.Sprint("$", i)), RoomID: "!full"}))
		}
		return nil
	}))
	expect(t, "the oldest", got(lookUp[string](ctx, l.db, `SELECT group_concat(event) FROM (SELECT event FROM reef_waiting ORDER BY rowid LIMIT 2)`))(t), "$other,$2")
}

func TestNoPlaintextReachesAnEncryptedRoom(t *testing.T) {
	s := listening(t)
	room := s.room(false, register(t, "bob").UserID)
	message := text(&address{Chat: room.String()}, "secret")
	expect(t, "encrypted at first", s.show(message).Mautrix.WasEncrypted, false)
	s.Kill()
	got(s.ann.SendStateEvent(t.Context(), room, event.StateEncryption, "", object{"algorithm": "m.megolm.v1.aes-sha2"}))(t)
	s.Channel = s.launch(nil)

	s.fail("/m.room.encryption", http.StatusNotFound, "404 page not found")
	_, err := s.Deliver(t.Context(), message)
	failtest.Is(t, err, chatapi.Interrupted, "homeserver")
	s.faults.Clear()
	expect(t, "encrypted once the room is", s.show(message).Mautrix.WasEncrypted, true)
	s.fail("/m.room.encryption", http.StatusNotFound, `{"errcode":"M_NOT_FOUND"}`)
	expect(t, "encrypted though the server denies it", s.show(message).Mautrix.WasEncrypted, true)
}

func TestAnotherAppsTokenIsRefused(t *testing.T) {
	s := newScene(t)
	element := newPerson(t, s.account)
	s.Channel = s.launch(nil)
	_, err := s.Check(t.Context(), &empty{})
	failtest.Is(t, err, chatapi.Auth, "Element")
	failtest.Is(t, s.Connect(), chatapi.Auth, "access_token")

	s.config["access_token"] = login(t, s.me).AccessToken
	s.listen()
	s.room(true)
	known := got(s.ann.machine.GetOrFetchDevice(t.Context(), s.me, s.account.DeviceID))(t)
	expect(t, "that app's key", known.SigningKey, element.machine.OwnIdentity().SigningKey)
}

func TestCheckNamesSettingsThatDisagree(t *testing.T) {
	s := newScene(t)
	account := got(s.launch(object{"user_id": s.me, "device_id": "OTHER"}).Check(t.Context(), &empty{}))(t)
	expect(t, "name", account.GetName(), s.me.String())
	if warnings := account.GetWarnings(); len(warnings) != 1 || !strings.HasPrefix(warnings[0], "device_id") {
		t.Errorf("got %q, want a warning of device_id", warnings)
	}
	_, err := s.launch(object{"room_id": "#nowhere:" + serverName}).Check(t.Context(), &empty{})
	failtest.Is(t, err, chatapi.NotFound, "room_id")
}

func TestOneTimeKeysAreReplenished(t *testing.T) {
	s := listening(t)
	room := s.room(true) // Ann has taken one.
	s.pump(room)
	left := got(s.account.UploadKeys(t.Context(), &mautrix.ReqUploadKeys{}))(t).OneTimeKeyCounts.SignedCurve25519
	expect(t, "one-time keys", left, oneTimeKeys)
}

func TestANewDeviceIsReadWhenTheOneTimeKeysAreGone(t *testing.T) {
	s := listening(t)
	s.Kill()
	claim := &mautrix.ReqClaimKeys{OneTimeKeys: mautrix.OneTimeKeysRequest{s.me: {s.account.DeviceID: id.KeyAlgorithmSignedCurve25519}}}
	for range oneTimeKeys + 1 {
		got(s.ann.ClaimKeys(t.Context(), claim))(t)
	}
	room := s.ann.create(true, s.me)
	s.ann.say(room, "one")
	newPerson(t, login(t, s.ann.UserID)).say(room, "two")
	s.listen()
	s.hears("one")
	s.hears("two")
}
