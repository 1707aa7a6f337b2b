package main

import (
	"bytes"
	"context"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/coder/websocket"
	"go.mau.fi/libsignal/ecc"
	wire "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waCert"
	"go.mau.fi/whatsmeow/proto/waWa6"
	"go.mau.fi/whatsmeow/socket"
	"go.mau.fi/whatsmeow/util/gcmutil"
	"go.mau.fi/whatsmeow/util/hkdfutil"
	"go.mau.fi/whatsmeow/util/keys"
	"golang.org/x/crypto/curve25519"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/internal/testkit"
)

func rootKey() *keys.KeyPair {
	return keys.NewKeyPairFromPrivateKey([32]byte{0: 8, 15: 1, 31: 64})
}

func sign(key *keys.KeyPair, parts ...[]byte) []byte {
	signature := ecc.CalculateSignature(ecc.NewDjbECPrivateKey(*key.Priv), slices.Concat(parts...))
	return signature[:]
}

func certify(issuer *keys.KeyPair, subject *keys.KeyPair) *waCert.CertChain_NoiseCertificate {
	details := testkit.Value(proto.Marshal(&waCert.CertChain_NoiseCertificate_Details{Key: subject.Pub[:], NotAfter: new(uint64(time.Now().Add(time.Hour).Unix()))}))
	return &waCert.CertChain_NoiseCertificate{Details: details, Signature: sign(issuer, details)}
}

// line is the server's end of a Noise XX session, which carries binary nodes.
type line struct {
	ws        *websocket.Conn
	stream    net.Conn
	client    *waWa6.ClientPayload
	clientKey []byte

	in, out       cipher.AEAD
	read, written uint64
}

func shakeHands(ctx context.Context, ws *websocket.Conn, root *keys.KeyPair) (*line, error) {
	l := &line{ws: ws, stream: websocket.NetConn(ctx, ws, websocket.MessageBinary), client: &waWa6.ClientPayload{}}
	header := make([]byte, len(socket.WAConnHeader))
	if _, err := io.ReadFull(l.stream, header); err != nil || !bytes.Equal(header, socket.WAConnHeader) {
		return nil, errors.New("no header")
	}
	var hello, finish waWa6.HandshakeMessage
	if err := l.readProto(&hello); err != nil {
		return nil, err
	}
	noise, chain := socket.NewNoiseHandshake(), []byte(socket.NoiseStartPattern)
	mix := func(own *keys.KeyPair, other []byte) {
		secret := testkit.Value(curve25519.X25519(own.Priv[:], other))
		chain = hkdfutil.SHA256(secret, chain, nil, 32)
		testkit.Value(0, noise.MixIntoKey(secret))
	}
	theirs, ephemeral, static, issuer := hello.GetClientHello().GetEphemeral(), keys.NewKeyPair(), keys.NewKeyPair(), keys.NewKeyPair()
	noise.Start(socket.NoiseStartPattern, header)
	noise.Authenticate(theirs)
	noise.Authenticate(ephemeral.Pub[:])
	mix(ephemeral, theirs)
	reply := &waWa6.HandshakeMessage_ServerHello{Ephemeral: ephemeral.Pub[:], Static: noise.Encrypt(static.Pub[:])}
	mix(static, theirs)
	reply.Payload = noise.Encrypt(testkit.Value(proto.Marshal(&waCert.CertChain{Intermediate: certify(root, issuer), Leaf: certify(issuer, static)})))
	l.writeFrame(testkit.Value(proto.Marshal(&waWa6.HandshakeMessage{ServerHello: reply})))
	if err := l.readProto(&finish); err != nil {
		return nil, err
	}
	l.clientKey = testkit.Value(noise.Decrypt(finish.GetClientFinish().GetStatic()))
	mix(ephemeral, l.clientKey)
	final := hkdfutil.SHA256(nil, chain, nil, 64)
	l.in, l.out = testkit.Value(gcmutil.Prepare(final[:32])), testkit.Value(gcmutil.Prepare(final[32:]))
	return l, proto.Unmarshal(testkit.Value(noise.Decrypt(finish.GetClientFinish().GetPayload())), l.client)
}

func (l *line) readFrame() ([]byte, error) {
	var size [4]byte
	if _, err := io.ReadFull(l.stream, size[1:]); err != nil {
		return nil, err
	}
	frame := make([]byte, binary.BigEndian.Uint32(size[:]))
	_, err := io.ReadFull(l.stream, frame)
	return frame, err
}

func (l *line) readProto(m proto.Message) error {
	frame, err := l.readFrame()
	return errors.Join(err, proto.Unmarshal(frame, m))
}

func (l *line) writeFrame(frame []byte) {
	_, _ = l.stream.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame)))[1:], frame...)) // The next read fails too.
}

func nonce(counter *uint64) []byte {
	*counter++
	return binary.BigEndian.AppendUint64(make([]byte, 4), *counter-1)
}

func (l *line) receive() (*wire.Node, error) {
	frame, err := l.readFrame()
	if err != nil {
		return nil, err
	}
	return wire.Unmarshal(testkit.Value(wire.Unpack(testkit.Value(l.in.Open(nil, nonce(&l.read), frame, nil)))))
}

// send needs the server's lock.
func (l *line) send(n wire.Node) {
	l.writeFrame(l.out.Seal(nil, nonce(&l.written), testkit.Value(wire.Marshal(n)), nil))
}

type attrs = wire.Attrs

func node(tag string, attributes attrs, children ...wire.Node) wire.Node {
	if len(children) == 0 {
		return wire.Node{Tag: tag, Attrs: attributes}
	}
	return wire.Node{Tag: tag, Attrs: attributes, Content: children}
}

func leaf(tag string, content []byte) wire.Node { return wire.Node{Tag: tag, Content: content} }

func bytesAt(n wire.Node, path ...string) []byte {
	content, _ := n.GetChildByTag(path...).Content.([]byte)
	return content
}
