package feishu

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestWhatTheHostGets(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	naming := func(m *record) *record {
		m.mentions = []mention{{"@_user_1", botID, "Reef"}, {"@_user_10", bob, "Bob"}}
		return m.at(links{Chat: club})
	}
	own, bobs := p.write(written(appID, "interactive", card(&reefv1.Outbound{Text: "No"}))), p.write(said(bob, "Yes"))
	speech := p.write(written(bob, "audio", object{"file_key": "k"}))
	unreadable := p.deliver(t, c, &reefv1.Outbound{Text: "May I?"})
	p.locked(func() { p.faults = map[string]failure{unreadable.ID: 230027} })
	for name, test := range map[string]struct {
		m    *record
		want *reefv1.Inbound
	}{
		"mentions": {naming(said(ann, "@_user_1 ask @_user_10")), &reefv1.Inbound{Text: "ask @Bob", Group: true, Mentioned: true}},
		"everyone": {said(ann, "@_all hi").at(links{Chat: club}), &reefv1.Inbound{Text: "@all hi", Group: true}},
		"rich text": {
			naming(written(ann, "post", object{"title": "Plan", "content": [][]object{
				{{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " see "}, {"tag": "a", "text": "this", "href": "https://example.com"}},
				{{"tag": "code_block", "language": "GO", "text": "x := 1\n"}, {"tag": "img", "image_key": "k"}},
			}})),
			&reefv1.Inbound{
				Text: "Plan\nsee [this](https://example.com)\n```go\nx := 1\n```", Group: true, Mentioned: true,
				Attachments: []*reefv1.Attachment{{Name: "image", Ref: "image/ID/k"}},
			},
		},
		"audio": {
			written(ann, "audio", object{"file_key": "k", "duration": 1500}),
			&reefv1.Inbound{Attachments: []*reefv1.Attachment{{Name: "voice.ogg", MediaType: "audio/ogg", Ref: "file/ID/k", Voice: true, DurationSecs: 2}}},
		},
		"a reply to the bot": {said(ann, "why").at(links{Chat: club, Parent: own.ID}), &reefv1.Inbound{Text: "why", Quoted: "No", Group: true, Mentioned: true}},
		"a reply to another": {said(ann, "why").at(links{Chat: club, Parent: bobs.ID}), &reefv1.Inbound{Text: "why", Quoted: "Yes", Group: true}},
		"a reply to nothing": {said(ann, "why").at(links{Chat: club, Parent: "om_gone"}), &reefv1.Inbound{Text: "why", Quoted: chatapi.UnreadQuote, Group: true}},
		"a reply to the bot, unread": {
			said(ann, "why").at(links{Chat: club, Parent: unreadable.ID}),
			&reefv1.Inbound{Text: "why", Quoted: chatapi.UnreadQuote, Group: true, Mentioned: true},
		},
		"a reply to speech": {
			said(ann, "why").at(links{Chat: club, Parent: speech.ID}),
			&reefv1.Inbound{
				Text: "why", Quoted: chatapi.UnreadQuote, Group: true,
				Attachments: []*reefv1.Attachment{{Name: "voice.ogg", MediaType: "audio/ogg", Ref: "file/" + speech.ID + "/k"}},
			},
		},
	} {
		m, want := p.post(test.m), test.want
		want.Id, want.Sender, want.Address = m.ID, ann, &reefv1.Address{Chat: map[bool]string{true: club, false: ann}[want.GetGroup()]}
		for _, file := range want.GetAttachments() {
			file.Ref = strings.Replace(file.GetRef(), "ID", m.ID, 1)
		}
		if got := c.Next(); !proto.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestWhatIsLeftOutIsConfirmed(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	p.push("{")
	p.push(encode(envelope("im.chat.updated_v1", time.Now(), object{})))
	p.push(encode(envelope("im.message.receive_v1", time.Now(), object{"message": 1})))
	p.post(said("cli_other", "a bot's"))
	p.post(written(ann, "sticker", object{"file_key": "k"}))
	p.post(written(ann, "post", object{"content": 1}))
	p.post(said(ann, "end"))
	if got := c.Next(); got.GetText() != "end" {
		t.Errorf("got %v", got)
	}
	testkit.Await(t, "every acknowledgement", func() bool { return p.unconfirmed() == 0 })
}

func TestAnEventIsConfirmedOnlyOnceStored(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	p.post(said(ann, "hi"))
	c.Peek()
	testkit.Await(t, "a ping", func() (pinged bool) { p.locked(func() { pinged = p.pings > 0 }); return pinged })
	if p.unconfirmed() != 1 {
		t.Error("it was confirmed before the receipt")
	}
	c.Next()
	testkit.Await(t, "the acknowledgement", func() bool { return p.unconfirmed() == 0 })
}

func TestCatchUp(t *testing.T) {
	t.Parallel()
	p, first := listening(t, nil)
	p.post(said(ann, "seen"))
	root := p.post(said(ann, "seen").at(links{Chat: club, Thread: "omt_1"}))
	first.Next()
	first.Next()
	testkit.Await(t, "the acknowledgements", func() bool { return p.unconfirmed() == 0 })
	first.Kill()
	places := []links{{Chat: privateChat(ann)}, {Chat: club}, {Chat: club, Thread: "omt_1", Root: root.ID, Parent: root.ID}}
	const missed = 3*pageSize + 9
	for i := range missed {
		p.write(said(ann, strconv.Itoa(i)).at(places[i%3]))
	}
	p.write(said(appID, "its own").at(places[0]))
	resume := func(cursor string) *conformance.Channel {
		c := p.start(t, nil)
		c.Cursor = cursor
		testkit.Must(t, c.Connect())
		return c
	}

	c := resume(first.Cursor)
	for i := range missed {
		want := []*reefv1.Address{{Chat: ann}, {Chat: club}, {Chat: club, Thread: root.ID}}[i%3]
		if got := c.Next(); got.GetText() != strconv.Itoa(i) || !proto.Equal(got.GetAddress(), want) || got.GetGroup() != (i%3 > 0) {
			t.Fatalf("got %v, want %d in %v", got, i, want)
		}
	}
	if c.Cursor != first.Cursor {
		t.Error("the cursor moved before all was stored")
	}
	c.Kill()

	p.locked(func() { p.scopes = nil })
	c = resume(first.Cursor)
	if got := []string{c.Next().GetText(), c.Next().GetText()}; !slices.Equal(got, []string{"0", "2"}) {
		t.Errorf("with a group that it may not list, got %q", got)
	}
	c.Kill()

	c = resume(strings.Replace(first.Cursor, appID, "cli_other", 1))
	if p.post(said(ann, "new")); c.Next().GetText() != "new" {
		t.Error("it trusted another app's cursor")
	}
}

func TestAHistoryThatFailsBlocksNothingAndIsReadLater(t *testing.T) {
	t.Parallel()
	for _, code := range []failure{230027, 230049, 99991400} {
		p, c := listening(t, nil)
		hear := func(m *record) {
			t.Helper()
			if p.post(m); c.Next().GetId() != m.ID {
				t.Fatalf("%d: %s didn't come next", code, m.content)
			}
			testkit.Await(t, "the acknowledgement", func() bool { return p.unconfirmed() == 0 })
		}
		reconnect := func(faults map[string]failure) {
			p.locked(func() { p.faults = faults })
			p.drop()
			_ = c.End()
			testkit.Must(t, c.Connect())
		}
		hear(said(ann, "seen").at(links{Chat: club}))
		p.write(said(bob, "talk").at(links{Chat: club}))
		missed := said(ann, "@_user_1 missed").at(links{Chat: club})
		missed.mentions = []mention{{"@_user_1", botID, "Reef"}}
		p.write(missed)
		reconnect(map[string]failure{club: code})
		hear(said(ann, "live").at(links{Chat: club}))
		if reconnect(nil); c.Next().GetId() != missed.ID {
			t.Errorf("%d: the missed message didn't come", code)
		}
	}
}

func TestCatchUpOffersNothingThatTheHostHasForgotten(t *testing.T) {
	t.Parallel()
	p := newPlatform(t)
	old, recent := p.write(said(ann, "old")), p.write(said(ann, "recent"))
	p.locked(func() { old.CreatedMs -= chatapi.Remembered.Milliseconds() })
	c := p.start(t, nil)
	c.Cursor = encode(position{appID, 1, []place{{class{"chat", true}, old.Chat, 1}}})
	if testkit.Must(t, c.Connect()); c.Next().GetId() != recent.ID {
		t.Error("it reached too far back")
	}
}

func TestGroupsAndThreadsCrowdOutNoPrivateChat(t *testing.T) {
	t.Parallel()
	var tr trail
	tr.note(&message{links: links{Chat: "oc_own", Thread: "omt_own"}, private: true})
	for i := range 100 {
		tr.note(&message{links: links{Chat: strconv.Itoa(i)}})
		tr.note(&message{links: links{Chat: club, Thread: "omt_" + strconv.Itoa(i)}})
	}
	if places := tr.position().Places; len(places) != 17 || places[0].ID != club || places[15].ID != "oc_own" || places[16].ID != "omt_own" {
		t.Errorf("got %v", places)
	}
}

func TestPartsJoinInAnyOrder(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want := map[string][]byte{}
		var frames [][]byte
		for i, payload := range rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 1, 50), 1, 4).Draw(t, "payloads") {
			want[strconv.Itoa(i)] = payload
			frames = append(frames, framesOf(strconv.Itoa(i), payload, rapid.IntRange(1, 60).Draw(t, "size"))...)
		}
		frames = append(frames, rapid.SliceOf(rapid.Byte()).Draw(t, "noise"), frameOf(1, nil, "sum", "9999999999", "seq", "-1"))
		j := joiner{}
		for _, data := range rapid.Permutation(frames).Draw(t, "order") {
			f, _ := parseFrame(data)
			if payload, whole := j.join(f); whole && bytes.Equal(payload, want[f.headers["message_id"]]) {
				delete(want, f.headers["message_id"])
			}
		}
		if len(want) > 0 {
			t.Errorf("these never came whole: %v", want)
		}
	})
}
