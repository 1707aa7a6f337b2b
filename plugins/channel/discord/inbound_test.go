package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/plugins/channel/discord/discordtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
)

func expectInbound(t *testing.T, got, want *reefv1.Inbound) {
	t.Helper()
	want.Id, want.Sender, want.SenderName, want.SenderHandle = got.GetId(), ann.ID, "ann", "ann"
	if got.GetId() == "" || !proto.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestWhatAMessageSays(t *testing.T) {
	type message = discordtest.Message
	f := newFixture(t, nil)
	f.listen()
	me, inGeneral := discordtest.Bot(), &reefv1.Address{Chat: general}
	for _, c := range []struct {
		sent message
		want *reefv1.Inbound
	}{
		{message{Content: "just talk 你好"}, &reefv1.Inbound{Text: "just talk 你好"}},
		{message{Content: "<@100> ask <@502> now", Mentions: []discordtest.User{me, bob}}, &reefv1.Inbound{Text: "ask @bob now", Mentioned: true}},
		{message{Content: "so <@!100> what?", Mentions: []discordtest.User{me}}, &reefv1.Inbound{Text: "so what?", Mentioned: true}},
		{message{Content: "<@&101> /new"}, &reefv1.Inbound{Text: "/new", Mentioned: true}},
		{message{Content: "<@&777> @everyone"}, &reefv1.Inbound{Text: "<@&777> @everyone"}},
		{message{Type: 19, Content: "why?", Answered: &message{Author: me, Content: "No."}}, &reefv1.Inbound{Text: "why?", Quoted: "No.", Mentioned: true}},
		{message{Type: 19, Content: "true", Answered: &message{Author: bob, Content: "Rain."}}, &reefv1.Inbound{Text: "true", Quoted: "Rain."}},
		{message{Forwarded: []discordtest.Snapshot{{Message: message{Content: "/stop"}}}}, &reefv1.Inbound{Quoted: "/stop"}},
		{message{Content: "new kind", Components: []discordtest.Component{{Type: 17}}}, &reefv1.Inbound{Text: "new kind"}},
	} {
		c.sent.ChannelID, c.sent.Author = general, ann
		c.want.Address, c.want.Group = inGeneral, true
		f.Post(c.sent)
		expectInbound(t, f.client.Next(), c.want)
	}

	dm, thread := f.DM(ann.ID), f.NewThread(general)
	f.Say(dm, ann, "hi")
	expectInbound(t, f.client.Next(), &reefv1.Inbound{Text: "hi", Address: &reefv1.Address{Chat: dm}})
	f.Say(thread, ann, "hi")
	expectInbound(t, f.client.Next(), &reefv1.Inbound{Text: "hi", Address: &reefv1.Address{Chat: general, Thread: thread}, Group: true})
}

func TestWhatIsLeftOut(t *testing.T) {
	f := newFixture(t, config{"guild_id": 900000000000000001}) // Too long for a float.
	elsewhere := f.NewChannel(otherGuild)
	f.Join(otherGuild)
	f.listen()
	f.Say(elsewhere, ann, "another server")
	f.Command(elsewhere, ann, "new", "")
	f.Say(general, discordtest.Bot(), "its own")
	f.Say(general, discordtest.User{ID: "600", Username: "other", Bot: true}, "a bot")
	f.Post(discordtest.Message{ChannelID: general, Author: ann, Type: 18, Content: "a new thread's name"})
	f.Say(f.DM(ann.ID), ann, "direct")
	f.expectHeard(general, "direct")
}

func TestBotsAndWebhooksCantBorrowAHandle(t *testing.T) {
	f := newFixture(t, config{"listen_to_bots": true})
	f.listen()
	f.Say(general, discordtest.Bot(), "its own")
	f.Post(discordtest.Message{
		ChannelID: general, Author: discordtest.User{ID: "600", Username: "ann", Discriminator: "1234", Bot: true},
		Embeds: []any{config{"type": "rich", "title": "Build", "description": "failed"}},
	})
	f.Post(discordtest.Message{ChannelID: general, WebhookID: "601", Author: discordtest.Person("601", "ann"), Content: "hook"})
	for _, want := range []string{"Build\nfailed", "hook"} {
		if got := f.client.Next(); got.GetText() != want || got.GetSenderHandle() != "" {
			t.Errorf("got %v; want %q with no handle", got, want)
		}
	}
}

func TestAFileCanBeFetchedAfterItsLinkExpires(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	spoken := f.Post(discordtest.Message{ChannelID: general, Author: ann, Flags: discordtest.FlagVoice, Attachments: []discordtest.Attachment{
		{Filename: "voice-message.ogg", ContentType: "audio/ogg", Duration: 2.4, Data: []byte("sound")},
	}})
	voice := f.client.Next().GetAttachments()[0]
	if want := (&reefv1.Attachment{Name: "voice-message.ogg", MediaType: "audio/ogg", Voice: true, DurationSecs: 3, Size: 5, Ref: voice.GetRef()}); !proto.Equal(voice, want) {
		t.Errorf("got %v; want %v", voice, want)
	}
	f.Post(discordtest.Message{ChannelID: general, Author: bob, Type: 19, Content: "what is this?", Answered: &spoken})
	if got := f.client.Next().GetAttachments(); len(got) != 1 || got[0].GetRef() != voice.GetRef() || got[0].GetVoice() {
		t.Errorf("a reply to it came with %v; want the file, and not as Bob's speech", got)
	}
	f.Post(discordtest.Message{ChannelID: general, Author: ann, Forwarded: []discordtest.Snapshot{{Message: discordtest.Message{
		Attachments: []discordtest.Attachment{{Filename: "my notes.txt", ContentType: "text/plain; charset=utf-8", Data: []byte("notes")}},
	}}}})
	forwarded := f.client.Next().GetAttachments()[0]
	expectBoth := func() {
		t.Helper()
		for want, file := range map[string]*reefv1.Attachment{"sound": voice, "notes": forwarded} {
			if got, err := f.client.Fetch(t.Context(), file); err != nil || string(got.GetData()) != want {
				t.Errorf("got %v, %v; want %q", got, err, want)
			}
		}
	}
	f.Set(discordtest.Rules{NoHistory: true})
	expectBoth()
	f.restart()
	f.Pass(25 * time.Hour)
	_, err := f.client.Fetch(t.Context(), voice)
	failtest.Is(t, err, permanent, "read its history")
	f.Set(discordtest.Rules{})
	expectBoth()
}

func TestSlashCommands(t *testing.T) {
	f := newFixture(t, nil)
	_, err := f.client.Announce(t.Context(), &reefv1.ChatCommands{Commands: []*reefv1.ChatCommand{
		{Name: "model", Summary: strings.Repeat("长", 150)}, {Name: "new"},
	}})
	if err != nil || !slices.Equal(f.Commands(), []string{"model", "new"}) {
		t.Fatalf("announced %q: %v", f.Commands(), err)
	}
	f.listen()
	thread := f.NewThread(general)
	used := f.Command(thread, ann, "model", "gpt_5 fast")
	command := f.client.Next()
	expectInbound(t, command, &reefv1.Inbound{Text: "/model gpt_5 fast", Address: &reefv1.Address{Chat: general, Thread: thread}, Group: true, Mentioned: true})
	if echo, ok := used.Acknowledged(); !ok || echo.Flags&(1<<6) == 0 || echo.Pings {
		t.Errorf("acknowledged with %+v; want a message for the sender alone", echo)
	}
	if reply := f.deliver(&reefv1.Outbound{Text: "Done.", Answers: command.GetId()}); reply.Answered != nil {
		t.Errorf("it replies to %+v", reply.Answered)
	}

	// The echo came back without a guild_id, which must not make the thread a private chat.
	f.expectHeard(general)
	f.restart()
	f.Say(thread, ann, "later")
	f.listen()
	if got := f.client.Next(); !got.GetGroup() {
		t.Errorf("got %v; want a group's message", got)
	}
}

func TestAPressIsAcknowledgedThoughTheHostIsSlow(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	dm := f.DM(ann.ID)
	pressed := f.Press(discordtest.Message{ChannelID: dm}, ann, "yes:42")
	expectInbound(t, f.client.Peek()[0], &reefv1.Inbound{Button: "yes:42", Address: &reefv1.Address{Chat: dm}, Mentioned: true})
	if with, ok := pressed.Acknowledged(); !ok || with != nil {
		t.Errorf("acknowledged: %t, with %+v", ok, with)
	}
}
