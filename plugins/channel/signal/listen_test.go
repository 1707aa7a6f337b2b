package signal

import (
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/kv"
	"github.com/reef/reef/sdk/plugintest"
)

func TestWhatTheHostGets(t *testing.T) {
	t.Parallel()
	d, c := listening(t, nil)
	inClub, long := object{"groupId": club}, strings.Repeat("x", 100_000)
	for name, test := range map[string]struct {
		content object
		want    *reefv1.Inbound
	}{
		"mentions": {
			data(object{"message": "\uFFFC 😀 ask \uFFFC", "groupInfo": inClub, "mentions": []object{
				{"uuid": bob, "start": 9, "length": 1}, {"uuid": botID, "number": botNumber, "start": 0, "length": 1},
			}}),
			&reefv1.Inbound{Text: "😀 ask @" + bob, Group: true, Mentioned: true},
		},
		"a reply to the bot": {
			data(object{"message": "why?", "groupInfo": inClub, "quote": object{"authorNumber": botNumber, "text": "No"}}),
			&reefv1.Inbound{Text: "why?", Quoted: "No", Group: true, Mentioned: true},
		},
		"a reply to another": {
			data(object{"message": "why?", "groupInfo": inClub, "quote": object{"authorNumber": nil, "text": "No"}}),
			&reefv1.Inbound{Text: "why?", Quoted: "No", Group: true},
		},
		"a voice note": {
			data(object{"message": nil, "attachments": []object{d.attach("v.aac", "audio/aac", nil, []byte("la"))}}),
			&reefv1.Inbound{Attachments: []*reefv1.Attachment{{Ref: "v.aac", Name: "v.aac", MediaType: "audio/aac", Size: 2, Voice: true}}},
		},
		"a long text": {data(object{"message": long, "attachments": []object{d.attach("t", longText, nil, []byte(long))}}), &reefv1.Inbound{Text: long}},
		"a story":     {object{"storyMessage": object{"textAttachment": object{"text": "/new"}}}, &reefv1.Inbound{Quoted: "/new"}},
	} {
		d.post(ann, test.content)
		got, want := c.Next(), test.want
		want.Id, want.Sender, want.SenderAlias, want.SenderName, want.Address = got.GetId(), ann, annNumber, "Someone", &reefv1.Address{Chat: ann}
		if want.GetGroup() {
			want.Address.Chat = clubChat
		}
		if !proto.Equal(got, want) {
			t.Errorf("%s: got %.400v, want %.400v", name, got, want)
		}
	}
}

func synced(to string, group any) object {
	return object{"syncMessage": object{"sentMessage": object{"destinationNumber": to, "message": "a note", "groupInfo": group}}}
}

func TestOnlyNoteToSelfIsTakenFromTheOwnDevices(t *testing.T) {
	t.Parallel()
	d, c := listening(t, nil)
	d.post(botID, synced(annNumber, nil))
	d.post(botID, synced("", object{"groupId": club}))
	d.post(botID, object{"syncMessage": object{"readMessages": []object{}}})
	d.post(bob, synced(botNumber, nil))
	d.say(botID, "an echo")
	d.post(botID, synced(botNumber, nil))
	d.say(ann, "end")
	if got := c.Next(); got.GetText() != "a note" || got.GetSenderAlias() != botNumber || got.GetAddress().GetChat() != botID || c.Next().GetText() != "end" {
		t.Errorf("got %v, want only the note", got)
	}
}

func TestWhatIsLeftOutBlocksNothing(t *testing.T) {
	t.Parallel()
	d, c := listening(t, object{"ignore_stories": true})
	d.emit("{")
	d.say(bob, strings.Repeat("x", 17*maxEvent))
	d.emit(`{"envelope":{"timestamp":"soon"}}`)
	d.emit(`{"envelope":{"dataMessage":{"message":"from nobody"}}}`)
	d.emit(`{"exception":{"type":"UntrustedIdentityException"},"envelope":{"sourceUuid":"` + ann + `"}}`)
	d.post(ann, object{"typingMessage": object{"action": "STARTED"}})
	d.post(ann, object{"editMessage": data(object{"message": "an edit"})})
	d.post(ann, object{"storyMessage": object{"textAttachment": object{"text": "a story"}}})
	d.post(ann, data(object{"reaction": object{"emoji": "👍"}}))
	d.post(ann, data(object{"viewOnce": true, "attachments": []object{d.attach("p.png", "image/png", nil, []byte("p"))}}))
	d.say(ann, "end")
	if got := c.Next(); got.GetText() != "end" {
		t.Errorf("got %v", got)
	}
}

func TestIgnoreAttachments(t *testing.T) {
	t.Parallel()
	d, c := listening(t, object{"ignore_attachments": true})
	files := []object{d.attach("p.png", "image/png", nil, []byte("p"))}
	d.post(ann, data(object{"attachments": files}))
	d.post(ann, data(object{"message": "look", "attachments": files}))
	if got := c.Next(); got.GetText() != "look" || len(got.GetAttachments()) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestGroupID(t *testing.T) {
	t.Parallel()
	for id, want := range map[string]string{"dm": ann, " " + club: clubChat, clubChat: clubChat} {
		d, c := listening(t, object{"group_id": id})
		for range 2 {
			for _, group := range []string{"b3RoZXI=", "", club} {
				d.post(ann, data(object{"message": "hi", "groupInfo": object{"groupId": group}}))
			}
			if got := c.Next().GetAddress().GetChat(); got != want {
				t.Errorf("with %q, got a message in %s", id, got)
			}
		}
	}
}

func warnings(t *testing.T, c reefv1.ChannelClient) string {
	account, err := c.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	return strings.Join(account.GetWarnings(), "\n")
}

func TestMessagesWaitForTheListener(t *testing.T) {
	t.Parallel()
	for _, single := range []bool{false, true} {
		d := newDaemon(t, func(d *daemon) { d.single = single })
		d.say(ann, "early")
		c := start(t, d, object{"group_id": "dm"})
		testkit.Must(t, c.Connect())
		if got, warned := c.Next().GetText(), warnings(t, c); got != "early" || warned != "" {
			t.Errorf("got %q, and the warnings %q", got, warned)
		}
	}
}

func TestDoctorWarns(t *testing.T) {
	t.Parallel()
	for _, single := range []bool{false, true} {
		d := newDaemon(t, func(d *daemon) { d.onStart, d.single = true, single })
		got := warnings(t, start(t, d, object{"group_id": "b3RoZXI="}))
		if !strings.Contains(got, "--receive-mode on-connection") || !strings.Contains(got, "group_id") {
			t.Errorf("got %q", got)
		}
	}
}

func TestAnAllClearEndsSoonAfterTheListener(t *testing.T) {
	t.Parallel()
	d, folder := newDaemon(t), t.TempDir()
	notes := chatapi.Notes[waiting]{Store: kv.Open(folder).Scope("")}
	options := plugintest.Options{Config: object{"http_url": d.URL, "account": botNumber}, DataDir: folder}
	c := conformance.Start(t, Plugin(), options)
	testkit.Must(t, c.Connect())
	d.CloseClientConnections()
	if err := c.End(); !chatapi.Is(err, chatapi.Interrupted) {
		t.Errorf("got %v", err)
	}
	d.locked(func() { d.onStart = true })
	lingering := warnings(t, c)
	note, _ := notes.Get(t.Context(), waitsNote)
	if note.Left.IsZero() {
		t.Fatalf("got %v", note)
	}
	note.Left = time.Now().Add(-linger)
	testkit.Must(t, notes.Put(t.Context(), waitsNote, note))
	if later := warnings(t, c); lingering != "" || later != modeWarning {
		t.Errorf("got %q, and then %q", lingering, later)
	}
}

func TestAnotherAccountsMessagesAreNotTaken(t *testing.T) {
	t.Parallel()
	d := newDaemon(t, func(d *daemon) { d.single = true })
	c := start(t, d, object{"account": "+15550199"})
	testkit.Must(t, c.Connect())
	d.say(ann, "hi")
	if err := c.End(); !chatapi.Is(err, chatapi.Auth) || !says(err, "account") {
		t.Errorf("got %v", err)
	}
}

func TestMentionsAreReplacedInPlace(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var text, want string
		var mentions []mention
		for _, words := range rapid.SliceOf(rapid.StringOf(rapid.SampledFrom([]rune("a é你😀")))).Draw(t, "words") {
			mentions = append(mentions, mention{Number: annNumber, Start: len(utf16.Encode([]rune(text + words))), Length: 1})
			text, want = text+words+"\uFFFC", want+words+"@"+annNumber
		}
		beyond := mention{Start: rapid.Int().Draw(t, "start"), Length: rapid.IntMin(len(text)+1).Draw(t, "length")}
		if got := withNames(text, rapid.Permutation(append(mentions, beyond)).Draw(t, "order"), botNumber); got != strings.TrimSpace(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
