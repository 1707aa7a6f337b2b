//go:build goolm

package main

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/sdk/chatapi"
)

func TestCatchesUpOnMoreThanASyncHolds(t *testing.T) {
	s := listening(t)
	room := s.room(true)
	s.Kill()
	const missed = 2*pageSize + 10
	for i := range missed {
		s.ann.say(room, strconv.Itoa(i))
	}
	s.listen()
	for i := range missed {
		s.hears(strconv.Itoa(i))
	}
	s.pump(room)
}

func TestStartsFromNowWithoutACursorOfItsOwn(t *testing.T) {
	for name, cursor := range map[string]func(id.UserID) string{
		"none":              func(id.UserID) string { return "" },
		"another account's": func(id.UserID) string { return "@other:reef.test s1_0_0_0_0_0_0_0_0_0" },
		"another server's":  func(me id.UserID) string { return me.String() + " nonsense" },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			room := s.ann.create(false, s.me)
			got(s.account.JoinRoomByID(t.Context(), room))(t)
			s.ann.say(room, "old")
			s.Channel = s.launch(nil)
			s.Cursor = cursor(s.me)
			testkit.Must(t, s.Connect())
			s.pump(room)
		})
	}
}

func TestHearsARoomFromItsInvitationOn(t *testing.T) {
	s := listening(t)
	room := s.ann.create(false)
	s.ann.say(room, "history")
	got(s.ann.InviteUser(t.Context(), room, &mautrix.ReqInviteUser{UserID: s.me}))(t)
	s.ann.say(room, "/bind 1234")
	m := s.hears("/bind 1234")
	expect(t, "sender", m.GetSender(), s.ann.UserID.String())
	expect(t, "group", m.GetGroup(), false)
}

func TestARoomIsPrivateOnlyWithTwo(t *testing.T) {
	s := listening(t)
	room, bob := s.room(false), register(t, "bob").UserID
	expectGroup := func(when string, want bool) {
		s.ann.say(room, when)
		m := s.hears(when)
		expect(t, when, m.GetGroup(), want)
		expect(t, "the chat is the group's", m.GetAddress().GetChat() == room.String(), want)
	}
	expectGroup("alone", false)
	got(s.ann.InviteUser(t.Context(), room, &mautrix.ReqInviteUser{UserID: bob}))(t)
	expectGroup("with a third invited", true)
	got(s.ann.KickUser(t.Context(), room, &mautrix.ReqKickUser{UserID: bob}))(t)
	expectGroup("alone again", false)
	for _, rule := range []string{"public", "knock", "restricted", "knock_restricted", "invite"} {
		got(s.ann.SendStateEvent(t.Context(), room, event.StateJoinRules, "", object{"join_rule": rule}))(t)
		expectGroup(rule, rule != "knock" && rule != "invite")
	}
	byMail := event.Type{Type: "m.room.third_party_invite", Class: event.StateEventType}
	got(s.ann.SendStateEvent(t.Context(), room, byMail, "token", object{"public_key": "a2V5"}))(t)
	expectGroup("with a third invited by mail", true)
	got(s.ann.SendStateEvent(t.Context(), room, byMail, "token", object{}))(t)
	expectGroup("with that withdrawn", false)
	got(s.ann.SendStateEvent(t.Context(), room, event.StateHistoryVisibility, "", object{"history_visibility": "world_readable"}))(t)
	expectGroup("when anyone can read", true)
}

func TestRepliesThreadsAndEdits(t *testing.T) {
	s := listening(t)
	room := s.room(true, register(t, "bob").UserID)
	relate := func(text string, relation object) {
		s.ann.send(room, object{"msgtype": "m.text", "body": text, "m.relates_to": relation})
	}
	root := s.deliver(text(&address{Chat: room.String()}, "high tide"))

	relate("> <@reef:reef.test> high tide\n\nwhen?", object{"m.in_reply_to": object{"event_id": root}})
	m := s.hears("when?")
	expect(t, "quoted", m.GetQuoted(), "high tide")
	expect(t, "a reply addresses it", m.GetMentioned(), true)

	relate("and low?", object{"rel_type": "m.thread", "event_id": root, "is_falling_back": true, "m.in_reply_to": object{"event_id": root}})
	m = s.hears("and low?")
	expect(t, "thread", m.GetAddress().GetThread(), root)
	expect(t, "quoted in a thread", m.GetQuoted(), "")

	relate("to nothing", object{"m.in_reply_to": object{"event_id": "$gone"}})
	first := s.hears("to nothing")
	expect(t, "mentioned", first.GetMentioned(), false)

	for _, target := range []string{root, first.GetId()} { // Only the second is hers to edit.
		s.ann.send(room, object{
			"msgtype": "m.text", "body": "* edited", "m.relates_to": object{"rel_type": "m.replace", "event_id": target},
			"m.new_content": object{"msgtype": "m.text", "body": s.me.String() + ": edited"},
		})
	}
	m = s.hears("edited")
	expect(t, "an edit's id", m.GetId(), first.GetId())
	expect(t, "an edit's mention", m.GetMentioned(), true)
}

func TestOddEventsBlockNothing(t *testing.T) {
	s := listening(t)
	room := s.room(false)
	s.ann.send(room, object{"msgtype": "m.notice", "body": "another bot"})
	s.ann.send(room, object{"msgtype": "m.image", "body": "odd", "info": "large"})
	got(s.account.SendText(t.Context(), room, "its own"))(t)
	got(s.ann.SendMessageEvent(t.Context(), room, event.EventEncrypted, object{"algorithm": id.AlgorithmMegolmV1, "ciphertext": "x"}))(t)
	for i, content := range []string{`{"n":1` + strings.Repeat("0", 400) + `}`, `{"algorithm":7}`, `{"algorithm":"m.olm.v1.curve25519-aes-sha2","ciphertext":{}}`} {
		address := s.ann.BuildClientURL("v3", "sendToDevice", "m.room.encrypted", i)
		got(s.ann.MakeRequest(t.Context(), http.MethodPut, address, object{"messages": object{s.me.String(): object{"*": json.RawMessage(content)}}}, nil))(t)
	}
	s.pump(room)
}

func TestListenSaysWhyItEnds(t *testing.T) {
	s := listening(t)
	room := s.room(false)
	s.fail("/sync", http.StatusUnauthorized, `{"errcode":"M_UNKNOWN_TOKEN","error":"Invalid access token passed."}`)
	s.ann.say(room, "ends the poll")
	failtest.Is(t, s.End(), chatapi.Auth, "access_token")
}
