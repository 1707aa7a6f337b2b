package telegram_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestReplyGoesWhereItsMessageWas(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	update := f.SayIn(group, 7, ann, "hello")
	in := f.listen().message()
	_, err := f.channel.ShowTyping(t.Context(), in.GetAddress())
	testkit.Must(t, err)
	testkit.Equal(t, f.Calls("sendChatAction")[0].Int("message_thread_id"), 7)

	f.deliver(&reefv1.Outbound{Address: in.GetAddress(), Text: "<b>Ann &lt;a@b.test&gt;</b> https://a.test", Answers: in.GetId(), Silent: true})
	m := f.Messages(group)[0]
	testkit.Equal(t, m.Shown, "Ann <a@b.test> https://a.test")
	testkit.Equal(t, fmt.Sprint(m.Thread, m.ReplyTo, m.Silent, m.Previews), fmt.Sprint(7, update.MessageID, true, false))

	f.deliver(&reefv1.Outbound{Address: &reefv1.Address{User: "101"}, Text: "<b> & co", Plain: true, Answers: "123:9999"})
	f.deliver(&reefv1.Outbound{Address: to(ann), Text: "To another bot's message", Answers: "456:1"})
	testkit.Equal(t, f.Messages(ann)[0].Shown, "<b> & co")
	testkit.Equal(t, f.Messages(ann)[1].ReplyTo, 0)
}

func TestEdit(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	id := f.deliver(&reefv1.Outbound{Address: to(ann), Text: "May I?", Buttons: []*reefv1.Button{{Label: "Yes", Value: strings.Repeat("y", 64)}}})
	testkit.Equal(t, len(f.Messages(ann)[0].Buttons), 1)
	for range 2 {
		testkit.Equal(t, f.deliver(&reefv1.Outbound{Address: to(ann), Text: "<i>Allowed</i>", Replaces: id}), id)
	}
	m := f.Messages(ann)[0]
	testkit.Equal(t, fmt.Sprint(m.Shown, m.Edits, m.Buttons, m.Previews), "Allowed[May I?] [] false")
}

func TestMigratedGroup(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.Server.Fail("sendMessage", 1, telegramtest.Fault{Status: 400, Description: "Bad Request: group chat was upgraded to a supergroup chat", MigrateTo: group})
	id := f.deliver(&reefv1.Outbound{Address: to(-5), Text: "Draft", Answers: "123:1"})
	f.deliver(&reefv1.Outbound{Address: to(-5), Text: "Final", Replaces: id})
	m := f.Messages(group)[0]
	testkit.Equal(t, fmt.Sprint(m.Shown, m.ReplyTo), "Final0")
}

func TestFiles(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.SayIn(group, 7, ann, "hello")
	send := func(file *reefv1.Attachment) *telegramtest.File {
		f.deliver(&reefv1.Outbound{Address: &reefv1.Address{Chat: "-1001", Thread: "7"}, Attachments: []*reefv1.Attachment{file}, Answers: "123:1"})
		sent := f.Messages(group)
		m := sent[len(sent)-1]
		testkit.Equal(t, fmt.Sprint(m.Thread, m.ReplyTo, len(m.File.Data)), fmt.Sprint(7, 1, len(file.GetData())))
		return m.File
	}
	for mediaType, want := range map[string]string{"image/png": "photo", "image/svg+xml": "document", "audio/mpeg": "audio", "audio/ogg": "document", "video/mp4": "video", "": "document"} {
		testkit.Equal(t, send(&reefv1.Attachment{MediaType: mediaType, Data: []byte("data")}).Kind, want)
	}
	testkit.Equal(t, send(&reefv1.Attachment{MediaType: "audio/ogg; codecs=opus", Voice: true, Data: []byte("data")}).Kind, "voice")
	testkit.Equal(t, send(&reefv1.Attachment{MediaType: "image/png", Data: make([]byte, 10<<20+1)}).Kind, "document")
	testkit.Equal(t, send(&reefv1.Attachment{Name: `my "税" file.txt`, Data: []byte("data")}).Name, `my "税" file.txt`)
	testkit.Equal(t, send(&reefv1.Attachment{Name: "a\r\n\r\nb.txt", Data: []byte("data")}).Kind, "document")

	picture := &reefv1.Attachment{MediaType: "image/png", Data: []byte("data")}
	f.Server.Fail("sendPhoto", 1, telegramtest.Fault{Status: 400, Description: "Bad Request: PHOTO_INVALID_DIMENSIONS"})
	testkit.Equal(t, send(picture).Kind, "document")
	f.Server.Fail("sendPhoto", 1, telegramtest.Dropped())
	failtest.Is(t, f.try(&reefv1.Outbound{Address: to(ann), Attachments: []*reefv1.Attachment{picture}}), chatapi.Interrupted, "sendPhoto")
	testkit.Equal(t, len(f.Messages(ann)), 1)
}

func TestRefusedMessage(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	for _, html := range []string{"Ann <a@b.test>", "a & b", "<b><i>x</b></i>", "<b>x"} {
		failtest.Is(t, f.try(&reefv1.Outbound{Address: to(ann), Text: html}), chatapi.BadMarkup, "can't parse entities")
	}
	for _, plain := range []bool{false, true} {
		f.deliver(&reefv1.Outbound{Address: to(ann), Text: strings.Repeat("😀", 2048), Plain: plain})
		failtest.Is(t, f.try(&reefv1.Outbound{Address: to(ann), Text: strings.Repeat("x", 4097), Plain: plain}), chatapi.Refused, "too long")
	}
	failtest.Is(t, f.try(&reefv1.Outbound{Address: &reefv1.Address{Chat: "@nobody"}, Text: "x"}), chatapi.NotFound, "chat not found")
	failtest.Is(t, f.try(&reefv1.Outbound{Address: &reefv1.Address{Chat: "-1001", Thread: "9"}, Text: "x"}), chatapi.NotFound, "thread not found")
	failtest.Is(t, f.try(&reefv1.Outbound{Address: to(ann), Text: "x", Replaces: "999"}), chatapi.NotFound, "message to edit")

	f.RefuseMarkup()
	failtest.Is(t, f.try(&reefv1.Outbound{Address: to(ann), Text: "<b>x</b>"}), chatapi.BadMarkup, "")
	f.deliver(&reefv1.Outbound{Address: to(ann), Text: "x", Plain: true})
}

func TestFailedSendIsTriedOnce(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	hello := &reefv1.Outbound{Address: to(ann), Text: "hello"}
	for i, test := range []struct {
		fault telegramtest.Fault
		kind  reefv1.FailureKind
	}{
		{telegramtest.Fault{Status: 401}, chatapi.Auth},
		{telegramtest.Blocked(), chatapi.NotFound},
		{telegramtest.Fault{Status: 404}, chatapi.Refused},
		{telegramtest.Flood(3), chatapi.RateLimited},
		{telegramtest.Fault{Status: 500}, chatapi.Interrupted},
		{telegramtest.Fault{Status: 502}, chatapi.Interrupted},
		{telegramtest.Fault{Status: 503}, chatapi.Unreachable},
		{telegramtest.Fault{Status: 503}, chatapi.Unreachable},
		{telegramtest.Fault{Status: 504}, chatapi.Interrupted},
		{telegramtest.Dropped(), chatapi.Interrupted}, // On a connection that is being reused.
	} {
		f.Server.Fail("sendMessage", 1, test.fault)
		err := f.try(hello)
		failtest.Is(t, err, test.kind, "Telegram (sendMessage)")
		failure, _ := reefv1.AsFailure(err)
		testkit.Equal(t, failure.RetryAfter(), time.Duration(test.fault.RetryAfter)*time.Second)
		testkit.Equal(t, len(f.Calls("sendMessage")), i+1)
	}
	testkit.Equal(t, len(f.Messages(ann)), 1)
}

func TestServerThatIsNotTheBotAPI(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		fmt.Fprint(w, "<html>Sign in to reach ", r.URL)
	}))
	f, hello := start(t, object{"api_url": server.URL + "/"}), &reefv1.Outbound{Address: to(ann), Text: "hello"}
	failtest.Is(t, f.try(hello), chatapi.Interrupted, "check api_url")
	server.Close()
	failtest.Is(t, f.try(hello), chatapi.Unreachable, "connection refused")
}

func TestProxy(t *testing.T) {
	t.Parallel()
	behind, credentials := telegramtest.New(t), make(chan string, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credentials <- r.Header.Get("Proxy-Authorization")
		behind.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	start(t, object{"http_proxy": proxy.URL, "http_proxy_auth": "user:p@ss:1"}).deliver(&reefv1.Outbound{Address: to(ann), Text: "hello"})
	testkit.Equal(t, <-credentials, "Basic dXNlcjpwQHNzOjE=")
	testkit.Equal(t, len(behind.Messages(ann)), 1)
}
