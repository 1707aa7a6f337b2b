package main

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"go.mau.fi/libsignal/ecc"
	"go.mau.fi/libsignal/groups"
	"go.mau.fi/libsignal/keys/identity"
	"go.mau.fi/libsignal/keys/prekey"
	"go.mau.fi/libsignal/protocol"
	signal "go.mau.fi/libsignal/session"
	"go.mau.fi/libsignal/util/optional"
	"go.mau.fi/whatsmeow"
	wire "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waAdv"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/store/sqlstore"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/util/cbcutil"
	"go.mau.fi/whatsmeow/util/hkdfutil"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/internal/testkit"
)

// phone is a person's end of the Signal protocol. The server's lock guards it.
type phone struct {
	account
	keys  *store.Device
	inbox []received
}

type received struct {
	*waE2E.Message
	id   string
	chat types.JID
}

var (
	background = context.Background()
	serializer = store.SignalProtobufSerializer
	teamChat   = types.NewJID(teamID, types.GroupServer)
)

func newPhone(db *sqlstore.Container, number string) *phone {
	p := &phone{account: account{types.NewJID(number[1:], types.DefaultUserServer), types.NewJID("9"+number[8:], types.HiddenUserServer)}, keys: db.NewDevice()}
	p.keys.ID = &p.phone
	p.keys.Account = &waAdv.ADVSignedDeviceIdentity{Details: []byte{0}, AccountSignature: make([]byte, 64), AccountSignatureKey: make([]byte, 32), DeviceSignature: make([]byte, 64)}
	testkit.Value(0, p.keys.Save(background))
	return p
}

func (p *phone) devices() []wire.Node {
	return []wire.Node{node("lid", attrs{"val": p.lid}), node("devices", nil, node("device-list", nil, node("device", attrs{"id": "0"})))}
}

func (p *phone) bundle() []wire.Node {
	signed := p.keys.SignedPreKey
	return []wire.Node{
		leaf("registration", binary.BigEndian.AppendUint32(nil, p.keys.RegistrationID)), leaf("identity", p.keys.IdentityKey.Pub[:]),
		node("skey", nil, leaf("id", []byte{0, 0, byte(signed.KeyID)}), leaf("value", signed.Pub[:]), leaf("signature", signed.Signature[:])),
	}
}

func pad(m *waE2E.Message) []byte { return append(testkit.Value(proto.Marshal(m)), 1) }

func unpad(padded []byte) *waE2E.Message {
	m := &waE2E.Message{}
	testkit.Value(0, proto.Unmarshal(padded[:len(padded)-int(padded[len(padded)-1])], m))
	return m
}

func (p *phone) cipher(peer types.JID) (*signal.Builder, *signal.Cipher) {
	builder := signal.NewBuilderFromSignal(p.keys, peer.SignalAddress(), serializer)
	return builder, signal.NewCipher(builder, peer.SignalAddress())
}

func (p *phone) groupCipher(sender types.JID) (*groups.SessionBuilder, *groups.GroupCipher, *protocol.SenderKeyName) {
	builder, name := groups.NewGroupSessionBuilder(p.keys, serializer), protocol.NewSenderKeyName(teamChat.String(), sender.SignalAddress())
	return builder, groups.NewGroupCipher(builder, name, p.keys), name
}

func (p *phone) receive(sender types.JID, envelope, sealed wire.Node) {
	_, cipher := p.cipher(sender)
	var m *waE2E.Message
	if data := sealed.Content.([]byte); sealed.Attrs["type"] == "pkmsg" {
		m = unpad(testkit.Value(cipher.DecryptMessage(background, testkit.Value(protocol.NewPreKeySignalMessageFromBytes(data, serializer.PreKeySignalMessage, serializer.SignalMessage)))))
	} else {
		m = unpad(testkit.Value(cipher.Decrypt(background, testkit.Value(protocol.NewSignalMessageFromBytes(data, serializer.SignalMessage)))))
	}
	if key := m.GetSenderKeyDistributionMessage().GetAxolotlSenderKeyDistributionMessage(); key != nil {
		builder, cipher, name := p.groupCipher(sender)
		testkit.Value(0, builder.Process(background, name, testkit.Value(protocol.NewSenderKeyDistributionMessageFromBytes(key, serializer.SenderKeyDistributionMessage))))
		m = unpad(testkit.Value(cipher.Decrypt(background, testkit.Value(protocol.NewSenderKeyMessageFromBytes(bytesAt(envelope, "enc"), serializer.SenderKeyMessage)))))
	} else if copied := m.GetDeviceSentMessage(); copied != nil {
		m = copied.GetMessage()
	}
	p.inbox = append(p.inbox, received{m, envelope.AttrGetter().String("id"), envelope.AttrGetter().JID("to")})
}

func (s *server) inbox(number string) []received {
	return look(s, func() []received { return slices.Clone(s.people[number].inbox) })
}

// takeBundle uses up one of the keys that the bot has published.
func (s *server) takeBundle() *prekey.Bundle {
	id := func(key wire.Node) uint32 { return binary.BigEndian.Uint32(append([]byte{0}, bytesAt(key, "id")...)) }
	public := func(key wire.Node, tag string) ecc.ECPublicKeyable {
		return ecc.NewDjbECPublicKey([32]byte(bytesAt(key, tag)))
	}
	once, signed := s.preKeys[0], s.published.GetChildByTag("skey")
	s.preKeys = s.preKeys[1:]
	return prekey.NewBundle(binary.BigEndian.Uint32(bytesAt(s.published, "registration")), botDevice, optional.NewOptionalUint32(id(once)), id(signed),
		public(once, "value"), public(signed, "value"), [64]byte(bytesAt(signed, "signature")), identity.NewKey(public(s.published, "identity")))
}

func (s *server) seal(p *phone, m *waE2E.Message) wire.Node {
	builder, cipher := p.cipher(s.bot().lid)
	if !testkit.Value(p.keys.ContainsSession(background, s.bot().lid.SignalAddress())) {
		testkit.Value(0, builder.ProcessBundle(background, s.takeBundle()))
	}
	sealed, kind := testkit.Value(cipher.Encrypt(background, pad(m))), "msg"
	if sealed.Type() == protocol.PREKEY_TYPE {
		kind = "pkmsg"
	}
	return wire.Node{Tag: "enc", Attrs: attrs{"v": "2", "type": kind}, Content: sealed.Serialize()}
}

func envelope(from attrs, content ...wire.Node) wire.Node {
	all := attrs{"id": rand.Text(), "t": time.Now().Unix(), "type": "text", "notify": "A name"}
	maps.Copy(all, from)
	return node("message", all, content...)
}

// post sends the bot a private message, under the sender's two ids unless the envelope is given.
func (s *server) post(number string, m *waE2E.Message, from attrs) {
	p := s.people[number]
	if from == nil {
		from = attrs{"from": p.lid, "sender_pn": p.phone}
	}
	s.change(func() { s.offer(envelope(from, s.seal(p, m))) })
}

func (s *server) say(number, text string) { s.post(number, &waE2E.Message{Conversation: &text}, nil) }

func (s *server) postToTeam(number string, m *waE2E.Message) {
	s.change(func() {
		p := s.people[number]
		builder, cipher, name := p.groupCipher(p.lid)
		key := &waE2E.SenderKeyDistributionMessage{AxolotlSenderKeyDistributionMessage: testkit.Value(builder.Create(background, name)).Serialize()}
		s.offer(envelope(attrs{"from": teamChat, "participant": p.lid, "participant_pn": p.phone, "addressing_mode": "lid"},
			s.seal(p, &waE2E.Message{SenderKeyDistributionMessage: key}),
			wire.Node{Tag: "enc", Attrs: attrs{"v": "2", "type": "skmsg"}, Content: testkit.Value(cipher.Encrypt(background, pad(m))).SignedSerialize()}))
	})
}

func hmacOf(key []byte, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(slices.Concat(parts...))
	return mac.Sum(nil)
}

func (s *server) uploadImage(data []byte) *waE2E.ImageMessage {
	key := []byte(rand.Text())
	derived := hkdfutil.SHA256(key, nil, []byte(whatsmeow.MediaImage), 80)
	sealed := testkit.Value(cbcutil.Encrypt(derived[16:48], derived[:16], slices.Clone(data)))
	sealed = append(sealed, hmacOf(derived[48:], derived[:16], sealed)[:10]...)
	hash, sealedHash := sha256.Sum256(data), sha256.Sum256(sealed)
	return &waE2E.ImageMessage{DirectPath: new(s.keep(sealed)), MediaKey: key, FileSHA256: hash[:], FileEncSHA256: sealedHash[:], Mimetype: new("image/png")}
}

func (s *server) download(file whatsmeow.DownloadableMessage) []byte {
	derived, sealed := hkdfutil.SHA256(file.GetMediaKey(), nil, []byte(whatsmeow.GetMediaType(file)), 48), s.file(file.GetDirectPath())
	return testkit.Value(cbcutil.Decrypt(derived[16:], derived[:16], slices.Clone(sealed[:len(sealed)-10])))
}
