package irc

import (
	"crypto/rand"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircfmt"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/plugintest"
	"github.com/reef/reef/sdk/styled"
)

type object = map[string]any

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func start(t *testing.T, settings, changes object) *conformance.Channel {
	return conformance.Start(t, Plugin(), plugintest.Options{Config: settings, DataDir: t.TempDir()}, changes)
}

func send(t *testing.T, c *conformance.Channel, chat, text string) error {
	_, err := c.Deliver(t.Context(), &reefv1.Outbound{IdempotencyKey: rand.Text(), Address: &reefv1.Address{Chat: chat}, Text: text})
	return err
}

func TestConformanceOnNgircd(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform {
		const ann, eve = "ann!~ann@127.0.0.1", "eve!~eve@127.0.0.1"
		server := newNgircd(t)
		people, settings := map[string]*person{ann: server.signOn(t, "ann", "ann"), eve: server.signOn(t, "eve", "eve")}, server.settings()
		delete(settings, "verify_tls")
		settings["trust_hosts"] = true
		say := func(sender, text string) { people[sender].send("PRIVMSG reef :" + text) }
		return conformance.Platform{
			Settings: settings, Wrong: object{"server_password": "mistyped"}, Env: []string{"SSL_CERT_FILE=" + server.certificate},
			Owner: ann, Stranger: eve, Say: say, Drop: server.wire.Drop,
			SayUnknown: func(sender string) { say(sender, "\x01VERSION\x01") },
			Shown:      func(sender string) []string { return people[sender].got("PRIVMSG") },
		}
	})
}

func TestConformanceWithAccountsAndHistory(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform {
		server := newStandIn(t)
		return conformance.Platform{
			Settings: server.settings(), Wrong: object{"sasl_password": "mistyped"},
			Owner: "ann", Stranger: "eve", CatchesUp: true, Drop: server.drop, Shown: server.shown,
			Say:        func(sender, text string) { server.say(sender, "reef", text) },
			SayUnknown: func(sender string) { server.say(sender, "reef", "\x01VERSION\x01") },
		}
	})
}

func TestCheckNamesTheSettingAtFault(t *testing.T) {
	t.Parallel()
	ngircd, standIn := newNgircd(t), newStandIn(t)
	for want, c := range map[string]*conformance.Channel{
		"verify_tls":                start(t, ngircd.settings(), object{"verify_tls": true}),
		"has no SASL":               start(t, ngircd.settings(), object{"sasl_password": password}),
		"refused nickserv_password": start(t, standIn.settings(), object{"sasl_password": "", "nickserv_password": "mistyped"}),
	} {
		if _, err := c.Check(t.Context(), &reefv1.Empty{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	testkit.Must(t, start(t, standIn.settings(), object{"sasl_password": "", "nickserv_password": password}).Connect())
}

func TestSendsLongLinesWholeWithoutListening(t *testing.T) {
	t.Parallel()
	server := newNgircd(t)
	ann, c := server.signOn(t, "ann", "ann"), start(t, server.settings(), object{"channels": []string{"room key"}})
	ann.do(t, "MODE", "JOIN #room", "MODE #room +nk key")
	long := strings.Repeat("潮", 300)
	testkit.Must(t, send(t, c, "#room", long+"\n\x01DCC\rQUIT"))
	ann.do(t, "PONG", "PING done")
	expect(t, []string{strings.Join(ann.got("PRIVMSG"), "")}, long+" DCC QUIT")
	failtest.Is(t, send(t, c, "#nowhere", "lost"), chatapi.Refused, "#nowhere")
	failtest.Is(t, send(t, c, "ann,eve", "to two"), chatapi.NotFound, "recipient")
	failtest.Is(t, send(t, c, "ann!~other@127.0.0.1", "to an earlier holder"), chatapi.Unreachable, "offline")
}

func TestTakesASpareNickAndRegainsItsOwn(t *testing.T) {
	t.Parallel()
	server := newNgircd(t)
	holder := server.signOn(t, "reef", "other")
	testkit.Must(t, start(t, server.settings(), object{"ping_secs": 3}).Connect())
	holder.do(t, "NICK", "NICK ann")
	testkit.Await(t, "the nick", func() bool {
		holder.do(t, "303", "ISON reef")
		return slices.Contains(holder.got("303"), "reef")
	})
}

func TestNoticesASilentServer(t *testing.T) {
	t.Parallel()
	server := newStandIn(t)
	c := start(t, server.settings(), object{"ping_secs": 2})
	testkit.Must(t, c.Connect())
	server.locked(func() { server.frozen = true })
	failtest.Is(t, c.End(), chatapi.Interrupted, "stopped answering pings")
}

func TestCatchesUpOnAChannelAndReadsMentions(t *testing.T) {
	t.Parallel()
	server := newStandIn(t)
	c := start(t, server.settings(), nil)
	testkit.Must(t, c.Connect())
	server.drop()
	failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
	server.say("ann", "#other", "elsewhere")
	for _, text := range []string{"Reef: /new", "ask reef, then", "\x02reefs\x02 grow", "\x01ACTION waves\x01", "caf\xe9"} {
		server.say("ann", "#room", text)
	}
	testkit.Must(t, c.Connect())
	for _, want := range []string{"true /new", "true ask reef, then", "false reefs grow", "false * ann waves", "false caf\uFFFD"} {
		m := c.Next()
		expect(t, []string{fmt.Sprint(m.GetMentioned(), " ", m.GetText()), fmt.Sprint(m.GetGroup(), " ", m.GetAddress().GetChat())}, want, "true #room")
	}
}

func TestAnotherTryGoesOnWhereTheLastStopped(t *testing.T) {
	t.Parallel()
	for numeric, kind := range map[string]reefv1.FailureKind{errTargetTooFast: chatapi.RateLimited, errTargUModeG: chatapi.Unreachable} {
		server := newStandIn(t)
		server.locked(func() { server.refusal, server.spared = numeric, 1 })
		c, message := start(t, server.settings(), nil), &reefv1.Outbound{IdempotencyKey: "key", Address: &reefv1.Address{User: "Ann"}, Text: "one\n\ntwo"}
		_, err := c.Deliver(t.Context(), message)
		failtest.Is(t, err, kind, "Not now")
		server.locked(func() { server.refusal = "" })
		_, err = c.Deliver(t.Context(), message)
		testkit.Must(t, err)
		expect(t, server.shown("ann"), "one", "two")
	}
}

func TestLinesFitAndKeepEveryWord(t *testing.T) {
	t.Parallel()
	ink := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		text, room := rapid.StringOf(rapid.RuneFrom([]rune("ab <潮😀\n\r\x00\x01\x02"))).Draw(t, "text"), rapid.IntRange(20, 60).Draw(t, "room")
		lines := layOut(styled.Parse("<b>"+html.EscapeString(text)+"</b>"), room)
		for _, line := range lines {
			plain := slices.ContainsFunc(ircfmt.Split(line), func(run ircfmt.FormattedSubstring) bool { return !run.Bold && ink(run.Content) != "" })
			if len(line) > room || !utf8.ValidString(line) || strings.ContainsAny(line, "\n\r\x00\x01") || plain {
				t.Fatalf("got %q", line)
			}
		}
		if ink(strings.Join(lines, "")) != ink(text) {
			t.Fatalf("got %q", lines)
		}
	})
}
