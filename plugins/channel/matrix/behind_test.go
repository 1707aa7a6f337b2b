//go:build goolm

package main

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
)

// untilStuck has the bot hear another room until it has put one off.
func (s *scene) untilStuck(other id.RoomID) {
	s.t.Helper()
	for try := 0; !strings.Contains(s.Log(), "can't be read yet"); try++ {
		if try == 100 {
			s.t.Fatalf("no room was put off; the log:\n%s", s.Log())
		}
		s.pump(other)
	}
	s.pump(other) // The round that put it off is stored.
}

func TestARoomWhoseStateFailsHoldsUpNoOther(t *testing.T) {
	s := listening(t)
	other, room := s.room(false), s.ann.create(true)
	s.ann.say(room, "history")
	testkit.Must(t, s.ann.machine.CryptoStore.RemoveOutboundGroupSession(t.Context(), room))
	s.fail(room.String()+"/state", http.StatusGatewayTimeout, "")
	got(s.ann.InviteUser(t.Context(), room, &mautrix.ReqInviteUser{UserID: s.me}))(t)
	s.ann.say(room, "one")
	s.untilStuck(other)
	s.ann.say(room, "two")
	s.pump(other)
	s.Kill()
	s.faults.Clear()
	s.ann.say(room, "three")
	s.listen()
	for _, text := range []string{"one", "two", "three"} {
		expect(t, "group", s.hears(text).GetGroup(), false)
	}
	s.pump(room)
	expect(t, "the history is tried", strings.Contains(s.Log(), "waits for its key"), false)
}

func TestAFailedBackfillLosesNothing(t *testing.T) {
	s := listening(t)
	other, room := s.room(false), s.room(false)
	s.Kill()
	for i := range pageSize + 2 {
		s.ann.say(room, strconv.Itoa(i))
	}
	s.fail("/messages", http.StatusInternalServerError, "")
	s.listen()
	s.untilStuck(other)
	s.Kill()
	s.faults.Clear()
	s.listen()
	for i := range pageSize + 2 {
		s.hears(strconv.Itoa(i))
	}
	s.pump(room)
}

func TestAQuoteIsAskedForTwice(t *testing.T) {
	for quoted, passes := range map[string]bool{"high tide": true, "": false} {
		t.Run(strconv.FormatBool(passes), func(t *testing.T) {
			s := listening(t)
			room := s.room(false)
			root := s.deliver(text(s.private(room), "high tide"))
			s.faults.Store("/event/", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if passes {
					s.faults.Clear()
				}
				w.WriteHeader(http.StatusBadGateway)
			}))
			s.ann.send(room, object{"msgtype": "m.text", "body": "when?", "m.relates_to": object{"m.in_reply_to": object{"event_id": root}}})
			expect(t, "quoted", s.hears("when?").GetQuoted(), quoted)
			s.pump(room)
		})
	}
}

func TestAGroupsStateIsNotRead(t *testing.T) {
	s := listening(t)
	s.fail("/state", http.StatusGatewayTimeout, "")
	bob := register(t, "bob").UserID
	room := s.room(false, bob, register(t, "cat").UserID)
	got(s.ann.KickUser(t.Context(), room, &mautrix.ReqKickUser{UserID: bob}))(t)
	got(s.ann.SendReaction(t.Context(), room, s.ann.say(room, "hello"), "+"))(t)
	m := s.hears("hello")
	expect(t, "group", m.GetGroup(), true)
	expect(t, "name", m.GetSenderName(), s.ann.UserID.Localpart())
	s.pump(room)
	expect(t, "a reaction is logged", strings.Contains(s.Log(), "skipped"), false)
}

func TestAnInvitationBringsNothingFromBeforeTheFirstStart(t *testing.T) {
	for _, messages := range []int{1, pageSize} {
		t.Run(strconv.Itoa(messages), func(t *testing.T) {
			s := newScene(t)
			other, room := s.ann.create(false, s.me), s.ann.create(false, s.me)
			got(s.account.JoinRoomByID(t.Context(), other))(t)
			for range messages {
				s.ann.say(room, "old")
			}
			s.fail(room.String()+"/join", http.StatusBadGateway, "")
			s.listen()
			testkit.Must(t, s.database().run(t.Context(), `UPDATE reef_start SET at = at + $1`, time.Hour.Milliseconds()))
			got(s.account.JoinRoomByID(t.Context(), room))(t)
			s.pump(other)
			s.pump(other)
			s.pump(room)
		})
	}
}
