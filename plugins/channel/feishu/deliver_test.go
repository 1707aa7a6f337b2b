package feishu

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// deliver sends to the club, and gives what is shown there.
func (p *platform) deliver(t *testing.T, c *conformance.Channel, out *reefv1.Outbound) shown {
	t.Helper()
	out.Address = &reefv1.Address{Chat: club, Thread: out.GetAddress().GetThread()}
	delivered, err := c.Deliver(t.Context(), out)
	testkit.Must(t, err)
	for _, m := range p.shown(club) {
		if m.ID == delivered.GetId() {
			return m
		}
	}
	t.Fatalf("%v isn't shown", delivered)
	return shown{}
}

func TestButtonsInAThread(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	root := p.post(said(ann, "hi").at(links{Chat: club, Thread: "omt_1"}))
	place := c.Next().GetAddress()
	question := p.deliver(t, c, &reefv1.Outbound{Address: place, Text: "May I?", Buttons: []*reefv1.Button{{Label: "Allow", Value: "/approve 1"}}})
	if question.Thread != root.Thread {
		t.Errorf("got %+v, outside the thread", question)
	}
	p.press(bob, question, "Allow")
	if got := c.Next(); got.GetButton() != "/approve 1" || got.GetSender() != bob || !got.GetGroup() || !proto.Equal(got.GetAddress(), place) {
		t.Errorf("got %v", got)
	}
	if got := p.deliver(t, c, &reefv1.Outbound{Replaces: question.ID, Text: "Allowed"}); got.text != "Allowed" || len(got.buttons) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestRepliesAndRepeats(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	asked := p.write(said(ann, "hi").at(links{Chat: club}))
	out := &reefv1.Outbound{Text: "hello", Answers: asked.ID, IdempotencyKey: "key"}
	first := p.deliver(t, c, out)
	p.locked(func() { p.token++ })
	if again := p.deliver(t, c, out); first.Parent != asked.ID || again.ID != first.ID {
		t.Errorf("got %+v, and then %+v", first, again)
	}
	if got := p.deliver(t, c, &reefv1.Outbound{Text: "hello", Answers: "om_recalled"}); got.Parent != "" {
		t.Errorf("got %+v", got)
	}
	for _, code := range []failure{231003, 230054, 230071} {
		p.locked(func() { p.faults = map[string]failure{asked.ID: code} })
		if got := p.deliver(t, c, &reefv1.Outbound{Text: "hello", Answers: asked.ID}); got.Parent != "" {
			t.Errorf("%d: got %+v", code, got)
		}
	}
}

func TestTextStaysTextAndFits(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	const tags, want = `<at id=all></at> < AT user_id="all"> <person id=1> <atomic>`, "<\u200Bat id=all></at> <\u200B AT user_id=\"all\"> <\u200Bperson id=1> <atomic>"
	buttons := []*reefv1.Button{{Label: "Allow", Value: strings.Repeat("v", 64)}}
	for _, out := range []*reefv1.Outbound{{}, {Plain: true}, {Draft: true}, {Plain: true, Buttons: append(buttons, buttons[0], buttons[0], buttons[0])}} {
		out.Text = tags
		if got := p.deliver(t, c, out).text; got != want {
			t.Errorf("got %q", got)
		}
		out.Text = strings.Repeat("<", Plugin().Terms.MaxLength)
		p.deliver(t, c, out)
	}
}

func TestFiles(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	const content = `{"code":230002}`
	for mediaType, want := range map[string]string{"application/json": "file", "audio/ogg; codecs=opus": "audio", "image/png": "file"} {
		got := p.deliver(t, c, &reefv1.Outbound{Attachments: []*reefv1.Attachment{{Name: "a", MediaType: mediaType, Data: []byte(content), Voice: true}}})
		if got.kind != want || string(got.file) != content {
			t.Errorf("%s: got %+v", mediaType, got)
		}
	}
	p.locked(func() { p.files["file_in"] = []byte(content) })
	p.post(written(ann, "file", object{"file_key": "file_in", "file_name": "a.json"}))
	if got, err := c.Fetch(t.Context(), c.Next().GetAttachments()[0]); err != nil || string(got.GetData()) != content || got.GetName() != "a.json" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	p, c := listening(t, nil)
	for _, test := range []struct {
		status int
		body   object
		kind   reefv1.FailureKind
		words  string
	}{
		{429, object{"code": 99991400}, chatapi.RateLimited, "99991400"},
		{400, object{"code": 230020}, chatapi.RateLimited, "230020"},
		{400, object{"code": 230099}, chatapi.BadMarkup, "card"},
		{400, object{"code": 230013}, chatapi.Refused, "availability"},
		{400, object{"code": 99991672, "error": object{"permission_violations": []object{{"subject": "im:message:send"}}}}, chatapi.Refused, "im:message:send"},
		{200, object{"code": 1, "msg": "t-token0 " + appSecret}, chatapi.Refused, "*** ***"},
		{502, nil, chatapi.Interrupted, "502"},
	} {
		p.locked(func() {
			p.next = func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("x-ogw-ratelimit-reset", "52")
				answer(w, test.status, test.body)
			}
		})
		_, err := c.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{User: ann}, Text: "hi"})
		failure, _ := reefv1.AsFailure(err)
		if !chatapi.Is(err, test.kind) || !strings.Contains(err.Error(), test.words) || (failure.RetryAfter() == 52*time.Second) != (test.kind == chatapi.RateLimited) {
			t.Errorf("%v gave %v, of kind %v", test.body, err, failure.GetKind())
		}
	}
}

func TestDoctorNamesAMissingScope(t *testing.T) {
	t.Parallel()
	p := newPlatform(t)
	p.locked(func() { p.scopes = p.scopes[:3] })
	account, err := p.start(t, object{"app_id": " " + appID, "api_url": p.URL + "/open-apis/"}).Check(t.Context(), &reefv1.Empty{})
	if testkit.Must(t, err); account.GetName() != "Reef" || len(account.GetWarnings()) != 1 || !strings.Contains(account.GetWarnings()[0], "im:resource") {
		t.Errorf("got %v", account)
	}
}

func TestEachPluginHasItsServers(t *testing.T) {
	t.Parallel()
	for useFeishu, want := range map[bool]string{true: "https://open.feishu.cn", false: "https://open.larksuite.com"} {
		b := &bot{settings: larkSettings{settings{AppID: appID, AppSecret: appSecret}, useFeishu}}
		if testkit.Must(t, b.start(t.Context(), sdk.Env{})); b.settings.APIURL != want {
			t.Errorf("got %s, want %s", b.settings.APIURL, want)
		}
	}
}
