//go:build goolm

package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

// scene is a bot, which reaches the homeserver through a front that can answer in its place, and Ann.
type scene struct {
	*conformance.Channel
	t       *testing.T
	account *mautrix.Client
	me      id.UserID
	ann     *person
	config  object
	dataDir string
	// faults has handlers, each by a part of the paths that it answers.
	faults sync.Map
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{t: t, account: register(t, "reef"), ann: newPerson(t, register(t, "ann")), dataDir: t.TempDir()}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: synapse(t)})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler := http.Handler(proxy)
		for part, fault := range s.faults.Range {
			if strings.Contains(r.URL.Path, part.(string)) {
				handler = fault.(http.Handler)
			}
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s.me, s.config = s.account.UserID, object{"homeserver": " " + front.URL + "/", "access_token": s.account.AccessToken + "\n"}
	return s
}

// listening is a scene whose bot is connected.
func listening(t *testing.T) *scene {
	s := newScene(t)
	s.listen()
	return s
}

func (s *scene) launch(changes object) *conformance.Channel {
	return conformance.Start(s.t, plugin(), plugintest.Options{Config: s.config, DataDir: s.dataDir}, changes)
}

// listen starts a new process, which goes on from the last one's cursor.
func (s *scene) listen() {
	s.t.Helper()
	next := s.launch(nil)
	if s.Channel != nil {
		next.Cursor = s.Cursor
	}
	s.Channel = next
	testkit.Must(s.t, s.Connect())
}

// pump has the bot hear Ann, which shows that what she sent before gave no message.
func (s *scene) pump(room id.RoomID) {
	s.t.Helper()
	s.ann.say(room, "ping")
	s.hears("ping")
}

// room is one that Ann has made, and in which the bot has heard her.
func (s *scene) room(encrypted bool, others ...id.UserID) id.RoomID {
	s.t.Helper()
	room := s.ann.create(encrypted, append(others, s.me)...)
	s.pump(room)
	return room
}

func (s *scene) hears(text string) *reefv1.Inbound {
	s.t.Helper()
	m := s.Next()
	if m.GetText() != text {
		s.t.Fatalf("got %v, want the text %q; the log:\n%s", m, text, s.Log())
	}
	return m
}

func (s *scene) private(room id.RoomID) *reefv1.Address {
	return &reefv1.Address{Chat: chat{room, s.ann.UserID}.String()}
}

func (s *scene) deliver(m *reefv1.Outbound) string {
	s.t.Helper()
	return got(s.Deliver(s.t.Context(), m))(s.t).GetId()
}

// show delivers a message, and gives it as Ann sees it.
func (s *scene) show(m *reefv1.Outbound) *event.Event {
	s.t.Helper()
	return s.ann.receive(s.deliver(m))
}

func (s *scene) fail(part string, status int, body string) {
	s.faults.Store(part, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
}

// database is the bot's own, opened a second time.
func (s *scene) database() *database {
	db := got(openDatabase(s.t.Context(), s.dataDir, s.me, s.account.DeviceID))(s.t)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}
