//go:build goolm

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

type (
	address = reefv1.Address
	empty   = reefv1.Empty
)

func text(to *address, text string) *reefv1.Outbound {
	return &reefv1.Outbound{Address: to, Text: text}
}

// raw is an event's content as the homeserver has it.
func (s *scene) raw(room id.RoomID, eventID string) object {
	return got(s.ann.GetEvent(s.t.Context(), room, id.EventID(eventID)))(s.t).Content.Raw
}

func TestARepeatedSendShowsOnce(t *testing.T) {
	s := listening(t)
	m := &reefv1.Outbound{Address: s.private(s.room(true)), Text: "once", IdempotencyKey: "key"}
	first := s.deliver(m)
	s.Kill()
	s.Channel = s.launch(nil)
	expect(t, "the id", s.deliver(m), first)
}

func TestAnswersInThreadsAndEdits(t *testing.T) {
	s := listening(t)
	room := s.room(true)
	root, to := s.ann.say(room, "root"), s.private(room)
	reply := s.show(&reefv1.Outbound{Address: to, Text: "a", Answers: root.String()}).Content.AsMessage()
	expect(t, "answers", reply.RelatesTo.GetNonFallbackReplyTo(), root)

	to.Thread = root.String()
	draft := s.show(&reefv1.Outbound{Address: to, Text: "working", Silent: true})
	expect(t, "thread", draft.Content.AsMessage().RelatesTo.GetThreadParent(), root)
	expect(t, "a silent one", draft.Content.AsMessage().MsgType, event.MsgNotice)

	long := "x" + strings.Repeat("潮", maxLength/3-3)
	expect(t, "an edit's id", s.deliver(&reefv1.Outbound{Address: to, Text: "<b>" + long + "</b>", Replaces: draft.ID.String()}), draft.ID.String())
	testkit.Await(t, "the edit", func() bool {
		return slices.ContainsFunc(s.ann.look(), func(e *event.Event) bool {
			edit := e.Content.AsMessage()
			return edit.RelatesTo.GetReplaceID() == draft.ID && edit.NewContent.FormattedBody == "<b>"+long+"</b>"
		})
	})
}

func TestTheTextPingsNobody(t *testing.T) {
	s := listening(t)
	room := s.room(false, register(t, "bob").UserID)
	sent := s.deliver(text(&address{Chat: room.String()}, fmt.Sprintf(`@room <a href="https://matrix.to/#/%s">%s</a>`, s.ann.UserID, s.ann.UserID.Localpart())))
	expect(t, "m.mentions", fmt.Sprint(s.raw(room, sent)["m.mentions"]), "map[]")
	news := got(s.ann.SyncRequest(t.Context(), 0, "", "", false, ""))(t)
	expect(t, "Ann's highlights", news.Rooms.Join[room].UnreadNotifications.HighlightCount, 0)
}

func TestPrivateWordsStayPrivate(t *testing.T) {
	s := listening(t)
	first := s.show(text(&address{User: s.ann.UserID.String()}, "a reminder"))
	expect(t, "in a new chat", first.Content.AsMessage().Body, "a reminder")
	expect(t, "encrypted", first.Mautrix.WasEncrypted, true)
	expect(t, "the next one's room", s.show(text(&address{Chat: s.ann.UserID.String()}, "another")).RoomID, first.RoomID)

	got(s.ann.InviteUser(t.Context(), first.RoomID, &mautrix.ReqInviteUser{UserID: register(t, "bob").UserID}))(t)
	_, err := s.Deliver(t.Context(), &reefv1.Outbound{Address: s.private(first.RoomID), Text: "secret", Replaces: first.ID.String()})
	failtest.Is(t, err, chatapi.Refused, "no longer private")
	moved := s.show(&reefv1.Outbound{Address: s.private(first.RoomID), Text: "secret", Answers: first.ID.String()})
	expect(t, "in the room with Bob", moved.RoomID == first.RoomID, false)
	expect(t, "the text", moved.Content.AsMessage().Body, "secret")
}

func TestAPlainChatDoesNotReplaceAnEncryptedOne(t *testing.T) {
	s := listening(t)
	for _, c := range []struct{ encrypted, chosen bool }{{false, true}, {true, true}, {false, false}, {true, true}} {
		room := s.room(c.encrypted)
		s.deliver(text(s.private(room), "an answer"))
		expect(t, fmt.Sprint(c), s.show(text(&address{User: s.ann.UserID.String()}, "a reminder")).RoomID == room, c.chosen)
	}
}

func TestAFailedInvitationMakesNoSecondRoom(t *testing.T) {
	s := listening(t)
	m := text(&address{User: s.ann.UserID.String()}, "a reminder")
	s.fail("/invite", http.StatusBadGateway, "")
	for range 2 {
		_, err := s.Deliver(t.Context(), m)
		failtest.Is(t, err, chatapi.Interrupted, "502")
	}
	s.faults.Clear()
	sent := s.deliver(m)
	expect(t, "rooms", len(got(s.account.JoinedRooms(t.Context()))(t).JoinedRooms), 1)
	expect(t, "the text", s.ann.receive(sent).Content.AsMessage().Body, "a reminder")
}

func TestShowsTyping(t *testing.T) {
	s := listening(t)
	room := s.room(false)
	got(s.ShowTyping(t.Context(), s.private(room)))(t)
	testkit.Await(t, "typing", func() bool {
		news := got(s.ann.SyncRequest(t.Context(), 0, "", "", false, ""))(t)
		return slices.ContainsFunc(news.Rooms.Join[room].Ephemeral.Events, func(e *event.Event) bool {
			return e.Type.Type == "m.typing" && strings.Contains(string(e.Content.VeryRaw), s.me.String())
		})
	})
}

func TestEachKindOfFailure(t *testing.T) {
	s := listening(t)
	to := s.private(s.room(true))
	try := func(m *reefv1.Outbound) error {
		_, err := s.Deliver(t.Context(), m)
		return err
	}
	failtest.Is(t, try(text(&address{Chat: s.ann.create(false).String()}, "hi")), chatapi.Refused, "M_FORBIDDEN")
	failtest.Is(t, try(text(&address{User: "ann"}, "hi")), chatapi.NotFound, "@ann:example.org")
	failtest.Is(t, try(text(to, "<b>"+strings.Repeat("a\n", maxLength/2-4)+"</b>")), chatapi.BadMarkup, "large")
	testkit.Must(t, try(&reefv1.Outbound{Address: to, Text: strings.Repeat("a\n", maxLength/2), Plain: true}))

	s.fail("/send/", http.StatusTooManyRequests, `{"errcode":"M_LIMIT_EXCEEDED","error":"Too Many Requests","retry_after_ms":4200}`)
	expect(t, "the wait", failtest.Is(t, try(text(to, "hi")), chatapi.RateLimited, "429"), 4200*time.Millisecond)
	s.fail("/send/", http.StatusForbidden, `{"errcode":"M_RESOURCE_LIMIT_EXCEEDED"}`)
	failtest.Is(t, try(text(to, "hi")), chatapi.Auth, "M_RESOURCE_LIMIT_EXCEEDED")
	s.fail("/send/", http.StatusBadGateway, "")
	failtest.Is(t, try(text(to, "hi")), chatapi.Interrupted, "502")
	s.fail("/send/", http.StatusUnauthorized, `{"errcode":"M_UNKNOWN_TOKEN","error":"`+s.account.AccessToken+`"}`)
	failtest.Is(t, try(text(to, "hi")), chatapi.Auth, chatapi.Mask)
	s.fail("/upload", http.StatusRequestEntityTooLarge, "<html>")
	failtest.Is(t, try(&reefv1.Outbound{Address: to, Attachments: []*reefv1.Attachment{{Data: []byte("x")}}}), chatapi.Refused, "large")
}

func TestFetch(t *testing.T) {
	s := listening(t)
	s.ann.sendImage(s.room(true), "tide.png", []byte("picture"))
	file := s.hears("").GetAttachments()[0]
	expect(t, "name", file.GetName(), "tide.png")
	expect(t, "data", string(got(s.Fetch(t.Context(), file))(t).GetData()), "picture")

	s.fail("/download/", http.StatusOK, "changed")
	_, err := s.Fetch(t.Context(), file)
	failtest.Is(t, err, chatapi.Refused, "decrypted")

	cdn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "token:", r.Header.Get("Authorization")) }))
	defer cdn.Close()
	s.faults.Store("/download/", http.RedirectHandler(cdn.URL, http.StatusTemporaryRedirect))
	expect(t, "from a CDN", string(got(s.Fetch(t.Context(), &reefv1.Attachment{Ref: `{"url":"mxc://reef.test/a"}`}))(t).GetData()), "token:")
	for _, url := range []string{cdn.URL, "mxc://reef.test/../../sync"} {
		_, err = s.Fetch(t.Context(), &reefv1.Attachment{Ref: `{"url":"` + url + `"}`})
		failtest.Is(t, err, chatapi.NotFound, "no address")
	}
}
