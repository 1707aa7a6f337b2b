package qq

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestEachSceneIsHeardAndAnswered(t *testing.T) {
	f := start(t)
	f.restart() // A session that is resumed isn't told the bot's id.
	member, inGuild := object{"member_openid": "M"}, object{"id": "7"}
	for _, c := range []struct {
		event, chat string
		fields      object
		want        string
	}{
		{"GROUP_AT_MESSAGE_CREATE", "/v2/groups/G", object{"group_openid": "G", "author": member, "content": " /new "}, "group:G M true true /new"},
		{"GROUP_MESSAGE_CREATE", "/v2/groups/H", object{"group_openid": "H", "author": member}, "group:H M true false hi"},
		{"GROUP_MESSAGE_CREATE", "/v2/groups/I", object{
			"group_openid": "I", "author": member, "content": "<@B> ask <@C>", "mentions": []object{{"member_openid": "B", "is_you": true}, {"member_openid": "C"}},
		}, "group:I M true true ask <@C>"},
		{"AT_MESSAGE_CREATE", "/channels/5", object{"channel_id": "5", "author": inGuild, "content": "<@!42> 1 &lt; 2"}, "channel:5 7 true true 1 < 2"},
		{"DIRECT_MESSAGE_CREATE", "/dms/6", object{"guild_id": "6", "channel_id": "5", "author": inGuild}, "dm:6 7 false false hi"},
	} {
		f.post(c.event, c.chat, c.fields)
		in := f.plugin.Next()
		if got := fmt.Sprintf("%s %s %t %t %s", in.GetAddress().GetChat(), in.GetSender(), in.GetGroup(), in.GetMentioned(), in.GetText()); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		testkit.Must(t, f.deliver(&reefv1.Outbound{Address: in.GetAddress(), Text: "yes", Plain: true}))
		testkit.Must(t, f.deliver(&reefv1.Outbound{Address: in.GetAddress(), Attachments: []*reefv1.Attachment{{Name: "a.gif", Data: []byte("GIF89a")}}}))
		f.expectAnswers(c.chat, in.GetId(), in.GetId())
	}
}

func TestFacesQuotesAndVoice(t *testing.T) {
	f := start(t)
	face := `<faceType=1,faceId="14",ext="` + base64.StdEncoding.EncodeToString([]byte(`{"text":"微笑"}`)) + `">`
	if in := f.hear(object{"content": "ok" + face, "message_type": 103, "msg_elements": []object{{"content": "earlier"}}}); in.GetText() != "ok[微笑]" || in.GetQuoted() != "earlier" {
		t.Errorf("got %v", in)
	}
	voice := object{"content_type": "voice", "url": "//qq.invalid/a.silk", "voice_wav_url": "//qq.invalid/a.wav"}
	if file := f.hear(object{"attachments": []object{voice}}).GetAttachments()[0]; !file.GetVoice() || file.GetRef() != "https://qq.invalid/a.wav" {
		t.Errorf("got %v", file)
	}
	if in := f.hear(object{"content": "", "attachments": []object{{"content_type": "voice", "asr_refer_text": "你好"}}}); in.GetText() != "你好" || len(in.GetAttachments()) > 0 {
		t.Errorf("got %v", in)
	}
}

func TestWhatIsNoMessageBlocksNothing(t *testing.T) {
	f := start(t)
	f.write(f.current(), "no frame")
	f.post("FRIEND_ADD", "", object{"openid": ann})
	f.say(ann, object{"content": 7})
	f.post("GROUP_MESSAGE_CREATE", "", object{"group_openid": "G", "author": object{"member_openid": "M", "bot": true}})
	if in := f.hear(object{"content": "last"}); in.GetText() != "last" {
		t.Errorf("got %v", in)
	}
	testkit.Await(t, "the log", func() bool { return strings.Count(f.plugin.Log(), "skipped") == 4 })
}

func TestHeartbeatsConfirmOnlyWhatIsStored(t *testing.T) {
	f := start(t)
	beats := func() (all []any) {
		f.locked(func() { all = slices.Clone(f.beats) })
		return all
	}
	f.say(ann, object{})
	f.plugin.Peek()
	before := len(beats())
	testkit.Await(t, "heartbeats", func() bool { return len(beats()) > before+1 })
	if slices.Contains(beats(), any(2.0)) {
		t.Errorf("got %v", beats())
	}
	f.plugin.Next()
	testkit.Await(t, "the confirmation", func() bool { return slices.Contains(beats(), any(2.0)) })
}

func TestCloseCodesSayWhetherToResume(t *testing.T) {
	f := start(t)
	session := func() (id string) {
		f.locked(func() { id = f.session })
		return id
	}
	for code, want := range map[websocket.StatusCode]struct {
		resumes bool
		says    string
	}{4008: {true, "fewer"}, 4009: {true, "4009"}, 4007: {false, "lost"}, 4900: {false, "4900"}, 4914: {true, "sandbox"}, 4915: {true, "banned"}} {
		before := session()
		_ = f.current().Close(code, "")
		err := f.plugin.End()
		testkit.Must(t, f.plugin.Connect())
		if resumed := session() == before; resumed != want.resumes || !strings.Contains(err.Error(), want.says) {
			t.Errorf("%d: resumed is %t after %v", code, resumed, err)
		}
	}
	before := session()
	f.locked(func() { f.token = "another" })
	_ = f.current().Close(4004, "")
	if f.hear(object{}); session() != before {
		t.Error("a new token cost the session")
	}
}

func TestASessionThatIsGoneOrAnothersIsNotResumed(t *testing.T) {
	f := start(t)
	reconnect := func() error {
		f.write(f.current(), object{"op": 7})
		_ = f.plugin.End()
		return f.plugin.Connect()
	}
	f.locked(func() { f.session = "forgotten" })
	if err := reconnect(); err == nil || !strings.Contains(err.Error(), "lost") {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, f.plugin.Connect())
	f.locked(func() { f.session = "forgotten" })
	f.plugin.Cursor = strings.Replace(f.plugin.Cursor, appID, "999", 1)
	testkit.Must(t, reconnect())
}

func TestIntentsThatAreRefusedAreLeftOutAndNamed(t *testing.T) {
	for name, denied := range map[string]intents{"DIRECT_MESSAGE": guildDirect, "GROUP_AND_C2C_EVENT": chatsAndGroups} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.locked(func() { f.denied = denied })
			f.newSession()
			account, err := f.plugin.Check(t.Context(), &reefv1.Empty{})
			if warnings := account.GetWarnings(); account.GetName() != "Reef" || len(warnings) != 1 || !strings.Contains(warnings[0], name) {
				t.Errorf("got %v, %v", account, err)
			}
		})
	}
}

func TestTextIsInertAndOtherwiseUnchanged(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{"<", ">", "@", "everyone", "<@!1>", "<#1>", "QQBot-at-everyone /", "&", "&lt;", "mqqapi:", "mqqapi&#58;", "潮"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		in := rapid.SampledFrom([]scene{group, channel}).Draw(t, "scene")
		shown := readable(inert(text, in), in, []string{"1"})
		for _, mark := range []string{"<@", "<#", "<QQBot-", "@everyone", "mqqapi:", "mqqapi&#"} {
			if strings.Contains(shown, mark) || strings.ReplaceAll(shown, "\u200B", "") != text {
				t.Fatalf("%q is shown as %q", text, shown)
			}
		}
	})
}

func TestAQuoteIsNeverEmptyOrTheSendersOwn(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		elements []object
		quoted   string
		files    int
	}{
		{nil, chatapi.UnreadQuote, 0},
		{[]object{{"attachments": []object{{"content_type": "voice", "voice_wav_url": "//qq.invalid/a.wav"}}}}, chatapi.UnreadQuote, 1},
		{[]object{{"attachments": []object{{"content_type": "voice", "asr_refer_text": "你好"}}}}, "你好", 0},
	} {
		in := f.hear(object{"content": "yes", "message_type": 103, "msg_elements": c.elements})
		files := in.GetAttachments()
		if in.GetText() != "yes" || in.GetQuoted() != c.quoted || len(files) != c.files || slices.ContainsFunc(files, (*reefv1.Attachment).GetVoice) {
			t.Errorf("%v: got %v", c, in)
		}
	}
}

// newSession has QQ end the session, and waits for the next.
func (f *fixture) newSession() {
	_ = f.current().Close(4900, "")
	_ = f.plugin.End()
	testkit.Await(f.t, "a session", func() bool { return f.plugin.Connect() == nil })
}

func (f *fixture) hearsChats() bool {
	account, err := f.plugin.Check(f.t.Context(), &reefv1.Empty{})
	testkit.Must(f.t, err)
	return !strings.Contains(strings.Join(account.GetWarnings(), ""), "GROUP_AND_C2C_EVENT")
}

func TestHiccupsCostATokenAndNotTheChats(t *testing.T) {
	f := start(t)
	f.locked(func() { f.hiccups, f.tokens = 3, 0 })
	if f.newSession(); !f.hearsChats() {
		t.Error("it gave the chats up")
	}
	f.locked(func() {
		if f.tokens == 0 {
			t.Error("it kept its token")
		}
	})
}

func TestARestartCatchesUpAndThenGetsAnIntentThatWasGranted(t *testing.T) {
	f := start(t)
	f.locked(func() { f.denied = chatsAndGroups })
	f.newSession()
	f.plugin.Kill()
	f.post("DIRECT_MESSAGE_CREATE", "/dms/6", object{"guild_id": "6", "author": object{"id": "7"}, "content": "missed"})
	f.locked(func() { f.denied = 0 })
	if f.restart(); f.plugin.Next().GetText() != "missed" {
		t.Error("it didn't catch up")
	}
	_ = f.plugin.End()
	if testkit.Must(t, f.plugin.Connect()); !f.hearsChats() {
		t.Error("it still lacks the chats")
	}
}
