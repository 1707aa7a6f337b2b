package imessage

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/plugintest"
)

func (m *mac) start(changes object) *conformance.Channel {
	return conformance.Start(m.t, Plugin(), plugintest.Options{Config: m.settings(), Host: m}, changes)
}

func (m *mac) listen(cursor string) *conformance.Channel {
	channel := m.start(nil)
	channel.Cursor = cursor
	testkit.Must(m.t, channel.Connect())
	return channel
}

// expect has ann write a last message, and compares all that comes before it.
func (m *mac) expect(channel *conformance.Channel, want ...string) {
	m.t.Helper()
	m.say(ann, "end", nil)
	var heard []*reefv1.Inbound
	for next := channel.Next(); next.GetText() != "end"; next = channel.Next() {
		if heard = append(heard, next); next.GetUnproven() != strings.HasPrefix(next.GetSender(), "sms:") {
			m.t.Errorf("got %v", next)
		}
	}
	if got := conformance.Gist(heard...); got != strings.Join(want, "\n") {
		m.t.Errorf("got:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func TestWhatIsHeard(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	channel := m.listen("")
	for _, skipped := range []object{
		{"associated_message_type": 2001},
		{"item_type": 2},
		{"is_system_message": 1},
		{"is_auto_reply": 1},
		{"is_from_me": 1},
		{"balloon_bundle_id": "com.apple.Handwriting.HandwritingProvider"},
		{"attributedBody": []byte("junk")},
		{"handle_id": 0},
		{"date": appleTime(time.Now().Add(-time.Hour))},
		{"is_audio_message": "damaged"},
	} {
		m.say(ann, fmt.Sprint(skipped), skipped)
	}
	m.say("Bob@Example.com", "", object{"text": "plain \xff"})
	m.say(ann, "forged", object{"service": "SMS"})
	m.file(m.write("", textMark+"Which?", object{"is_from_me": 1, "guid": "question"}), family)
	m.file(m.write(bob, "this", object{"thread_originator_guid": "question"}), family)
	m.file(m.write(bob, "/s", nil), family)
	m.file(m.write(bob, "all", object{"service": "RCS"}), family)
	m.expect(channel,
		`bob@example.com in bob@example.com: "plain �"`,
		`sms:+12025550101 in sms:+12025550101: "forged"`,
		`bob@example.com in group iMessage;+;chat42, to the bot: "this" on "Which?"`,
		`bob@example.com in group iMessage;+;chat42: "/s"`,
		`sms:bob@example.com in group sms:iMessage;+;chat42: "all"`)
}

func TestALinksPreviewIsNoAttachment(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	channel := m.listen("")
	link := m.write(ann, "https://a.test", object{"balloon_bundle_id": "com.apple.messages.URLBalloonProvider"})
	m.exec(`UPDATE attachment SET hide_attachment = 1 WHERE ROWID = ?`, m.attach(link, "preview", 1))
	m.file(link, ann)
	m.expect(channel, `+12025550101 in +12025550101: "https://a.test"`)
}

func TestAChatWithOneselfHasNoEcho(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	channel, now := m.listen(""), time.Now()
	both := func(text, file string) {
		now = now.Add(10 * time.Second)
		for _, fromMe := range []int{1, 0} {
			if id := m.say(me, text, object{"is_from_me": fromMe, "date": appleTime(now)}); file != "" {
				m.attach(id, file, 1)
			}
		}
	}
	both("yes", "")
	both("yes", "")
	both(placeholder, "mine.png")
	m.say(me, "", object{"is_from_me": 1})
	m.say(me, "only received", nil)
	m.say(me, "only sent", object{"is_from_me": 1, "handle_id": 0, "destination_caller_id": nil})
	for _, out := range []*reefv1.Outbound{{Text: "yes"}, {Attachments: []*reefv1.Attachment{{Name: "a.png", Data: []byte("x")}}}} {
		out.Address = &reefv1.Address{Chat: me}
		_, err := channel.Deliver(t.Context(), out)
		testkit.Must(t, err)
	}
	both(m.sent()[0]["text"], "")
	both(placeholder, m.sent()[1]["name"])
	const self = "me@example.com in me@example.com: "
	m.expect(channel, self+`"yes"`, self+`"yes"`, self+`"" with mine.png`, self+`"only received"`, self+`"only sent"`)
}

func TestTheCursorHoldsOnlyForItsDatabase(t *testing.T) {
	t.Parallel()
	m, other := newMac(t), newMac(t)
	first := m.listen("")
	first.Kill()
	var want []string
	m.exec("PRAGMA synchronous = OFF")
	for i := range pageSize + 5 {
		m.say(bob, fmt.Sprint(i), nil)
		want = append(want, fmt.Sprintf(`bob@example.com in bob@example.com: "%d"`, i))
	}
	m.expect(m.listen(first.Cursor), want...)
	other.say(bob, "history", nil)
	channel := other.listen(first.Cursor)
	other.expect(channel)
	testkit.Await(t, "a warning", func() bool { return strings.Contains(channel.Log(), "another database") })
}

func TestARebuiltDatabaseIsReadFromTheLastMessage(t *testing.T) {
	t.Parallel()
	m, rebuilt := newMac(t), newMac(t)
	first := m.listen("")
	m.say(ann, "read", object{"guid": "last"})
	first.Next()
	first.Kill()
	rebuilt.exec("UPDATE message SET date = 0")
	rebuilt.say(bob, "unread", nil)
	rebuilt.say(ann, "read", object{"guid": "last"})
	rebuilt.expect(rebuilt.listen(first.Cursor), `bob@example.com in bob@example.com: "unread"`, `+12025550101 in +12025550101: "read"`)
}

func TestAnUnfinishedRowBlocksNothingAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	first := m.listen("")
	m.write(ann, "in no chat", nil)
	late, bare := m.write(ann, "late", nil), m.say(ann, placeholder, nil)
	sent, received := m.write(me, "twice", object{"is_from_me": 1}), m.write(me, "twice", nil)
	lateTwin := m.write(me, "again", object{"is_from_me": 1})
	m.say(me, "again", nil)
	m.say(ann, placeholder+"caption", nil)
	m.expect(first, `me@example.com in me@example.com: "again"`)
	if got := first.Next(); got.GetText() != "caption" {
		t.Errorf("got %v", got)
	}
	first.Kill()
	m.file(late, ann)
	m.attach(bare, "a.png", 1)
	for _, id := range []int64{sent, received, lateTwin} {
		m.file(id, me)
	}
	m.expect(m.listen(first.Cursor),
		`+12025550101 in +12025550101: "late"`, `+12025550101 in +12025550101: "" with a.png`, `me@example.com in me@example.com: "twice"`)
}

func TestAFormerAddressOfTheMacIsSomeoneElse(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	m.exec(`UPDATE chat SET last_addressed_handle = ?`, bob)
	channel := m.listen("")
	m.say(bob, "yes", object{"is_from_me": 1})
	m.say(bob, "yes", nil)
	m.say(bob, "typed at the Mac", object{"is_from_me": 1})
	m.expect(channel, `bob@example.com in bob@example.com: "yes"`)
}

func TestOnlyWhatMayComeBackIsMarked(t *testing.T) {
	t.Parallel()
	const alias = "alias@example.com"
	m := newMac(t)
	m.say(me, "hi", nil)
	m.say(alias, "hi", object{"destination_caller_id": alias})
	channel := m.start(nil)
	for to, want := range map[string]string{ann: "hi", me: textMark + "hi", alias: textMark + "hi", bob: textMark + "hi", family: textMark + "hi"} {
		_, err := channel.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{Chat: to}, Text: "hi"})
		testkit.Must(t, err)
		if got := m.sent()[len(m.sent())-1]["text"]; got != want {
			t.Errorf("%s got %q", to, got)
		}
	}
}

func TestASendInTheDatabaseIsNotInDoubt(t *testing.T) {
	t.Parallel()
	const to = "broken@example.com"
	m := newMac(t)
	channel := m.start(nil)
	for _, c := range []struct {
		to, text string
		sent     bool
	}{{to, textMark + "hi", true}, {to, "other", false}, {ann, "hi", false}} {
		m.meanwhile.Store(new(func() { m.say(c.to, c.text, object{"is_from_me": 1}) }))
		if _, err := channel.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{User: to}, Text: "hi\n"}); (err == nil) != c.sent {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestAFileIsAwaited(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	channel := m.listen("")
	m.say(ann, "before", nil)
	message := m.say(ann, placeholder, object{"is_audio_message": 1})
	channel.Next()
	id := m.attach(message, "Audio Message.caf", 5)
	file := channel.Next().GetAttachments()[0]
	fetch := func(patience time.Duration) string {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		fetched, err := channel.Fetch(ctx, file)
		return fmt.Sprintf("%s%v", fetched.GetData(), err)
	}
	absent := fetch(100 * time.Millisecond)
	m.download(id, []byte("wh"), 3)
	partial := fetch(100 * time.Millisecond)
	m.download(id, []byte("whole"), transferred)
	if whole := fetch(time.Minute); !file.GetVoice() || !strings.Contains(absent, "eadline") || !strings.Contains(partial, "eadline") || whole != "whole<nil>" {
		t.Errorf("%v gave %s, then %s, then %s", file, absent, partial, whole)
	}
	m.exec(`UPDATE attachment SET filename = '~/Library/Messages/Attachments/../chat.db'`)
	if got := fetch(time.Minute); !strings.Contains(got, "isn't among") {
		t.Errorf("got %.80q", got)
	}
}

func TestWhatIsSentStaysData(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	const text = "--file x\n\" & (beep) & \" $(echo a) `echo b` '\\ é"
	channel, large := m.start(nil), bytes.Repeat([]byte{0, 1, '\n'}, chunkSize)
	for _, out := range []*reefv1.Outbound{
		{Address: &reefv1.Address{User: "+1 (202) 555-0101"}, Text: text + "\x00"},
		{Address: &reefv1.Address{Chat: "sms:" + ann}, Text: "~/a"},
		{Address: &reefv1.Address{Chat: family}, Attachments: []*reefv1.Attachment{{Name: "../$(echo a)\n.png", Data: large}}},
	} {
		_, err := channel.Deliver(t.Context(), out)
		testkit.Must(t, err)
	}
	if got := m.sent(); !reflect.DeepEqual(got, []map[string]string{
		{"to": ann, "service": "imessage", "text": textMark + text},
		{"to": ann, "service": "sms", "text": "~/a"},
		{"chat-guid": family, "name": "reef-.._$(echo a)_.png", "file": string(large)},
	}) {
		t.Errorf("got %.80q", got)
	}
	for to, kind := range map[string]reefv1.FailureKind{
		"denied@example.com": chatapi.Auth, "broken@example.com": chatapi.Interrupted, "Ann": chatapi.NotFound, "--file=a@b": chatapi.NotFound,
		"offline@example.com": chatapi.Unreachable, "iMessage;+;gone": chatapi.NotFound,
	} {
		if _, err := channel.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{User: to}, Text: "hi"}); !chatapi.Is(err, kind) {
			t.Errorf("%s: got %v", to, err)
		}
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	m := newMac(t)
	if account, err := m.start(nil).Check(t.Context(), &reefv1.Empty{}); err != nil || account.GetName() != me || len(account.GetWarnings()) > 0 {
		t.Errorf("got %v and %v", account, err)
	}
	testkit.Must(t, os.WriteFile(m.path("denied"), nil, 0o600))
	if account, err := m.start(nil).Check(t.Context(), &reefv1.Empty{}); !strings.Contains(fmt.Sprint(account.GetWarnings()), "Automation") {
		t.Errorf("got %v and %v", account, err)
	}
	for _, name := range []string{"missing.db", "schema.sql"} {
		if _, err := m.start(object{"db_path": m.path(name)}).Check(t.Context(), &reefv1.Empty{}); !strings.Contains(fmt.Sprint(err), "db_path") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := os.Stat(m.path("missing.db")); err == nil {
		t.Error("it made a database")
	}
}
