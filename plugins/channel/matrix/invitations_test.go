//go:build goolm

package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
)

func TestAStrangerHoldsOnlyAFewRooms(t *testing.T) {
	s := listening(t)
	kept := s.room(false, register(t, "bob").UserID)
	s.deliver(text(&address{Chat: kept.String()}, "hello"))
	oldest := s.room(false)
	for range trialsOfAStranger {
		s.room(false)
	}
	s.ann.awaitMembership(oldest, s.me, event.MembershipLeave)
	expect(t, "the room where it has spoken", s.ann.membership(kept, s.me), event.MembershipJoin)
}

func TestTheOldestTrialsEnd(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	l := &listener{bot: &bot{db: got(openDatabase(ctx, t.TempDir(), "@reef:x", "D"))(t)}, ear: newEar("@reef:x")}
	invite := func(room, inviter string) {
		state := events{{Type: event.StateMember, StateKey: new("@reef:x"), Sender: id.UserID(inviter)}}
		testkit.Must(t, l.noteInvitation(ctx, id.RoomID(room), state))
	}
	testkit.Must(t, l.db.keep(ctx, "!chat", "@ann:x"))
	for i := range trialsOfAnAcquaintance + 1 {
		invite(fmt.Sprint("!ann", i), "@ann:x")
	}
	for i := range trialsOfStrangers + 2 {
		invite(fmt.Sprint("!stranger", i), fmt.Sprintf("@s%d:x", i))
	}
	left := got(list(ctx, l.db, (*invitation).fields, `SELECT room, step FROM reef_invitation WHERE step = $1 ORDER BY rowid`, toLeave))(t)
	expect(t, "to leave", fmt.Sprint(left), "[{!ann0 leave} {!stranger0 leave} {!stranger1 leave}]")
}

func TestAnInvitationOutlastsAFailedJoin(t *testing.T) {
	s := listening(t)
	other := s.room(false)
	s.fail("/join", http.StatusTooManyRequests, `{"errcode":"M_LIMIT_EXCEEDED"}`)
	room := s.ann.create(true, s.me)
	s.ann.say(room, "hello")
	s.pump(other)
	testkit.Await(t, "a warning", func() bool { return strings.Contains(s.Log(), "can't be answered yet") })
	s.Kill()
	s.faults.Clear()
	s.listen()
	s.hears("hello")
}

func TestRoomIDIsTheOnlyGroup(t *testing.T) {
	s := newScene(t)
	bob, alias := register(t, "bob").UserID, id.NewRoomAlias(s.me.Localpart(), serverName)
	home, earlier := s.ann.create(false, bob), s.ann.create(false, bob, s.me)
	got(s.account.JoinRoomByID(t.Context(), earlier))(t)
	got(s.ann.CreateAlias(t.Context(), alias, home))(t)
	s.config["room_id"] = alias
	s.listen()
	warnings := got(s.Check(t.Context(), &empty{}))(t).GetWarnings()
	expect(t, "warns of room_id", strings.Contains(fmt.Sprint(warnings), "room_id"), true)

	declined := s.ann.create(false, bob, s.me)
	s.ann.say(earlier, "elsewhere")
	got(s.ann.InviteUser(t.Context(), home, &mautrix.ReqInviteUser{UserID: s.me}))(t)
	s.pump(home)
	s.ann.awaitMembership(declined, s.me, event.MembershipLeave)
	s.room(true) // Private chats are still heard.
	expect(t, "sent by alias", s.show(text(&address{Chat: alias.String()}, "hi")).RoomID, home)
}
