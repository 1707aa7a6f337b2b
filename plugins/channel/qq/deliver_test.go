package qq

import (
	"maps"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestRepliesUseUpEachMessageAcrossARestart(t *testing.T) {
	f := start(t)
	older, newer := f.hear(object{}).GetId(), f.hear(object{}).GetId()
	testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "part", Answers: older}))
	testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "part"}))
	f.restart()
	for range 6 {
		testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "part"}))
	}
	if err := f.deliver(&reefv1.Outbound{Text: "part", IdempotencyKey: "k"}); !chatapi.Is(err, chatapi.Unreachable) || !strings.Contains(err.Error(), "only answer") {
		t.Errorf("got %v", err)
	}
	f.expectAnswers(annsChat, older, newer, newer, newer, newer, older, older, older)
}

func TestALateReplyIsSentAsTheBotsOwn(t *testing.T) {
	f := start(t)
	id := f.hear(object{}).GetId()
	f.locked(func() { f.said[id].expired, f.proactive, f.token = true, true, "another" })
	testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "late", Answers: id}))
	f.expectAnswers(annsChat, "")
}

func TestASendOfUnknownFateArrivesOnce(t *testing.T) {
	f := start(t)
	id := f.hear(object{}).GetId()
	out := &reefv1.Outbound{IdempotencyKey: "k", Text: "once"}
	f.locked(func() { f.loseAnswer = true })
	if err := f.deliver(out); !chatapi.Is(err, chatapi.Interrupted) {
		t.Errorf("got %v", err)
	}
	f.restart()
	f.hear(object{})
	testkit.Must(t, f.deliver(out))
	f.expectAnswers(annsChat, id)
}

func TestButtonsBecomeWordsWithoutMarkdown(t *testing.T) {
	f := start(t)
	f.hear(object{})
	out := &reefv1.Outbound{Text: "May I?", Buttons: []*reefv1.Button{{Label: "This conversation", Value: "/approve a conversation"}}}
	testkit.Must(t, f.deliver(out))
	f.locked(func() { f.noMarkdown = true })
	if err := f.deliver(out); !chatapi.Is(err, chatapi.BadMarkup) {
		t.Errorf("got %v", err)
	}
	out.Plain = true
	testkit.Must(t, f.deliver(out))
	got := f.messages(annsChat)
	if !maps.Equal(got[0].buttons, map[string]string{"This conv…": "/approve a conversation"}) || got[1].text != "May I?\nThis conversation: /approve a conversation" {
		t.Errorf("got %+v", got)
	}
}

func TestARefusedLinkIsStillLegible(t *testing.T) {
	f := start(t)
	f.hear(object{})
	testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "See https://a.example.com/x, or example.com. It costs 1.5"}))
	if got := f.messages(annsChat)[0].text; got != "See https[:]//a[.]example[.]com/x, or example[.]com. It costs 1.5" {
		t.Errorf("got %q", got)
	}
}

func TestAGuildsMemberIsReachedInPrivate(t *testing.T) {
	f := start(t)
	f.locked(func() { f.proactive = true })
	to := &reefv1.Address{User: "7"}
	if err := f.deliver(&reefv1.Outbound{Address: to, Text: "**a reminder**"}); !chatapi.Is(err, chatapi.BadMarkup) {
		t.Errorf("Markdown: got %v", err)
	}
	testkit.Must(t, f.deliver(&reefv1.Outbound{Address: to, Text: "a reminder", Plain: true}))
	if err := f.deliver(&reefv1.Outbound{Address: to, Attachments: []*reefv1.Attachment{{Name: "a.pdf", Data: []byte("%PDF-")}}}); !chatapi.Is(err, chatapi.Refused) {
		t.Errorf("a document: got %v", err)
	}
	f.expectAnswers("/dms/77", "")
}

func TestKindsOfFailure(t *testing.T) {
	f := start(t)
	f.hear(object{})
	for fault, want := range map[*canned]reefv1.FailureKind{
		new(bad(40034100)): chatapi.RateLimited,
		new(bad(304018)):   chatapi.Unreachable,
		new(bad(50055002)): chatapi.Interrupted,
		new(bad(40034006)): chatapi.Refused,
		{429, nil}:         chatapi.RateLimited,
		{200, object{"code": 1, "message": f.token}}:   chatapi.Refused,
		{500, object{"code": 2, "err_code": 40034011}}: chatapi.BadMarkup,
	} {
		f.locked(func() { f.fault = fault })
		if err := f.deliver(&reefv1.Outbound{Text: "hi"}); !chatapi.Is(err, want) || strings.Contains(err.Error(), f.token) {
			t.Errorf("%v: got %v", fault, err)
		}
	}
	f.locked(func() { f.fault = &canned{202, object{"code": 304024, "message": "waiting for audit"}} })
	testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "hi"}))
}

func TestTokensComeFromQQOnlyForItsOwnAddresses(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]string{
		"https://api.sgroup.qq.com": "https://bots.qq.com", "https://sandbox.api.sgroup.qq.com": "https://bots.qq.com", "http://relay.invalid": "http://relay.invalid",
	} {
		if got := tokenURL(base); got != want+"/app/getAppAccessToken" {
			t.Errorf("%s: got %s", base, got)
		}
	}
}

func TestTheOlderCodeForASpentMessageMovesOn(t *testing.T) {
	f := start(t)
	older, newer := f.hear(object{}).GetId(), f.hear(object{}).GetId()
	f.locked(func() { f.fault = new(bad(22009)) })
	testkit.Must(t, f.deliver(&reefv1.Outbound{Text: "part", Answers: older}))
	f.expectAnswers(annsChat, newer)
}

func TestASlowAnswerWaitsForTheNextMessageAndAReminderDoesNot(t *testing.T) {
	f := start(t)
	to := &reefv1.Address{Chat: "group:G"}
	if err := f.deliver(&reefv1.Outbound{Address: to, Text: "a reminder", IdempotencyKey: "r"}); !chatapi.Is(err, chatapi.Refused) {
		t.Errorf("a reminder: got %v", err)
	}
	answer := &reefv1.Outbound{Address: to, Text: "an answer", IdempotencyKey: "a", Answers: "long ago"}
	for range 2 {
		if err := f.deliver(answer); !chatapi.Is(err, chatapi.Unreachable) {
			t.Errorf("an answer: got %v", err)
		}
		f.restart()
	}
	f.post("GROUP_AT_MESSAGE_CREATE", "/v2/groups/G", object{"group_openid": "G", "author": object{"member_openid": "M"}})
	next := f.plugin.Next().GetId()
	testkit.Must(t, f.deliver(answer))
	f.expectAnswers("/v2/groups/G", next)
}
