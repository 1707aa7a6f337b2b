package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

func TestCloudText(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	c := start(t, g.settings(), "")
	_, err := deliver(t, c, "1 (555) 000-0101", &reefv1.Outbound{Text: `<b>a</b> <i>b</i> <s>c</s> <code>1 &lt; 2</code> <a href="https://example.com">d</a>`})
	testkit.Must(t, err)
	text := g.messages(ann)[0].Text
	testkit.Equal(t, text.Body, "*a* _b_ ~c~ `1 < 2` d (https://example.com)")
	testkit.Equal(t, text.Preview, false)

	_, err = deliver(t, c, "", &reefv1.Outbound{Address: &reefv1.Address{User: "us.77"}, Text: "<b>", Plain: true})
	testkit.Must(t, err)
	testkit.Equal(t, g.messages("US.77")[0].Text.Body, "<b>")

	_, err = deliver(t, c, ann, &reefv1.Outbound{Text: "<b>" + strings.Repeat("a\n", 1500) + "</b>"})
	failtest.Is(t, err, chatapi.BadMarkup, "too long")
	_, err = deliver(t, c, "ann", &reefv1.Outbound{Text: "hi"})
	failtest.Is(t, err, chatapi.NotFound, "phone number")
}

func TestCloudQuestions(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	c := start(t, g.settings(), "")
	var buttons []*reefv1.Button
	for i := range 4 {
		buttons = append(buttons, &reefv1.Button{Label: fmt.Sprint(i, strings.Repeat("é", 30)), Value: fmt.Sprint("/approve ", i)})
	}
	for _, m := range []*reefv1.Outbound{{Text: "May I?", Buttons: buttons[:3]}, {Text: "May I?", Buttons: buttons}, {Text: strings.Repeat("?", 1025), Buttons: buttons[:2]}} {
		_, err := deliver(t, c, ann, m)
		testkit.Must(t, err)
	}
	var got []string
	for _, m := range g.messages(ann) {
		got = append(got, fmt.Sprint(m.Interactive.Type, len(m.choices()), len(m.Text.Body)))
	}
	testkit.Equal(t, strings.Join(got, ", "), "button3 0, list4 0, 0 1025, button2 0")
}

func TestALongQuestionsTextIsSentOnce(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	c := start(t, g.settings(), "")
	ask := func(key string) error {
		_, err := deliver(t, c, ann, &reefv1.Outbound{IdempotencyKey: key, Text: strings.Repeat("?", 1025), Buttons: []*reefv1.Button{{Label: "Yes", Value: "/approve 1"}}})
		return err
	}
	g.change(func() { g.refusal, g.noButtons = pairLimit, true })
	for range 3 {
		failtest.Is(t, ask("first"), chatapi.RateLimited, "131056")
	}
	g.change(func() { g.noButtons = false })
	testkit.Must(t, ask("first"))
	testkit.Must(t, ask("second"))
	var got []string
	for _, m := range g.messages(ann) {
		got = append(got, m.Type)
	}
	testkit.Equal(t, strings.Join(got, " "), "text interactive text interactive")
}

func TestCloudFiles(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	c := start(t, g.settings(), "")
	send := func(name, mediaType string) error {
		_, err := deliver(t, c, ann, &reefv1.Outbound{Attachments: []*reefv1.Attachment{{Name: name, MediaType: mediaType, Data: []byte(name), Voice: true}}})
		return err
	}
	testkit.Must(t, send("notes.md", "text/markdown; charset=utf-8"))
	testkit.Must(t, send("reply.ogg", "audio/ogg"))
	failtest.Is(t, send("all.zip", "application/zip"), chatapi.Refused, "supported type")
	g.change(func() { g.refusal = unknownError })
	failtest.Is(t, send("notes.txt", "text/plain"), chatapi.Unreachable, "code 1")
	sent := g.messages(ann)
	testkit.Equal(t, sent[0].Document.Filename, "notes.md")
	testkit.Equal(t, sent[1].Audio.Voice, true)
	_, err := c.Fetch(t.Context(), &reefv1.Attachment{Ref: "me/permissions"})
	failtest.Is(t, err, chatapi.NotFound, "id of a file")
}

func TestGraphErrors(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	c := start(t, g.settings(), "")
	for _, test := range []struct {
		code  int
		kind  reefv1.FailureKind
		words string
	}{
		{190, chatapi.Auth, "access_token"},
		{200, chatapi.Auth, messagingPermission},
		{130429, chatapi.RateLimited, "130429"},
		{131056, chatapi.RateLimited, "131056"},
		{unknownError, chatapi.Interrupted, "code 1"},
		{131016, chatapi.Unreachable, "out of service"},
		{131047, chatapi.Refused, "24 hours"},
		{131026, chatapi.Refused, "As the test asked"},
	} {
		g.change(func() { g.refusal = test.code })
		_, err := deliver(t, c, ann, &reefv1.Outbound{Text: "hi"})
		failtest.Is(t, err, test.kind, test.words)
		failure, _ := reefv1.AsFailure(err)
		testkit.Equal(t, failure.RetryAfter() > 0, test.code == 131056)
	}
}

func TestCloudCheck(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	settings := g.settings()
	settings["phone_number_id"], settings["access_token"], settings["api_url"] = " "+numberID, accessToken+"\n", g.URL+"/"
	check := func() (*reefv1.Account, error) { return start(t, settings, "").Check(t.Context(), &reefv1.Empty{}) }
	account, err := check()
	testkit.Must(t, err)
	testkit.Equal(t, account.GetName(), botNumber)
	warns(t, account)

	settings["app_secret"] = "another app's"
	_, err = check()
	failtest.Is(t, err, chatapi.Auth, "app_secret")

	delete(settings, "app_secret")
	delete(settings, "verify_token")
	g.change(func() { g.permission = "declined" })
	account, err = check()
	testkit.Must(t, err)
	warns(t, account, "app_secret", "verify_token", messagingPermission)

	settings["phone_number_id"] = botNumber[1:]
	_, err = check()
	failtest.Is(t, err, chatapi.NotFound, "phone_number_id")
}

func TestCloudTypingNamesTheLastMessage(t *testing.T) {
	t.Parallel()
	g := newGraph(t)
	hook := conformance.Hook(t, plugin(), g.settings(), "")
	hook.Post(signed("", appSecret, carrying(hello(), hello(object{"id": "last"}))))
	for _, chat := range []string{ann, bob} {
		testkit.Must(t, hook.Channel.(sdk.Typist).ShowTyping(t.Context(), &reefv1.Address{Chat: chat}))
	}
	if calls := g.messages(""); len(calls) != 1 || calls[0].Read != "last" {
		t.Errorf("got %+v", calls)
	}
}
