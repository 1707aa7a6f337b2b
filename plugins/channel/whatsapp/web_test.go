package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func listening(t *testing.T) (*server, *conformance.Channel) {
	t.Helper()
	s := newServer(t)
	c := start(t, object{"api_url": s.URL}, "")
	s.link(t, c)
	testkit.Must(t, c.Connect())
	return s, c
}

func words(text string, about *waE2E.ContextInfo) *waE2E.Message {
	return &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: &text, ContextInfo: about}}
}

func TestWhoWroteAndWhere(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	me, annIDs, bobIDs := s.people[botNumber], s.people[ann], s.people[bob]
	next := func(want, alias string) {
		t.Helper()
		m := c.Next()
		testkit.Equal(t, conformance.Gist(m), want)
		testkit.Equal(t, m.GetSenderAlias(), alias)
	}
	s.post(bob, words("hidden", nil), attrs{"from": bobIDs.lid})
	next(`90999@lid in 90999@lid: "hidden"`, "")
	s.post(ann, words("by number", nil), attrs{"from": annIDs.phone, "sender_lid": annIDs.lid})
	next(ann+" in "+ann+`: "by number"`, "90101@lid")
	s.post(ann, words("by LID", nil), attrs{"from": annIDs.lid})
	next(ann+" in "+ann+`: "by LID"`, "90101@lid")

	s.post(botNumber, words("to a friend", nil), attrs{"from": me.lid, "recipient": annIDs.lid})
	s.postToTeam(botNumber, words("to the team", nil))
	s.post(ann, words("my status", nil), attrs{"from": types.StatusBroadcastJID, "participant": annIDs.lid})
	s.post(ann, words("long ago", nil), attrs{"from": annIDs.lid, "t": time.Now().AddDate(0, 0, -8).Unix()})
	s.change(func() { s.offer(envelope(attrs{"from": annIDs.lid}, node("enc", attrs{"v": "2", "type": "msg"}))) })
	s.post(botNumber, words("to myself", nil), attrs{"from": me.lid, "recipient": me.lid})
	next(botNumber+" in "+botNumber+`: "to myself"`, "90001@lid")
	logs(t, c, "can't be decrypted is skipped")
	testkit.Await(t, "every acknowledgement", func() bool { return look(s, func() int { return len(s.waiting) }) == 0 })

	for chat, number := range map[string]string{"90999@lid": bob, botNumber: botNumber} {
		_, err := deliver(t, c, chat, &reefv1.Outbound{Text: "for " + number})
		testkit.Must(t, err)
		inbox := s.inbox(number)
		testkit.Equal(t, inbox[len(inbox)-1].GetConversation(), "for "+number)
	}
}

func TestGroups(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	me, inTeam := s.people[botNumber], ann+" in group "+teamChat.String()
	for want, m := range map[string]*waE2E.Message{
		`: "hi @90999"`:                 words("hi @90999", &waE2E.ContextInfo{MentionedJID: []string{"90999@lid"}}),
		`, to the bot: "hi"`:            words("@90001 hi", &waE2E.ContextInfo{MentionedJID: []string{me.lid.String()}}),
		`: "/shrug"`:                    words("/shrug", nil),
		`, to the bot: "why?" on "So."`: words("why?", &waE2E.ContextInfo{Participant: new(me.phone.String()), QuotedMessage: words("So.", nil)}),
		`: "" on "/approve 1"`:          words("/approve 1", &waE2E.ContextInfo{IsForwarded: new(true)}),
	} {
		s.postToTeam(ann, m)
		testkit.Equal(t, conformance.Gist(c.Next()), inTeam+want)
	}
	_, err := deliver(t, c, teamChat.String(), &reefv1.Outbound{Text: "<b>all</b>"})
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(s.inbox(bob)[0].chat, " ", s.inbox(bob)[0].GetConversation()), teamChat.String()+" *all*")
	testkit.Equal(t, strings.Contains(c.Log(), "skipped"), false)
}

func TestInvalidTextBlocksNothing(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	s.say(bob, "caf\xe9")
	s.say(ann, "behind it")
	testkit.Equal(t, c.Next().GetText(), "caf\uFFFD")
	testkit.Equal(t, c.Next().GetText(), "behind it")
}

func TestOnlyASendersOwnVoiceNoteIsTheirWords(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	note := func(about *waE2E.ContextInfo) *waE2E.Message {
		return &waE2E.Message{AudioMessage: &waE2E.AudioMessage{DirectPath: new("/v/1"), PTT: new(true), ContextInfo: about}}
	}
	noteOf := func(number string) *waE2E.ContextInfo {
		return &waE2E.ContextInfo{QuotedMessage: note(nil), Participant: new(s.people[number].lid.String())}
	}
	for want, m := range map[string]*waE2E.Message{
		"[true] ":                             note(nil),
		"[false] Forwarded":                   note(&waE2E.ContextInfo{IsForwarded: new(true)}),
		"[false] " + chatapi.UnreadQuote:      words("what?", noteOf(bob)),
		"[true false] " + chatapi.UnreadQuote: note(noteOf(bob)),
		"[] " + chatapi.UnreadQuote:           words("yes", noteOf(botNumber)),
		"[true] " + chatapi.UnreadQuote:       note(&waE2E.ContextInfo{StanzaID: new("1")}),
	} {
		s.post(ann, m, nil)
		testkit.Equal(t, voices(c.Next()), want)
	}
}

func TestASendWithoutADaemonLeavesMessagesWaiting(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t), t.TempDir()
	terminal := start(t, object{"api_url": s.URL}, dir)
	s.link(t, terminal)
	s.say(ann, "first")
	s.postToTeam(bob, words("second", nil))
	_, err := deliver(t, terminal, "", &reefv1.Outbound{Address: &reefv1.Address{User: bob}, Text: "Backup done"})
	testkit.Must(t, err)
	testkit.Equal(t, s.inbox(bob)[0].GetConversation(), "Backup done")

	daemon := start(t, object{"api_url": s.URL}, dir)
	testkit.Must(t, daemon.Connect())
	testkit.Equal(t, daemon.Next().GetText(), "first")
	testkit.Equal(t, daemon.Next().GetText(), "second")
}

func TestWebEditsAndFailures(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	id := testkit.Value(deliver(t, c, ann, &reefv1.Outbound{Text: "draft", IdempotencyKey: "key"}))
	testkit.Equal(t, testkit.Value(deliver(t, c, ann, &reefv1.Outbound{Text: "final", Replaces: id, IdempotencyKey: "key"})), id)
	testkit.Value(deliver(t, c, ann, &reefv1.Outbound{Text: "draft", IdempotencyKey: "key"}))
	inbox := s.inbox(ann)
	edit := inbox[1].GetEditedMessage().GetMessage().GetProtocolMessage()
	testkit.Equal(t, edit.GetKey().GetID()+" "+edit.GetEditedMessage().GetConversation(), inbox[0].id+" final")
	testkit.Equal(t, inbox[1].id != inbox[0].id && inbox[2].id == inbox[0].id, true)

	_, err := deliver(t, c, ann, &reefv1.Outbound{Text: "late", Replaces: fmt.Sprint(inbox[0].id, "@", time.Now().Add(-time.Hour).Unix())})
	failtest.Is(t, err, chatapi.Refused, "too old")
	for _, chat := range []string{"+15550007777", "status@broadcast", "ann"} {
		_, err = deliver(t, c, chat, &reefv1.Outbound{Text: "hi"})
		failtest.Is(t, err, chatapi.NotFound, "chat")
	}
	for code, kind := range map[int]reefv1.FailureKind{401: chatapi.Refused, 463: chatapi.Refused, 429: chatapi.RateLimited, 500: chatapi.Interrupted} {
		s.change(func() { s.refusal = code })
		_, err = deliver(t, c, ann, &reefv1.Outbound{Text: "hi"})
		failtest.Is(t, err, kind, fmt.Sprint(code))
	}
}

func TestWebFiles(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	describe := func(f *reefv1.Attachment) string {
		return fmt.Sprintf("%s %s %t %s", f.GetName(), f.GetMediaType(), f.GetVoice(), f.GetData())
	}
	for i, file := range []*reefv1.Attachment{
		{Name: "all.zip", MediaType: "application/zip"}, {MediaType: "audio/ogg; codecs=opus", Voice: true}, {MediaType: "video/mp4"},
	} {
		file.Data = []byte(file.GetMediaType())
		testkit.Value(deliver(t, c, ann, &reefv1.Outbound{Attachments: []*reefv1.Attachment{file}}))
		s.post(ann, s.inbox(ann)[i].Message, nil)
		back := testkit.Value(c.Fetch(t.Context(), c.Next().GetAttachments()[0]))
		testkit.Equal(t, describe(back), describe(file))
	}

	for status, kind := range map[int]reefv1.FailureKind{413: chatapi.Refused, 500: chatapi.Unreachable} {
		s.change(func() { s.refusal = status })
		_, err := deliver(t, c, ann, &reefv1.Outbound{Attachments: []*reefv1.Attachment{{Data: []byte("a")}}})
		failtest.Is(t, err, kind, fmt.Sprint(status))
	}

	gone, huge := s.uploadImage([]byte("gone")), s.uploadImage([]byte("said to be small"))
	s.change(func() {
		s.media[gone.GetDirectPath()], s.media[huge.GetDirectPath()] = nil, make([]byte, maxDownload+1)
	})
	s.post(ann, &waE2E.Message{ImageMessage: gone}, nil)
	_, err := c.Fetch(t.Context(), c.Next().GetAttachments()[0])
	failtest.Is(t, err, chatapi.NotFound, "404")
	s.post(ann, &waE2E.Message{ImageMessage: huge}, nil)
	_, err = c.Fetch(t.Context(), c.Next().GetAttachments()[0])
	failtest.Is(t, err, chatapi.Refused, "larger than")
}

func TestOnlyTheBotsMentionsAreTakenOut(t *testing.T) {
	t.Parallel()
	me := account{types.NewJID("1555", types.DefaultUserServer), types.NewJID("90", types.HiddenUserServer)}
	kept := map[string]string{"@1555 ": "", "@90 ": "", "@901 ": "@901 ", "@9 ": "@9 ", "a@b": "a@b", "@ ": "@ ", "é90 ": "é90 "}
	rapid.Check(t, func(t *rapid.T) {
		var text, want string
		for _, piece := range rapid.SliceOf(rapid.SampledFrom(slices.Sorted(maps.Keys(kept)))).Draw(t, "pieces") {
			text, want = text+piece, want+kept[piece]
		}
		if got := me.withoutMention(text); got != want {
			t.Fatalf("got %q; want %q", got, want)
		}
	})
}
