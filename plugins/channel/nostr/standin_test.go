package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/nbd-wtf/go-nostr"
)

// rules are how a stand-in differs from an open relay.
type rules struct {
	// pageLimit caps each query.
	pageLimit int
	// demandsAuth refuses those who haven't authenticated, and withholds leaves them without private messages.
	demandsAuth, withholds bool
	// refusal is the answer to each event and request.
	refusal string
	down    bool
	// mute takes events, and hangs up before the OK.
	mute bool
	// status is the answer to each handshake.
	status int
	// nags repeats the challenge with each refusal, and judges a proof while it refuses the next frame, as khatru may.
	nags bool
	// beforeUntil leaves out the second of until, as nostr-relay does.
	beforeUntil bool
}

// standIn is a relay that follows NIP-01 and NIP-42.
type standIn struct {
	url, webURL string

	mu       sync.Mutex
	rules    rules
	events   []nostr.Event
	visitors map[*visitor]bool
	file     []byte
}

type visitor struct {
	conn           *websocket.Conn
	say            func(...any)
	challenge, key string
	subscriptions  map[string]nostr.Filter
	// proof is one that a nagging relay is yet to judge.
	proof *nostr.Event
}

func newStandIn(t *testing.T, r rules) *standIn {
	s := &standIn{rules: r, visitors: map[*visitor]bool{}}
	server := httptest.NewUnstartedServer(s)
	s.webURL, s.url = "http://"+server.Listener.Addr().String(), "ws://"+server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return s
}

func (s *standIn) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// change also cuts the connections.
func (s *standIn) change(r rules) {
	s.locked(func() {
		s.rules = r
		for v := range s.visitors {
			_ = v.conn.CloseNow()
		}
	})
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var now rules
	var file []byte
	s.locked(func() { now, file = s.rules, s.file })
	switch to := r.URL.Query().Get("redirect"); {
	case to != "":
		http.Redirect(w, r, to, http.StatusFound)
		return
	case now.down, now.status != 0:
		w.WriteHeader(cmp.Or(now.status, http.StatusServiceUnavailable))
		return
	case r.URL.Path == "/file":
		_, _ = w.Write(file)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(64 << 10)
	v := &visitor{conn: conn, challenge: rand.Text(), subscriptions: map[string]nostr.Filter{}}
	v.say = func(parts ...any) { _ = wsjson.Write(r.Context(), conn, parts) }
	s.locked(func() { s.visitors[v] = true })
	defer s.locked(func() { delete(s.visitors, v) })
	if v.say("NOTICE", "welcome"); now.demandsAuth || now.withholds {
		v.say("AUTH", v.challenge)
	}
	for {
		var parts []json.RawMessage
		if wsjson.Read(r.Context(), conn, &parts) != nil {
			return
		}
		s.locked(func() { s.handle(v, parts) })
	}
}

func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func (s *standIn) handle(v *visitor, parts []json.RawMessage) {
	refusal := s.rules.refusal
	if s.rules.demandsAuth && v.key == "" {
		refusal = "auth-required: who are you?"
		if s.rules.nags {
			v.say("AUTH", v.challenge)
			v.say("AUTH", v.challenge)
		}
	}
	if v.proof != nil {
		s.judge(v, v.proof)
		v.proof = nil
	}
	id, event := decode[string](parts[1]), decode[nostr.Event](parts[1])
	switch label := decode[string](parts[0]); {
	case label == "CLOSE":
		delete(v.subscriptions, id)
	case label == "REQ" && refusal != "":
		v.say("CLOSED", id, refusal)
	case label == "REQ":
		s.serve(v, id, decode[nostr.Filter](parts[2]))
	case !authentic(&event):
		v.say("OK", event.ID, false, "invalid: bad signature")
	case label == "AUTH" && s.rules.nags:
		v.proof = &event
	case label == "AUTH":
		s.judge(v, &event)
	case refusal != "":
		v.say("OK", event.ID, false, refusal)
	case slices.ContainsFunc(s.events, func(e nostr.Event) bool { return e.ID == event.ID }):
		v.say("OK", event.ID, true, "duplicate: already here")
	case s.rules.mute:
		s.add(event)
		_ = v.conn.CloseNow()
	default:
		s.add(event)
		v.say("OK", event.ID, true, "")
	}
}

func (s *standIn) judge(v *visitor, proof *nostr.Event) {
	valid := proof.Kind == 22242 && firstTag(proof, "challenge") == v.challenge && firstTag(proof, "relay") == s.url
	if v.say("OK", proof.ID, valid, ""); valid {
		v.key = proof.PubKey
	}
}

func (s *standIn) shows(v *visitor, filter nostr.Filter, event nostr.Event) bool {
	return filter.Matches(&event) && (!s.rules.withholds || event.Kind == kindInbox || slices.Contains(tagged(&event, "p"), v.key))
}

func (s *standIn) serve(v *visitor, id string, filter nostr.Filter) {
	v.subscriptions[id] = filter
	if s.rules.beforeUntil && filter.Until != nil {
		filter.Until = new(*filter.Until - 1)
	}
	found := slices.DeleteFunc(slices.Clone(s.events), func(e nostr.Event) bool { return !s.shows(v, filter, e) })
	slices.SortFunc(found, func(a, b nostr.Event) int {
		return cmp.Or(cmp.Compare(b.CreatedAt, a.CreatedAt), strings.Compare(a.ID, b.ID))
	})
	for _, event := range found[:min(len(found), filter.Limit, cmp.Or(s.rules.pageLimit, 500))] {
		v.say("EVENT", id, event)
	}
	v.say("EOSE", id)
}

func (s *standIn) add(event nostr.Event) {
	s.events = append(s.events, event)
	for v := range s.visitors {
		for id, filter := range v.subscriptions {
			if s.shows(v, filter, event) {
				v.say("EVENT", id, event)
			}
		}
	}
}

// put takes events unchecked, as a careless or hostile relay would.
func (s *standIn) put(events ...nostr.Event) {
	s.locked(func() {
		for _, event := range events {
			s.add(event)
		}
	})
}

func (s *standIn) stored() (events []nostr.Event) {
	s.locked(func() { events = slices.Clone(s.events) })
	return events
}
