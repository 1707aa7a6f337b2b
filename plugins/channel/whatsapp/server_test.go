package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	wire "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/store/sqlstore"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/util/keys"

	"github.com/reef/reef/internal/testkit"
)

const (
	webRevision = 2_000_000_000
	botDevice   = 7
	teamID      = "120363000000000001"
)

// server stands in for WhatsApp's: it pairs one device, hands out keys, and keeps each message until it is acknowledged.
type server struct {
	*httptest.Server
	// people have a phone each. That of botNumber is the one which the bot is linked to.
	people map[string]*phone

	mu   sync.Mutex
	root *keys.KeyPair
	// pairing waits to be linked, and online is the linked device's connection, which is active once it has asked for its messages.
	pairing, online *line
	active          bool
	signIns         int
	deviceKey       []byte
	published       wire.Node
	preKeys         []wire.Node
	codeRequest     wire.Node
	keyBundle       chan wire.Node
	waiting         []wire.Node
	last            wire.Node
	media           map[string][]byte
	// refusal is the code with which the next message or upload is refused.
	refusal int
	// barred is the failure that each sign-in gets, if any.
	barred attrs
}

func newServer(t *testing.T) *server {
	db := testkit.Value(sql.Open("sqlite", "file::memory:?_pragma=foreign_keys(1)"))
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	phones := sqlstore.NewWithDB(db, "sqlite", nil)
	testkit.Must(t, phones.Upgrade(t.Context()))
	s := &server{people: map[string]*phone{}, root: rootKey(), keyBundle: make(chan wire.Node, 1), media: map[string][]byte{}}
	for _, number := range []string{botNumber, ann, bob} {
		s.people[number] = newPhone(phones, number)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET web.whatsapp.com/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `"client_revision":%d,`, webRevision) })
	mux.HandleFunc("GET web.whatsapp.com/ws/chat", s.serve)
	mux.HandleFunc("POST media.example/mms/", func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		var status int
		s.change(func() { status, s.refusal = s.refusal, 0 })
		w.WriteHeader(cmp.Or(status, http.StatusOK))
		answer(w, object{"direct_path": s.keep(data)})
	})
	mux.HandleFunc("GET media.example/v/{id}", func(w http.ResponseWriter, r *http.Request) {
		if data := s.file(r.URL.Path + "?oh=1"); data != nil {
			_, _ = w.Write(data)
		} else {
			http.NotFound(w, r)
		}
	})
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func (s *server) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func look[T any](s *server, at func() T) (value T) {
	s.change(func() { value = at() })
	return value
}

func (s *server) keep(data []byte) (path string) {
	path = fmt.Sprintf("/v/%x?oh=1", sha256.Sum256(data))
	s.change(func() { s.media[path] = data })
	return path
}

func (s *server) file(path string) []byte { return look(s, func() []byte { return s.media[path] }) }

func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer ws.CloseNow() //nolint:errcheck // It may be closed already.
	l, err := shakeHands(context.WithoutCancel(r.Context()), ws, look(s, func() *keys.KeyPair { return s.root }))
	if err != nil {
		return
	}
	s.change(func() { s.admit(l) })
	for n, err := l.receive(); err == nil; n, err = l.receive() {
		s.change(func() { s.handle(l, *n) })
	}
	s.change(func() {
		if s.online == l {
			s.online, s.active = nil, false
		}
	})
}

func (s *server) admit(l *line) {
	switch {
	case l.client.GetUserAgent().GetAppVersion().GetTertiary() != webRevision:
		l.send(node("failure", attrs{"reason": 405}))
	case l.client.GetDevicePairingData() != nil:
		s.pairing = l
		l.send(request(node("pair-device", nil, leaf("ref", []byte("first")), leaf("ref", []byte("second")))))
	case s.barred != nil:
		l.send(node("failure", s.barred))
	case !bytes.Equal(l.clientKey, s.deviceKey):
		l.send(node("failure", attrs{"reason": 401}))
	default:
		s.expel(attrs{}, node("conflict", attrs{"type": "replaced"}))
		s.online, s.signIns = l, s.signIns+1
		l.send(node("success", attrs{"t": time.Now().Unix(), "lid": s.bot().lid}))
	}
}

func (s *server) expel(why attrs, details ...wire.Node) {
	if s.online != nil {
		s.online.send(node("stream:error", why, details...))
	}
	s.online, s.active = nil, false
}

func (s *server) drop() {
	if l := look(s, func() *line { return s.online }); l != nil {
		_ = l.ws.CloseNow()
	}
}

func (s *server) bot() account {
	bot := s.people[botNumber].account
	bot.phone.Device, bot.lid.Device = botDevice, botDevice
	return bot
}

func request(content wire.Node) wire.Node {
	return node("iq", attrs{"from": types.ServerJID, "type": "set", "id": rand.Text()}, content)
}

func (s *server) handle(l *line, n wire.Node) {
	id := n.Attrs["id"]
	switch _, paired := n.GetOptionalChildByTag("pair-device-sign"); {
	case paired:
		s.deviceKey, s.preKeys = l.clientKey, nil
		l.send(node("stream:error", attrs{"code": "515"}))
	case n.Tag == "iq" && n.Attrs["type"] != "result":
		l.send(node("iq", attrs{"from": types.ServerJID, "type": "result", "id": id}, s.query(l, n)...))
	case n.Tag == "receipt", n.Tag == "ack":
		s.waiting = slices.DeleteFunc(s.waiting, func(m wire.Node) bool { return m.Attrs["id"] == id })
	case n.Tag == "message":
		ack := attrs{"class": "message", "id": id, "t": time.Now().Unix()}
		if s.refusal != 0 {
			ack["error"], s.refusal = s.refusal, 0
		} else {
			s.route(n)
		}
		l.send(node("ack", ack))
	}
}

func (s *server) query(l *line, iq wire.Node) (result []wire.Node) {
	asked := append(iq.GetChildren(), wire.Node{})[0]
	switch asked.Tag {
	case "count":
		return []wire.Node{node("count", attrs{"value": len(s.preKeys)})}
	case "registration":
		list := iq.GetChildByTag("list")
		s.published, s.preKeys = iq, append(s.preKeys, list.GetChildren()...)
	case "active":
		s.active = true
		for _, m := range s.waiting {
			l.send(m)
		}
	case "usync":
		return []wire.Node{node("usync", nil, s.aboutEach(asked.GetChildByTag("list"), (*phone).devices))}
	case "key":
		return []wire.Node{s.aboutEach(asked, (*phone).bundle)}
	case "query":
		return []wire.Node{s.team()}
	case "media_conn":
		return []wire.Node{node("media_conn", attrs{"auth": "a", "ttl": 300, "auth_ttl": 300, "max_buckets": 1}, node("host", attrs{"hostname": "media.example"}))}
	case "link_code_companion_reg":
		if asked.Attrs["stage"] == "companion_finish" {
			s.keyBundle <- asked
		}
		s.codeRequest = asked
		return []wire.Node{node(asked.Tag, nil, leaf("link_code_pairing_ref", []byte("ref")))}
	}
	return nil
}

func (s *server) aboutEach(users wire.Node, tell func(*phone) []wire.Node) wire.Node {
	var list []wire.Node
	for _, user := range users.GetChildren() {
		if id := user.AttrGetter().JID("jid"); s.phoneOf(id) != nil {
			list = append(list, node("user", attrs{"jid": id}, tell(s.phoneOf(id))...))
		}
	}
	return node("list", nil, list...)
}

func (s *server) phoneOf(id types.JID) *phone {
	for _, p := range s.people {
		if p.is(id) {
			return p
		}
	}
	return nil
}

// team is the only group. It has everyone, and knows them by their LIDs.
func (s *server) team() wire.Node {
	var members []wire.Node
	for _, p := range s.people {
		members = append(members, node("participant", attrs{"jid": p.lid}))
	}
	return node("group", attrs{"id": teamID, "addressing_mode": "lid"}, members...)
}

func (s *server) route(message wire.Node) {
	participants, ok := message.GetOptionalChildByTag("participants")
	if !ok { // It is between the account's own devices.
		return
	}
	for _, to := range participants.GetChildren() {
		s.phoneOf(to.AttrGetter().JID("jid")).receive(s.bot().lid, message, to.GetChildByTag("enc"))
	}
}

func (s *server) offer(message wire.Node) {
	s.waiting, s.last = append(s.waiting, message), message
	if s.active {
		s.online.send(message)
	}
}
