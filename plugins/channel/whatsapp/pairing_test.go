package main

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"go.mau.fi/whatsmeow"
	wire "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waAdv"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/util/gcmutil"
	"go.mau.fi/whatsmeow/util/hkdfutil"
	"go.mau.fi/whatsmeow/util/keys"
	"golang.org/x/crypto/curve25519"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/internal/testkit"
)

// scan is the phone's camera.
func (s *server) scan(qr string) {
	fields := strings.Split(qr, ",")
	s.vouchFor(testkit.Value(base64.StdEncoding.DecodeString(fields[2])), testkit.Value(base64.StdEncoding.DecodeString(fields[3])))
}

// enter is the phone's side of linking by a code, which wraps both sides' keys.
func (s *server) enter(code string) {
	hello := look(s, func() wire.Node { return s.codeRequest })
	theirs := bytesAt(hello, "link_code_pairing_wrapped_companion_ephemeral_pub")
	salt, iv := theirs[:32], theirs[32:48]
	block := testkit.Value(aes.NewCipher(testkit.Value(pbkdf2.Key(sha256.New, strings.ReplaceAll(code, "-", ""), salt, 1<<17, 32))))
	wrap := func(key []byte) []byte {
		key = slices.Clone(key)
		cipher.NewCTR(block, iv).XORKeyStream(key, key)
		return key
	}
	ephemeral, own := keys.NewKeyPair(), s.people[botNumber].keys.IdentityKey
	s.change(func() {
		s.pairing.send(node("notification", attrs{"from": types.ServerJID, "id": "1", "type": hello.Tag, "t": time.Now().Unix()}, node(hello.Tag, nil,
			leaf("link_code_pairing_ref", []byte("ref")), leaf("primary_identity_pub", own.Pub[:]),
			leaf("link_code_pairing_wrapped_primary_ephemeral_pub", slices.Concat(salt, iv, wrap(ephemeral.Pub[:]))))))
	})
	shared, sealed := testkit.Value(curve25519.X25519(ephemeral.Priv[:], wrap(theirs[48:]))), bytesAt(<-s.keyBundle, "link_code_pairing_wrapped_key_bundle")
	bundle := testkit.Value(gcmutil.Decrypt(hkdfutil.SHA256(shared, sealed[:32], []byte("link_code_pairing_key_bundle_encryption_key"), 32), sealed[32:44], sealed[44:], nil))
	identity := bundle[:32]
	s.vouchFor(identity, hkdfutil.SHA256(slices.Concat(shared, testkit.Value(curve25519.X25519(own.Priv[:], identity)), bundle[64:]), nil, []byte("adv_secret"), 32))
}

func (s *server) vouchFor(identity, secret []byte) {
	own := s.people[botNumber].keys.IdentityKey
	details := testkit.Value(proto.Marshal(&waAdv.ADVDeviceIdentity{KeyIndex: new(uint32(1))}))
	vouched := testkit.Value(proto.Marshal(&waAdv.ADVSignedDeviceIdentity{
		Details: details, AccountSignatureKey: own.Pub[:], AccountSignature: sign(own, whatsmeow.AdvAccountSignaturePrefix, details, identity),
	}))
	s.change(func() {
		s.pairing.send(request(node("pair-success", nil,
			leaf("device-identity", testkit.Value(proto.Marshal(&waAdv.ADVSignedDeviceIdentityHMAC{Details: vouched, HMAC: hmacOf(secret, vouched)}))),
			node("device", attrs{"jid": s.bot().phone, "lid": s.bot().lid}))))
	})
}
