package telegram_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// summary is what a batch says, in one line.
func summary(batch *reefv1.Batch) string {
	var parts []string
	for _, m := range batch.GetMessages() {
		parts = append(parts, fmt.Sprintf("%q", m.GetText()))
		if m.GetMentioned() {
			parts = append(parts, "mentioned")
		}
		if m.GetQuoted() != "" {
			parts = append(parts, fmt.Sprintf("quoting %q", m.GetQuoted()))
		}
		if thread := m.GetAddress().GetThread(); thread != "" {
			parts = append(parts, "in "+thread)
		}
		for _, file := range m.GetAttachments() {
			parts = append(parts, fmt.Sprintf("[%s %s %s %t %ds]", file.GetRef(), file.GetName(), file.GetMediaType(), file.GetVoice(), file.GetDurationSecs()))
		}
	}
	return strings.Join(parts, " ")
}

func TestMentionsAndCommands(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	l := f.listen()
	for text, want := range map[string]string{
		"hello":                     `"hello"`,
		"@Reef_Bot hello":           `"hello" mentioned`,
		"😀😀 @reef_bot 你好":           `"😀😀 你好" mentioned`,
		"@reef_bot":                 `"" mentioned`,
		"@reef_bot2 hello":          `"@reef_bot2 hello"`,
		"ann@reef_bot.test":         `"ann@reef_bot.test"`,
		"/new":                      `"/new" mentioned`,
		"/model@reef_bot small":     `"/model small" mentioned`,
		"/new@other_bot":            ``,
		"try /new or /x@other_bot":  `"try /new or /x@other_bot"`,
		"/etc/hosts is where it is": `"/etc/hosts is where it is"`,
	} {
		f.SayIn(group, 0, ann, text)
		testkit.Equal(t, summary(l.store()), want)
	}
	f.SayIn(group, 7, ann, "hello")
	testkit.Equal(t, summary(l.store()), `"hello" in 7`)

	word := rapid.StringOfN(rapid.RuneFrom([]rune("aé北😀𝒳<&")), 1, 20, -1)
	rapid.Check(t, func(r *rapid.T) {
		before, after := word.Draw(r, "before"), word.Draw(r, "after")
		f.SayIn(group, 0, ann, before+" @reef_bot "+after)
		if m := l.message(); !m.GetMentioned() || m.GetText() != before+" "+after {
			r.Fatalf("got %v", m)
		}
	})
}

func TestContent(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	l := f.listen()
	span := func(kind string, offset, length int, more object) object {
		e := object{"type": kind, "offset": offset, "length": length}
		maps.Copy(e, more)
		return e
	}
	bot, bob, photo := telegramtest.User(telegramtest.BotID), telegramtest.User(102), []object{{"file_id": "small"}, {"file_id": "large"}}
	for _, test := range []struct {
		fields object
		want   string
	}{
		{object{"text": "see this ls", "entities": []object{span("bold", 0, 11, nil), span("text_link", 4, 4, object{"url": "https://a.test"}), span("code", 9, 2, nil)}}, "\"see this (https://a.test) `ls`\""},
		{object{"text": "x := 1", "entities": []object{span("pre", 0, 6, object{"language": "go"})}}, "\"```go\\nx := 1\\n```\""},
		{object{"text": "Reef hi", "entities": []object{span("text_mention", 0, 4, object{"user": bot})}}, `"hi" mentioned`},
		{object{"text": "why?", "message_thread_id": 3, "reply_to_message": object{"from": bot, "text": "No."}}, `"why?" mentioned quoting "Reef: No."`},
		{object{"text": "so?", "quote": object{"text": "b"}, "reply_to_message": object{"from": bob, "text": "a b c"}}, `"so?" quoting "User 102: b"`},
		{object{"text": "so?", "reply_to_message": object{"from": bob, "voice": object{"file_id": "v"}}}, `"so?" quoting "User 102" [v voice.ogg audio/ogg false 0s]`},
		{object{"text": "/new @reef_bot", "entities": []object{span("bot_command", 0, 4, nil), span("mention", 5, 9, nil)}, "forward_origin": object{"sender_user": bob}}, `"" quoting "Forwarded from User 102: /new @reef_bot"`},
		{object{"text": "hi", "forward_origin": object{"sender_user_name": "Hidden"}}, `"" quoting "Forwarded from Hidden: hi"`},
		{object{"text": "hi", "via_bot": object{"username": "wiki"}}, `"" quoting "Written by @wiki: hi"`},
		{object{"text": "hi", "from": object{"id": 5, "is_bot": true}}, ``},
		{object{"text": "news", "is_automatic_forward": true, "sender_chat": object{"id": -5}}, ``},
		{object{"photo": photo, "caption": "@reef_bot what?", "caption_entities": []object{span("mention", 0, 9, nil)}}, `"what?" mentioned [large photo.jpg image/jpeg false 0s]`},
		{object{"document": object{"file_id": "d", "file_name": "税 2026.pdf", "mime_type": "application/pdf", "file_size": 5 << 30}}, `"" [d 税 2026.pdf application/pdf false 0s]`},
		{object{"voice": object{"file_id": "v", "duration": 4}}, `"" [v voice.ogg audio/ogg true 4s]`},
		{object{"audio": object{"file_id": "a", "duration": 90}}, `"" [a audio.mp3 audio/mpeg false 90s]`},
		{object{"video_note": object{"file_id": "n"}}, `"" [n video.mp4 video/mp4 false 0s]`},
		{object{"sticker": object{"file_id": "s", "emoji": "👍"}}, `"[Sticker: 👍]" [s sticker.webp image/webp false 0s]`},
		{object{"sticker": object{"file_id": "s", "is_animated": true}}, `"[Sticker]"`},
		{object{"location": object{"latitude": 59.9, "longitude": -10.75}, "venue": object{"title": "Pier"}}, `"[Location: Pier; 59.900000, -10.750000]"`},
		{object{"contact": object{"first_name": "Desk", "phone_number": "+100"}}, `"[Contact: Desk, +100]"`},
		{object{"poll": object{"question": "When?", "options": []object{{"text": "Now"}, {"text": "Later"}}}}, `"[Poll: When?; Now; Later]"`},
	} {
		f.Post(group, ann, test.fields)
		testkit.Equal(t, summary(l.store()), test.want)
	}
}

func TestSender(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	l := f.listen()
	who := func() string {
		m := l.message()
		return fmt.Sprintf("%s|%s|%s|%s|%t", m.GetSender(), m.GetSenderName(), m.GetSenderHandle(), m.GetAddress().GetChat(), m.GetGroup())
	}
	f.Say(ann, "hi")
	testkit.Equal(t, who(), "101|User 101|user101|101|false")
	f.Post(group, ann, object{"text": "hi", "from": object{"id": 1087968824, "is_bot": true, "username": "GroupAnonymousBot"}, "sender_chat": telegramtest.Chat(group)})
	testkit.Equal(t, who(), "-1001|Group||-1001|true")
}

func TestAlbumIsOneMessage(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.Post(ann, ann, object{"media_group_id": "1", "photo": []object{{"file_id": "a"}}})
	second := f.Post(ann, ann, object{"media_group_id": "1", "photo": []object{{"file_id": "b"}}, "caption": "Which?"})
	edit := maps.Clone(second.Body["message"].(object))
	edit["caption"], edit["edit_date"] = "Which one?", time.Now().Unix()
	f.Push(object{"edited_message": edit})
	f.Say(ann, "next")
	testkit.Equal(t, summary(f.listen().store()), `"Which?" [a photo.jpg image/jpeg false 0s] [b photo.jpg image/jpeg false 0s] "next"`)
}

func TestEditIsTheSameMessage(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	l := f.listen()
	edit := maps.Clone(f.Say(ann, "helo").Body["message"].(object))
	id := l.message().GetId()

	edit["text"], edit["edit_date"] = "hello", time.Now().Unix()
	f.Push(object{"edited_message": edit})
	m := l.message()
	testkit.Equal(t, m.GetId()+m.GetText(), id+"hello")

	late := maps.Clone(edit)
	late["edit_date"] = time.Now().AddDate(0, 1, 0).Unix()
	f.Push(object{"edited_message": late})
	testkit.Equal(t, summary(l.store()), "")
}

func TestFetch(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	data := bytes.Repeat([]byte{0, 0xff}, 1<<20)
	f.Post(ann, ann, object{"document": f.AddFile(data)})
	offered := f.listen().message().GetAttachments()[0]
	testkit.Equal(t, int(offered.GetSize()), len(data))
	testkit.Equal(t, len(f.Calls("getFile")), 0)
	fetched, err := f.channel.Fetch(t.Context(), offered)
	testkit.Must(t, err)
	testkit.Equal(t, bytes.Equal(fetched.GetData(), data), true)

	_, err = f.channel.Fetch(t.Context(), &reefv1.Attachment{Ref: f.AddFile(make([]byte, 20<<20+1))["file_id"].(string)})
	failtest.Is(t, err, chatapi.Refused, "no file over 20 MB")
}
