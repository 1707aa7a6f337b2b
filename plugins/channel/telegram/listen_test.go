package telegram_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestUpdateIsConfirmedOnlyOnceStored(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.Say(ann, "hello")
	l := f.listen()
	first := l.peek()
	l.stop()
	testkit.Equal(t, len(f.Calls("getUpdates")), 1)
	testkit.Equal(t, f.Calls("getUpdates")[0].Params["timeout"], "0")

	testkit.Equal(t, f.listen().message().GetId(), first.GetMessages()[0].GetId())
	f.Await(func() bool { return f.Unconfirmed() == 0 })
}

func TestRepeatKeepsItsID(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	l := f.listen()
	update := f.Say(ann, "hello")
	id := l.message().GetId()
	f.Reoffer(update)
	testkit.Equal(t, l.message().GetId(), id)
}

func TestPollsDoNotWaitForTheBotsName(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.Hook("getMe", func(telegramtest.Call) *telegramtest.Fault {
		<-t.Context().Done()
		return nil
	})
	f.Say(ann, "hello")
	testkit.Equal(t, f.listen().message().GetText(), "hello")
}

func TestMentionWaitsUntilTheBotsNameIsKnown(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.Server.Fail("getMe", -1, telegramtest.Fault{Status: http.StatusBadGateway})
	f.SayIn(group, 0, ann, "@reef_bot hello")
	failtest.Is(t, f.listen().end(), chatapi.Interrupted, "getMe")
	f.Hook("getMe", nil)
	testkit.Equal(t, f.listen().message().GetMentioned(), true)
}

func TestFailedPollIsExplainedAndPollingResumes(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	for _, test := range []struct {
		fault telegramtest.Fault
		kind  reefv1.FailureKind
		words string
	}{
		{telegramtest.Fault{}, chatapi.Interrupted, "Telegram (getUpdates) broke off before answering: EOF"},
		{telegramtest.Conflict(), chatapi.Interrupted, "a second instance may be polling"},
		{telegramtest.Fault{Status: 500, Description: "no route for /bot123:DUMMY/getUpdates"}, chatapi.Interrupted, "/bot123:***/getUpdates"},
	} {
		f.Server.Fail("getUpdates", 1, test.fault)
		failtest.Is(t, f.open("").end(), test.kind, test.words)
	}
	f.SetWebhook("https://elsewhere.test")
	failtest.Is(t, f.open("").end(), chatapi.Interrupted, "deleteWebhook")
	testkit.Equal(t, len(f.Calls("getUpdates")), 4)

	f.SetWebhook("")
	f.Push(object{"chat_boost": object{}})
	f.Say(ann, "hello")
	testkit.Equal(t, f.listen().message().GetText(), "hello")
	f.Await(func() bool { return strings.Contains(f.log.String(), "skipped an update") })
	testkit.Equal(t, strings.Contains(f.log.String(), "DUMMY"), false)
}

func TestOddUpdatesBlockNothing(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	f.Push(object{"a_future_kind": object{"x": 1}})
	f.Push(object{"message": object{"chat": "not an object"}})
	f.Push(object{"callback_query": object{"id": "1", "from": telegramtest.User(ann), "data": "inline"}})
	f.Post(group, ann, object{"new_chat_title": "Trip"})
	l := f.listen()
	testkit.Equal(t, len(l.store().GetMessages()), 0)
	f.Await(func() bool { return f.Unconfirmed() == 0 })
	f.Post(ann, ann, object{"text": "hello", "entities": []object{{"type": "code", "offset": 3, "length": 99}}})
	testkit.Equal(t, l.message().GetText(), "hello")
}

func TestPress(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	l := f.listen()
	f.SayIn(group, 7, ann, "run it")
	asked := l.message()
	f.deliver(&reefv1.Outbound{Address: asked.GetAddress(), Text: "May I?", Buttons: []*reefv1.Button{{Label: "Yes", Value: "y:1"}, {Label: "No", Value: "n:1"}}})

	f.Press(102, f.AwaitText(group, "May I?"), "No")
	first := l.message()
	testkit.Equal(t, fmt.Sprintln(first.GetButton(), first.GetSender(), first.GetAddress().GetThread(), first.GetGroup(), first.GetText()), "n:1 102 7 true \n")
	f.Press(102, f.AwaitText(group, "May I?"), "No")
	testkit.Equal(t, l.message().GetId() == first.GetId(), false)
	f.Await(func() bool { return len(f.Calls("answerCallbackQuery")) == 2 })
}

// post gives the status with which the plugin answers a webhook's request.
func (f *fixture) post(secret string, update object) uint32 {
	body, _ := json.Marshal(update)
	stream, err := reefv1.NewWebClient(f.process).Serve(f.Context(), &reefv1.WebRequest{
		Method: http.MethodPost, Target: "/telegram", Body: body,
		Headers: []*reefv1.WebHeader{{Name: "X-Telegram-Bot-Api-Secret-Token", Value: secret}},
	})
	if err != nil {
		return 0
	}
	head, _ := stream.Recv()
	return head.GetStatus()
}

func TestWebhook(t *testing.T) {
	t.Parallel()
	f := start(t, object{"webhook_url": "https://reef.test/telegram"})
	l := f.listen()
	secret, update := f.Calls("setWebhook")[0].Params["secret_token"], f.Say(ann, "hello").Body
	testkit.Equal(t, f.post("", update), http.StatusUnauthorized)
	testkit.Equal(t, f.post(secret+"0", update), http.StatusUnauthorized)

	status := make(chan uint32)
	go func() { status <- f.post(secret, update) }()
	l.peek()
	l.stop()
	testkit.Equal(t, <-status, http.StatusServiceUnavailable)

	l = f.listen()
	go func() { status <- f.post(secret, update) }()
	testkit.Equal(t, l.message().GetText(), "hello")
	testkit.Equal(t, <-status, http.StatusOK)
	testkit.Equal(t, len(f.Calls("getUpdates")), 0)
}

func TestPollingRemovesItsOwnWebhook(t *testing.T) {
	t.Parallel()
	cursor := start(t, object{"webhook_url": "https://reef.test/telegram"}).open("").peek().GetCursor()
	f := start(t, nil)
	f.SetWebhook("https://reef.test/telegram")
	testkit.Equal(t, f.post("", object{}), http.StatusNotFound)

	l := f.open(cursor)
	cursor = l.peek().GetCursor()
	l.stop()
	testkit.Equal(t, cursor == "", false)
	f.SetWebhook("https://elsewhere.test")
	failtest.Is(t, f.open(cursor).end(), chatapi.Interrupted, "has a webhook")
}
