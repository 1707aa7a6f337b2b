package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/discord/discordtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
)

const sendRequest = "POST /channels/" + general + "/messages"

func answer(status int, body string, header ...string) discordtest.Interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestAMessageAndItsEditPingNobody(t *testing.T) {
	f := newFixture(t, nil)
	var buttons []*reefv1.Button
	for i := range 7 {
		buttons = append(buttons, &reefv1.Button{Label: strings.Repeat("é", 90), Value: strconv.Itoa(i)})
	}
	sent := f.deliver(&reefv1.Outbound{Text: "@everyone **see** https://example.com", Buttons: buttons, Silent: true})
	if sent.Content != "@everyone **see** https://example.com" || sent.Pings || sent.Flags != discordtest.FlagNoEmbeds|discordtest.FlagSilent ||
		len(sent.Components) != 2 || sent.Components[1].Components[1].CustomID != "6" {
		t.Errorf("sent %+v", sent)
	}
	edited := f.deliver(&reefv1.Outbound{Text: "<@501> done", Replaces: sent.ID})
	if edited.ID != sent.ID || edited.Content != "<@501> done" || edited.Pings || edited.Flags&discordtest.FlagNoEmbeds == 0 || len(edited.Components) > 0 {
		t.Errorf("edited to %+v", edited)
	}
}

func TestAddresses(t *testing.T) {
	f := newFixture(t, nil)
	thread := f.NewThread(general)
	for in, address := range map[string]*reefv1.Address{thread: {Chat: general, Thread: thread}, f.DM(bob.ID): {User: bob.ID}} {
		_, err := f.client.ShowTyping(t.Context(), address)
		testkit.Must(t, err)
		_, err = f.send(&reefv1.Outbound{Address: address, Text: "hi"})
		if err != nil || len(f.Sent(in)) != 1 || f.Count("POST /channels/"+in+"/typing") != 1 {
			t.Errorf("%v got %+v: %v", address, f.Sent(in), err)
		}
	}
	if n := f.Count("POST /users/@me/channels"); n != 1 {
		t.Errorf("the chat was opened %d times", n)
	}
	for chat, words := range map[string]string{"404": "Unknown Channel", "#general": "Copy ID", "../users/@me": "Copy ID"} {
		_, err := f.send(&reefv1.Outbound{Address: &reefv1.Address{Chat: chat}, Text: "hi"})
		failtest.Is(t, err, notFound, words)
	}
	_, err := f.send(&reefv1.Outbound{Address: &reefv1.Address{Chat: discordtest.Hidden}, Text: "hi"})
	failtest.Is(t, err, permanent, "let the bot view this channel")
}

func TestAnAnswerArrivesEvenIfItCantBeAReply(t *testing.T) {
	f := newFixture(t, nil)
	question := f.Say(general, ann, "?")
	if sent := f.deliver(&reefv1.Outbound{Text: "!", Answers: question.ID}); sent.Answered == nil || sent.Answered.ID != question.ID {
		t.Errorf("sent %+v; want a reply", sent)
	}
	f.deliver(&reefv1.Outbound{Text: "its question is gone", Answers: "404"})
	f.Set(discordtest.Rules{NoHistory: true})
	f.deliver(&reefv1.Outbound{Text: "replies are forbidden", Answers: question.ID})
}

func TestASendWhoseAnswerWasLostIsNotDoubled(t *testing.T) {
	f := newFixture(t, nil)
	f.Intercept(sendRequest, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
	out := &reefv1.Outbound{Text: "once", IdempotencyKey: "key-1"}
	_, err := f.send(out)
	failtest.Is(t, err, interrupted, "broke off")
	if f.deliver(out); len(f.Sent(general)) != 1 {
		t.Errorf("sent %+v", f.Sent(general))
	}
}

func TestAFailedSendIsOneAttempt(t *testing.T) {
	f := newFixture(t, nil)
	for i, c := range []struct {
		with  discordtest.Interceptor
		kind  reefv1.FailureKind
		words string
		wait  time.Duration
	}{
		{answer(429, `{"message": "You are being rate limited.", "retry_after": 64.57, "global": false}`, "Retry-After", "65"), rateLimited, "pause", 64570 * time.Millisecond},
		{answer(429, "<html>", "Retry-After", "600"), rateLimited, "pause", 10 * time.Minute},
		{answer(503, "<html>"), unreachable, "503", 0},
		{answer(500, `{"message": "Bot `+discordtest.Token+`"}`), interrupted, "500", 0},
		{answer(403, `{"code": 50007, "message": "Cannot send messages to this user"}`), permanent, "share a server", 0},
		{answer(401, `{}`), unauthorized, "bot_token", 0},
		{answer(200, "<html>"), interrupted, "no usable answer", 0},
	} {
		f.Intercept(sendRequest, c.with)
		_, err := f.send(&reefv1.Outbound{Text: "hi"})
		if wait := failtest.Is(t, err, c.kind, c.words); (wait-c.wait).Abs() > time.Millisecond || f.Count(sendRequest) != i+1 {
			t.Errorf("case %d: wait %s, after %d requests", i, wait, f.Count(sendRequest))
		}
	}
}

func TestAnAnnouncedLimitIsKeptWithoutAsking(t *testing.T) {
	f := newFixture(t, nil)
	f.Intercept(sendRequest, answer(200, `{"id": "1"}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset-After", "600"))
	_, err := f.send(&reefv1.Outbound{Text: "the last for now"})
	testkit.Must(t, err)
	_, err = f.send(&reefv1.Outbound{Text: "one too many"})
	if wait := failtest.Is(t, err, rateLimited, "pause"); wait < time.Minute || f.Count(sendRequest) != 1 {
		t.Errorf("wait %s, after %d requests", wait, f.Count(sendRequest))
	}
	_, err = f.send(&reefv1.Outbound{Address: &reefv1.Address{User: ann.ID}, Text: "another chat"})
	testkit.Must(t, err)
}

// opus is the first and the last page of a stream.
func opus(samples uint64) []byte {
	page := func(count uint64, payload string) []byte {
		header := binary.LittleEndian.AppendUint64([]byte("OggS\x00\x00"), count)
		return slices.Concat(header, make([]byte, 12), []byte{1, byte(len(payload))}, []byte(payload))
	}
	return slices.Concat(page(0, "OpusHead\x01\x01........."), page(samples, "sound"))
}

func TestFilesAndSpeech(t *testing.T) {
	f := newFixture(t, nil)
	send := func(file *reefv1.Attachment) (voice bool, got discordtest.Attachment) {
		t.Helper()
		sent := f.deliver(&reefv1.Outbound{Attachments: []*reefv1.Attachment{file}})
		if !bytes.Equal(sent.Attachments[0].Data, file.GetData()) {
			t.Errorf("%s arrived as %q", file.GetName(), sent.Attachments[0].Data)
		}
		return sent.Flags&discordtest.FlagVoice != 0, sent.Attachments[0]
	}
	if _, got := send(&reefv1.Attachment{Name: "报告 \"q1\"\r\n.pdf", MediaType: "application/pdf", Data: []byte("%PDF")}); got.Filename != `报告 "q1" .pdf` {
		t.Errorf("its name is %q", got.Filename)
	}
	speech := &reefv1.Attachment{Name: "reply.ogg", MediaType: "audio/ogg", Voice: true, Data: opus(120_000)}
	if voice, got := send(speech); !voice || got.Duration != 2.5 {
		t.Errorf("voice: %t, of %g seconds", voice, got.Duration)
	}
	if voice, _ := send(&reefv1.Attachment{Name: "reply.mp3", MediaType: "audio/mpeg", Voice: true, Data: []byte("ID3")}); voice {
		t.Error("an MP3 went as a voice message")
	}
	f.Set(discordtest.Rules{NoVoice: true})
	send(speech)

	_, err := f.send(&reefv1.Outbound{Attachments: []*reefv1.Attachment{{Name: "big.zip", Data: make([]byte, 10<<20+1)}}})
	failtest.Is(t, err, permanent, "big.zip is larger than the 10 MB")
}

func TestPlainText(t *testing.T) {
	f := newFixture(t, nil)
	for text, want := range map[string]string{
		"rm *.go ||x|| a_b\n# c\n - d": "rm \\*.go \\|\\|x\\|\\| a\\_b\n\\# c\n \\- d",
		"https://example.com/a_b *":    `https://example.com/a_b \*`,
		strings.Repeat("*", maxLength): strings.Repeat("*", maxLength),
	} {
		if got := f.deliver(&reefv1.Outbound{Text: text, Plain: true}).Content; got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestEscapingAndClippingKeepTheText(t *testing.T) {
	escaped := regexp.MustCompile(`\\([^\pL\pN\s])`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("\\*_~|`[<>#- \na你😀"))).Draw(t, "text")
		if shown := escaped.ReplaceAllString(escape(text), "$1"); shown != text {
			t.Fatalf("it shows as %q", shown)
		}
		limit := rapid.IntRange(0, 10).Draw(t, "limit")
		if short := clip(text, limit); !utf8.ValidString(short) || length(short) > limit || length(short) < min(length(text), limit-1) {
			t.Fatalf("clipped to %q", short)
		}
	})
}
