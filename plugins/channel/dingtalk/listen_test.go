package dingtalk

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestOnlyTheOrganizationsOwnStaffIDsNameASender(t *testing.T) {
	f := start(t)
	const encrypted = "$:LWCP_v1:$/ann"
	if in := f.hear(text(" hi ")); in.GetSender() != "ann" || in.GetSenderAlias() != encrypted || in.GetText() != "hi" || in.GetGroup() {
		t.Errorf("a colleague: %v", in)
	}
	for _, outsider := range []object{{"senderCorpId": "other"}, {"senderStaffId": nil}} {
		if in := f.hear(text("hi"), outsider); in.GetSender() != encrypted || in.GetSenderAlias() != "" || strings.Contains(in.GetAddress().GetChat(), "/") {
			t.Errorf("%v: %v", outsider, in)
		}
	}
}

func TestRichTextVoiceAndFiles(t *testing.T) {
	f := start(t)
	pieces := []object{{"text": "what is"}, {"type": "picture", "downloadCode": f.keep([]byte("pixels"))}, {"text": " this?"}}
	in := f.hear(object{"msgtype": "richText", "content": object{"richText": pieces}, "conversationType": "2", "isInAtList": true})
	if in.GetText() != "what is this?" || !in.GetGroup() || !in.GetMentioned() || len(in.GetAttachments()) != 1 {
		t.Fatalf("rich text: %v", in)
	}
	if file, err := f.plugin.Fetch(t.Context(), in.GetAttachments()[0]); string(file.GetData()) != "pixels" {
		t.Errorf("its picture: %v, %v", file, err)
	}
	if in := f.hear(object{"msgtype": "audio", "content": object{"downloadCode": "a", "recognition": "你好"}}); in.GetText() != "你好" || len(in.GetAttachments()) > 0 {
		t.Errorf("recognized speech: %v", in)
	}
	if in := f.hear(object{"msgtype": "audio", "content": object{"downloadCode": "a"}}); !in.GetAttachments()[0].GetVoice() {
		t.Errorf("other speech: %v", in)
	}
	if in := f.hear(object{"msgtype": "file", "content": object{"downloadCode": "a", "fileName": "表.pdf"}}); in.GetAttachments()[0].GetMediaType() != "application/pdf" {
		t.Errorf("a file: %v", in)
	}
}

func TestEachFrameIsAnsweredAndNoneBlocksTheNext(t *testing.T) {
	f := start(t)
	f.push(framed("ping", "p", `{"opaque":"123"}`))
	f.push(framed("/v1.0/other", "o", "{}"))
	f.push(framed(topicMessages, "m", "not JSON"))
	f.post("ann", object{"errorMessage": "受调用量超量影响"})
	f.post("ann", text("echo"), object{"senderId": "$:LWCP_v1:$robot"})
	if in := f.hear(text("last")); in.GetText() != "last" {
		t.Errorf("got %v", in)
	}
	var acks []object
	testkit.Await(t, "the acks and the log", func() bool {
		f.locked(func() { acks = slices.Clone(f.acks) })
		return len(acks) == 6 && strings.Count(f.plugin.Log(), "skipped") == 4
	})
	if acks[0]["data"] != `{"opaque":"123"}` || acks[0]["headers"].(object)["messageId"] != "p" || acks[1]["code"] != 404.0 || acks[2]["code"] != 200.0 {
		t.Errorf("got %v", acks)
	}
	f.push(framed("disconnect", "", `{"reason":"connection is expired"}`))
	if err := f.plugin.End(); !strings.Contains(err.Error(), "new connection") {
		t.Errorf("got %v", err)
	}
	testkit.Await(t, "the ack of that", func() (acked bool) { f.locked(func() { acked = len(f.acks) == 7 }); return acked })
}

func TestAnyConversationCanBeAnsweredByItsChat(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.OneOf(rapid.StringN(1, 30, -1), rapid.StringMatching(`(group:|user:)?[/%2F+=:]{1,6}`)).Draw(t, "id")
		kind := rapid.SampledFrom([]string{"1", "2"}).Draw(t, "kind")
		in, _, err := parse(compact(object{"msgId": "1", "msgtype": "text", "conversationType": kind, "conversationId": id, "senderId": id}))
		chat := in.GetAddress().GetChat()
		if err != nil || strings.Contains(chat, "/") || placeOf(&reefv1.Address{Chat: chat}) != (place{id, kind == "2"}) {
			t.Fatalf("got %v, %v", in, err)
		}
	})
}

func TestAQuoteIsNeverEmptyOrTheSendersOwn(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		msgType string
		replied any
		quoted  string
		files   int
	}{
		{"markdown", nil, "", 0},
		{"text", object{"content": object{"text": "earlier"}}, "earlier", 0},
		{"reply", object{"content": "in another shape"}, chatapi.UnreadQuote, 0},
		{"text", object{"msgType": "picture", "content": object{"downloadCode": "a"}}, chatapi.UnreadQuote, 1},
		{"text", object{"msgType": "audio", "content": object{"downloadCode": "a"}}, chatapi.UnreadQuote, 1},
		{"text", object{"msgType": "audio", "content": object{"downloadCode": "a", "recognition": "你好"}}, "你好", 0},
	} {
		in := f.hear(object{"msgtype": c.msgType, "text": object{"content": "yes", "repliedMsg": c.replied}})
		files := in.GetAttachments()
		if in.GetText() != "yes" || in.GetQuoted() != c.quoted || len(files) != c.files || slices.ContainsFunc(files, (*reefv1.Attachment).GetVoice) {
			t.Errorf("%v: got %v", c, in)
		}
	}
}
