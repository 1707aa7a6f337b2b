//go:build goolm

package main

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
)

const password = "correct horse"

// person is someone's app: mautrix as it comes, with none of the plugin's code.
type person struct {
	*mautrix.Client
	t       *testing.T
	machine *crypto.OlmMachine
	since   string
	// seen is what others have sent, decrypted where that could be done.
	seen []*event.Event
}

// register makes an account, whose device has no keys yet.
func register(t *testing.T, name string) *mautrix.Client {
	client := got(mautrix.NewClient("http://"+synapse(t), "", ""))(t)
	account := got(client.RegisterDummy(t.Context(), &mautrix.ReqRegister[any]{Username: name + strings.ToLower(rand.Text()[:8]), Password: password}))(t)
	client.UserID, client.DeviceID, client.AccessToken = account.UserID, account.DeviceID, account.AccessToken
	return client
}

// login gives an account another device.
func login(t *testing.T, user id.UserID) *mautrix.Client {
	client := got(mautrix.NewClient("http://"+synapse(t), "", ""))(t)
	got(client.Login(t.Context(), &mautrix.ReqLogin{
		Type: mautrix.AuthTypePassword, Password: password, StoreCredentials: true,
		Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: user.String()},
	}))(t)
	return client
}

func newPerson(t *testing.T, client *mautrix.Client) *person {
	p := &person{Client: client, t: t}
	p.machine = crypto.NewOlmMachine(client, nil, crypto.NewMemoryStore(nil), mautrix.NewMemoryStateStore().(crypto.StateStore))
	testkit.Must(t, p.machine.Load(t.Context()))
	testkit.Must(t, p.machine.ShareKeys(t.Context(), 0))
	return p
}

func (p *person) create(encrypted bool, invite ...id.UserID) id.RoomID {
	request := &mautrix.ReqCreateRoom{Preset: "private_chat", Invite: invite, IsDirect: len(invite) == 1}
	if encrypted {
		request.InitialState = []*event.Event{{Type: event.StateEncryption, Content: event.Content{Raw: object{"algorithm": id.AlgorithmMegolmV1}}}}
	}
	return got(p.CreateRoom(p.t.Context(), request))(p.t).RoomID
}

func (p *person) membership(room id.RoomID, user id.UserID) event.Membership {
	var member event.MemberEventContent
	testkit.Must(p.t, p.StateEvent(p.t.Context(), room, event.StateMember, user.String(), &member))
	return member.Membership
}

func (p *person) awaitMembership(room id.RoomID, user id.UserID, want event.Membership) {
	p.t.Helper()
	testkit.Await(p.t, "the membership "+string(want), func() bool { return p.membership(room, user) == want })
}

func (p *person) encrypts(room id.RoomID) bool {
	return p.StateEvent(p.t.Context(), room, event.StateEncryption, "", &object{}) == nil
}

// share gives the room's key to some people, unless there is one already.
func (p *person) share(room id.RoomID, users ...id.UserID) {
	testkit.Must(p.t, p.machine.ShareGroupSession(p.t.Context(), room, users))
}

func (p *person) send(room id.RoomID, content object) id.EventID {
	ctx, kind, body := p.t.Context(), event.EventMessage, any(content)
	if p.encrypts(room) {
		if key, _ := p.machine.CryptoStore.GetOutboundGroupSession(ctx, room); key == nil || key.Expired() {
			var users []id.UserID
			for _, member := range got(p.Members(ctx, room))(p.t).Chunk {
				users = append(users, id.UserID(member.GetStateKey()))
			}
			p.share(room, users...)
		}
		kind, body = event.EventEncrypted, got(p.machine.EncryptMegolmEvent(ctx, room, kind, content))(p.t)
	}
	return got(p.SendMessageEvent(ctx, room, kind, body))(p.t).EventID
}

func (p *person) say(room id.RoomID, text string) id.EventID {
	return p.send(room, object{"msgtype": "m.text", "body": text})
}

func (p *person) sendImage(room id.RoomID, name string, data []byte) {
	content := object{"msgtype": "m.image", "body": name, "info": object{"mimetype": "image/png", "size": len(data)}}
	upload := func(data []byte) id.ContentURIString {
		return got(p.UploadBytes(p.t.Context(), data, anyType))(p.t).ContentURI.CUString()
	}
	if p.encrypts(room) {
		file, sealed := &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}, slices.Clone(data)
		file.EncryptInPlace(sealed)
		file.URL, content["file"] = upload(sealed), file
	} else {
		content["url"] = upload(data)
	}
	p.send(room, content)
}

func (p *person) download(content *event.MessageEventContent) []byte {
	if content.File == nil {
		return got(p.DownloadBytes(p.t.Context(), content.URL.ParseOrIgnore()))(p.t)
	}
	data := got(p.DownloadBytes(p.t.Context(), content.File.URL.ParseOrIgnore()))(p.t)
	testkit.Must(p.t, content.File.DecryptInPlace(data))
	return data
}

// look syncs, accepts invitations, and gives all that was seen so far.
func (p *person) look() []*event.Event {
	ctx := p.t.Context()
	news := got(p.SyncRequest(ctx, 200, p.since, `{"room":{"timeline":{"limit":100}}}`, false, ""))(p.t)
	p.machine.ProcessSyncResponse(ctx, news, p.since)
	p.since = news.NextBatch
	for room := range news.Rooms.Invite {
		got(p.JoinRoomByID(ctx, room))(p.t)
	}
	for room, update := range news.Rooms.Join {
		for _, e := range update.Timeline.Events {
			if e.RoomID = room; e.Sender == p.UserID || e.StateKey != nil {
				continue
			}
			testkit.Must(p.t, e.Content.ParseRaw(e.Type))
			if plain, err := p.machine.DecryptMegolmEvent(ctx, e); err == nil {
				e = plain
			}
			p.seen = append(p.seen, e)
		}
	}
	return p.seen
}

func (p *person) receive(eventID string) *event.Event {
	p.t.Helper()
	is := func(e *event.Event) bool { return e.ID.String() == eventID }
	testkit.Await(p.t, "the bot's message", func() bool { return slices.ContainsFunc(p.seen, is) || slices.ContainsFunc(p.look(), is) })
	return p.seen[slices.IndexFunc(p.seen, is)]
}
