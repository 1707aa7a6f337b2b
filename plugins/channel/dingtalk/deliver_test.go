package dingtalk

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/kv"
)

func TestRepliesOutlastARestartAndTheWebhook(t *testing.T) {
	f := start(t)
	inGroup := object{"conversationType": "2"}
	to := f.hear(text("hi"), inGroup).GetAddress()
	f.restart()
	f.sent(&reefv1.Outbound{Address: to, Text: "restarted"})
	f.locked(func() { clear(f.sessions) })
	f.sent(&reefv1.Outbound{Address: to, Text: "revoked"})
	f.hear(text("hi"), inGroup, object{"sessionWebhookExpiredTime": 1})
	f.locked(func() { f.token = "another" })
	f.sent(&reefv1.Outbound{Address: to, Text: "*expired*", Plain: true})
	f.expect(team, "webhook: restarted", "sampleMarkdown: revoked", "sampleText: *expired*")
}

func TestSomeoneWithoutAStaffIDGetsOnlyTheWebhook(t *testing.T) {
	f := start(t, asCards())
	to := f.hear(text("hi"), object{"senderStaffId": nil}).GetAddress()
	f.sent(&reefv1.Outbound{Address: to, Text: "soon"})
	f.locked(func() { clear(f.sessions) })
	if _, err := f.deliver(&reefv1.Outbound{Address: to, Text: "late"}); !chatapi.Is(err, chatapi.Refused) || !strings.Contains(err.Error(), "staff id") {
		t.Errorf("got %v", err)
	}
	f.expect("ann", "webhook: soon")
}

func TestTheLongestMessagesFit(t *testing.T) {
	f := start(t)
	for _, piece := range []string{"潮", "<", "潮\n", `"`} {
		f.sent(&reefv1.Outbound{Text: strings.Repeat(piece, Plugin().Terms.MaxLength/len([]rune(piece)))})
	}
	if n := len(f.messages("ann")); n != 4 {
		t.Errorf("%d arrived", n)
	}
}

func TestMarkdownKeepsItsLines(t *testing.T) {
	t.Parallel()
	got := markdown("a\nb\n1. c\n\n```\nx\n1. y\n```\n[z](DTMD://dingtalkclient/sendMessage?content=yes) [z](dtmd&#58;//a)")
	if want := "a  \nb\n\n1. c\n\n```\nx\n1. y\n```\n[z](DTMD\u200B://dingtalkclient/sendMessage?content=yes) [z](dtmd&\u200B#58;//a)"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestKindsOfFailure(t *testing.T) {
	f := start(t)
	const webhook, upload = "/robot/sendBySession", "/media/upload"
	file := []*reefv1.Attachment{{Name: "a.pdf", Data: []byte("%PDF")}}
	f.hear(text("hi"))
	for _, c := range []struct {
		path   string
		answer canned
		want   reefv1.FailureKind
	}{
		{webhook, fine(object{"errcode": 130101, "errmsg": "send too fast"}), chatapi.RateLimited},
		{webhook, canned{502, nil}, chatapi.Interrupted},
		{upload, canned{502, nil}, chatapi.Unreachable},
		{upload, fine(object{"errcode": 40005, "errmsg": "bad type with " + f.token}), chatapi.Refused},
		{sendToUser, bad("send.too.fast"), chatapi.RateLimited},
		{sendToUser, canned{403, object{"code": "Forbidden.AccessDenied.QpsLimitForApi"}}, chatapi.RateLimited},
		{sendToUser, fine(object{"flowControlledStaffIdList": []string{"ann"}}), chatapi.RateLimited},
		{sendToUser, fine(object{"invalidStaffIdList": []string{"ann"}}), chatapi.NotFound},
		{sendToUser, bad("unknown.send.result"), chatapi.Interrupted},
		{sendToUser, bad("contain.notAllowed.content"), chatapi.Refused},
	} {
		f.fail(c.path, c.answer.status, c.answer.body)
		out := &reefv1.Outbound{Attachments: file}
		if c.path == webhook {
			out = &reefv1.Outbound{Text: "hi"}
		}
		if _, err := f.deliver(out); !chatapi.Is(err, c.want) || strings.Contains(err.Error(), f.token) {
			t.Errorf("%v: got %v", c, err)
		}
	}
	f.sent(&reefv1.Outbound{Attachments: file})
	f.expect("ann", "sampleFile: ")
}

func TestCheckNamesAMissingPermission(t *testing.T) {
	f := start(t, asCards())
	f.fail(streamCard, 403, object{"code": codeDenied})
	account, err := f.plugin.Check(t.Context(), &reefv1.Empty{})
	if warnings := account.GetWarnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "Card.Streaming.Write") {
		t.Errorf("got %v, %v", account, err)
	}
}

func TestACardIsOpenUntilItsLastEdit(t *testing.T) {
	f := start(t, asCards())
	to := &reefv1.Address{Chat: place{team, true}.chat()}
	id := f.sent(&reefv1.Outbound{Address: to, Text: "one", Draft: true})
	f.expect(team, "open card: one")
	f.restart()
	f.sent(&reefv1.Outbound{Address: to, Text: "two", Replaces: id, Draft: true})
	f.expect(team, "open card: two")
	f.sent(&reefv1.Outbound{Address: to, Text: "three", Replaces: id})
	f.expect(team, "card: three")
}

func TestACardThatWasLeftOpenIsClosed(t *testing.T) {
	f := start(t, asCards())
	id := f.sent(&reefv1.Outbound{Text: "half", Draft: true})
	notes := chatapi.Notes[card]{Store: kv.Open(f.opts.DataDir).Scope(""), Prefix: "card/"}
	left, _ := notes.Get(t.Context(), id)
	left.Edited = left.Edited.Add(-time.Hour)
	testkit.Must(t, notes.Put(t.Context(), id, left))
	f.restart()
	testkit.Await(t, "it to be closed", func() bool { return slices.Equal(f.summary("ann"), []string{"card: half"}) })
	if _, err := f.deliver(&reefv1.Outbound{Text: "whole", Replaces: id}); !chatapi.Is(err, chatapi.NotFound) {
		t.Errorf("got %v; want the host to send a new message", err)
	}
}

func TestASecondTryFillsTheSameCard(t *testing.T) {
	f := start(t, asCards())
	out := &reefv1.Outbound{IdempotencyKey: "k", Text: "once"}
	f.fail(streamCard, 502, nil)
	if _, err := f.deliver(out); !chatapi.Is(err, chatapi.Unreachable) {
		t.Errorf("got %v", err)
	}
	f.sent(out)
	f.expect("ann", "card: once")
}

func TestWrongCardSettingsLoseNoReply(t *testing.T) {
	for key, want := range map[string][]string{"card_template_key": {"open card: "}, "card_template_id": nil} {
		t.Run(key, func(t *testing.T) {
			f := start(t, asCards(), object{key: "mistyped"})
			f.sent(&reefv1.Outbound{Text: "one"})
			if _, err := f.deliver(&reefv1.Outbound{Text: "tw", Draft: true}); err == nil {
				t.Error("a draft was sent that can't be edited")
			}
			f.sent(&reefv1.Outbound{Text: "two"})
			f.expect("ann", append(want, "sampleMarkdown: one", "sampleMarkdown: two")...)
			testkit.Await(t, "a warning", func() bool { return strings.Contains(f.plugin.Log(), key) })
		})
	}
}

func TestAnAddressThatIsNotAllowedLosesNothing(t *testing.T) {
	f := start(t, asCards())
	f.locked(func() { f.wrongIP = true })
	_, checked := f.plugin.Check(t.Context(), &reefv1.Empty{})
	_, reminded := f.deliver(&reefv1.Outbound{Text: "a reminder"})
	for _, err := range []error{checked, reminded} {
		if !chatapi.Is(err, chatapi.Auth) || !strings.Contains(err.Error(), "server IPs") {
			t.Errorf("got %v", err)
		}
	}
	f.hear(text("hi"))
	f.sent(&reefv1.Outbound{Text: "a reply"})
	f.expect("ann", "webhook: a reply")
}

func TestCheckFailsWithTheService(t *testing.T) {
	f := start(t)
	f.fail(sendToUser, 500, object{"code": "system.error"})
	if _, err := f.plugin.Check(t.Context(), &reefv1.Empty{}); !chatapi.Is(err, chatapi.Interrupted) {
		t.Errorf("got %v", err)
	}
}

func TestTheRobotCodeReplacesTheClientID(t *testing.T) {
	f := start(t, object{"robot_code": "another"})
	if _, err := f.deliver(&reefv1.Outbound{Text: "a reminder"}); err == nil || !strings.Contains(err.Error(), "robot_code") {
		t.Errorf("got %v", err)
	}
}
