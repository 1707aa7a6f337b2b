package signal

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func toAnn(text string) *reefv1.Outbound {
	return &reefv1.Outbound{Address: &reefv1.Address{User: annNumber}, Text: text}
}

func TestStylesAndQuotes(t *testing.T) {
	t.Parallel()
	d, c := listening(t, nil)
	out := &reefv1.Outbound{Address: &reefv1.Address{Chat: clubChat}, Text: "😀 <b>a <i>😀</i></b> <code>1 &lt; 2</code>", Answers: ann + ":17"}
	_, err := c.Deliver(t.Context(), out)
	testkit.Must(t, err)
	testkit.Must(t, second(c.ShowTyping(t.Context(), out.GetAddress())))
	got := d.last()
	if got.Message != "😀 a 😀 1 < 2" || !slices.Equal(got.TextStyles, []string{"3:4:BOLD", "5:2:ITALIC", "8:5:MONOSPACE"}) || got.QuoteAuthor != ann || got.QuoteTimestamp != 17 {
		t.Errorf("got %+v", got)
	}
	out.Plain, out.Silent, out.Address.Chat = true, true, ann
	testkit.Must(t, second(c.Deliver(t.Context(), out)))
	if got := d.last(); got.Message != out.GetText() || got.TextStyles != nil || got.QuoteAuthor != "" || !got.NoUrgent || got.NotifySelf {
		t.Errorf("got %+v", got)
	}
}

func second[T any](_ T, err error) error { return err }

func TestFilesKeepTheirNames(t *testing.T) {
	t.Parallel()
	d, c := listening(t, nil)
	out := toAnn("")
	for _, mediaType := range []string{"", "audio/ogg; codecs=opus", "a,b"} {
		out.Attachments = []*reefv1.Attachment{{Name: "a b+c;d=é,.ogg", MediaType: mediaType, Data: []byte("la"), Voice: true}}
		testkit.Must(t, second(c.Deliver(t.Context(), out)))
		if got := d.last(); got.fileName != "a b+c;d=é,.ogg" || string(got.file) != "la" || !got.VoiceNote {
			t.Errorf("got %+v", got)
		}
	}
	out.Attachments[0].Data = nil
	if _, err := c.Deliver(t.Context(), out); !says(err, "empty file") {
		t.Errorf("got %v", err)
	}
}

func TestADraftLeavesAnEditForTheReply(t *testing.T) {
	t.Parallel()
	d, c := listening(t, nil)
	out := toAnn("draft")
	out.Draft = true
	for range 15 {
		delivered, err := c.Deliver(t.Context(), out)
		testkit.Must(t, err)
		out.Replaces = delivered.GetId()
	}
	out.Draft, out.Text = false, "reply"
	testkit.Must(t, second(c.Deliver(t.Context(), out)))
	sends := d.sent()
	if len(sends) != 1+maxEdits || d.last().Message != "reply" {
		t.Fatalf("got %+v", sends)
	}
	for i, edit := range sends[1:] {
		if edit.EditTimestamp != sends[i].timestamp {
			t.Errorf("edit %d isn't of the revision before it", i)
		}
	}
	for _, out.Replaces = range []string{out.GetReplaces(), strconv.FormatInt(time.Now().Add(-25*time.Hour).UnixMilli(), 10)} {
		if _, err := c.Deliver(t.Context(), out); !chatapi.Is(err, chatapi.Refused) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	d, c := listening(t, nil)
	failed := func(kind string) object { return object{"type": kind + "_FAILURE"} }
	for _, test := range []struct {
		answer object
		kind   reefv1.FailureKind
		words  string
		wait   time.Duration
	}{
		{refusal(-5, "", object{"type": "RATE_LIMIT_FAILURE", "retryAfterSeconds": 7}), chatapi.RateLimited, "rate limited", 7 * time.Second},
		{refusal(-5, "", object{"type": "RATE_LIMIT_FAILURE", "retryAfterSeconds": 86400, "token": "c1"}), chatapi.RateLimited, "--challenge c1", 10 * time.Minute},
		{refusal(-4, "", failed("IDENTITY")), chatapi.Refused, "signal-cli trust", 0},
		{refusal(-1, "", failed("UNREGISTERED")), chatapi.NotFound, "isn't on Signal", 0},
		{refusal(-1, "", failed("UNREGISTERED"), failed("NETWORK")), chatapi.Unreachable, "can't reach", 0},
		{object{"result": object{"results": []object{failed("INVALID_PRE_KEY")}}}, chatapi.Refused, "INVALID_PRE_KEY", 0},
		{refusal(-1, "User is not a member in group"), chatapi.Refused, "not a member", 0},
		{refusal(internalError, "Failed to send message: [401] (AuthorizationFailedException)"), chatapi.Auth, "link it again", 0},
		{refusal(internalError, "Failed to send message: java.net.SocketTimeoutException (PushNetworkException)"), chatapi.Unreachable, "can't reach", 0},
		{refusal(internalError, "Failed to send message: timeout (IOException)"), chatapi.Interrupted, "timeout", 0},
	} {
		d.locked(func() { d.next = test.answer })
		_, err := c.Deliver(t.Context(), toAnn("hi"))
		if failure, _ := reefv1.AsFailure(err); !chatapi.Is(err, test.kind) || !says(err, test.words) || failure.RetryAfter() != test.wait {
			t.Errorf("%v gave %v, of kind %v", test.answer, err, failure.GetKind())
		}
	}
	d.locked(func() { d.next = object{"result": object{"results": []object{failed("NETWORK"), {"type": "SUCCESS"}}}} })
	if _, err := c.Deliver(t.Context(), toAnn("hi")); err != nil {
		t.Errorf("a message that some of a group got would be sent again: %v", err)
	}
}
