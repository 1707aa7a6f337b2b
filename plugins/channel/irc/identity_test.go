package irc

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/kv"
)

func TestOnlyAnAccountIsProven(t *testing.T) {
	t.Parallel()
	who := func(m *reefv1.Inbound) string {
		return fmt.Sprintf("%s unproven=%t handle=%s alias=%s", m.GetSender(), m.GetUnproven(), m.GetSenderHandle(), m.GetSenderAlias())
	}
	for _, c := range []struct {
		settings      object
		holder, owner string
	}{
		{nil, "ann!u@user/cloak unproven=true handle= alias=", "ann unproven=false handle= alias="},
		{object{"trust_nicks": true}, "ann!u@user/cloak unproven=true handle=ann alias=", "ann unproven=false handle=away alias="},
		{object{"trust_hosts": true}, "ann!u@user/cloak unproven=false handle= alias=", "ann unproven=false handle= alias="},
	} {
		server := newStandIn(t)
		server.locked(func() { server.people = map[string]string{"ann": "", "away": "Ann"} })
		bot := start(t, server.settings(), c.settings)
		testkit.Must(t, bot.Connect())
		failtest.Is(t, send(t, bot, "ann", "too soon"), chatapi.Unreachable, "another nick")
		server.say("ann", "~#room", "to a channel's founders")
		server.say("ann", "reef", "from the nick")
		server.say("away", "reef", "from the account")
		holder, owner := bot.Next(), bot.Next()
		expect(t, []string{holder.GetText(), who(holder), who(owner)}, "from the nick", c.holder, c.owner)
		testkit.Must(t, send(t, bot, holder.GetAddress().GetChat(), "to the nick"))
		testkit.Must(t, send(t, bot, owner.GetAddress().GetChat(), "<b>to</b> the account"))
		expect(t, server.shown("ann"), "to the nick")
		expect(t, server.shown("away"), "\x02to\x02 the account")
	}
}

func TestNothingPrivateGoesToWhoeverHoldsANick(t *testing.T) {
	t.Parallel()
	server := newNgircd(t)
	holder := server.signOn(t, "NickServ", "eve")
	c := start(t, server.settings(), object{"trust_nicks": true, "nickserv_password": "for services"})
	for _, user := range []string{"NickServ", "NickServ!~eve@127.0.0.1"} {
		_, err := c.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{User: user}, Text: "for the owner"})
		failtest.Is(t, err, chatapi.Refused, "trust_hosts")
	}
	account, err := c.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	for _, key := range []string{"sasl_password", "trust_hosts"} {
		if !slices.ContainsFunc(account.GetWarnings(), func(warning string) bool { return strings.Contains(warning, key) }) {
			t.Errorf("got %q, want %s named", account.GetWarnings(), key)
		}
	}
	holder.do(t, "PONG", "PING done")
	expect(t, holder.got("PRIVMSG"))
}

func TestTermsKnowAnIDFromAWildcard(t *testing.T) {
	t.Parallel()
	m := conformance.Describe(t, Plugin())
	for entry, want := range map[string]bool{"Ann": true, "[ann]!~u@user/ann": true, "ann!u@2001:db8::1": true, "*!*@host": false, "ann@host": false, "#room": false} {
		if m.TermsWith(nil).CanAdmit(entry) != want {
			t.Errorf("%q can admit someone: want %t", entry, want)
		}
	}
	if terms := m.TermsWith(object{"trust_nicks": true}); terms.IDPattern != "" || terms.Command("new") != "!new" {
		t.Errorf("with trust_nicks, got %+v", terms)
	}
}

func TestForgetsTheNicksOfThoseNeverWrittenTo(t *testing.T) {
	t.Parallel()
	ctx, book := t.Context(), &nickBook{notes: chatapi.Notes[nickNote]{Store: kv.Open(t.TempDir()).Scope("irc")}}
	book.note(ctx, "ann", "ann_away", time.Now())
	book.note(ctx, "eve", "eve_away", time.Now())
	book.use(ctx, "ann")
	book.note(ctx, "bob", "bob_away", time.Now().Add(unusedLife+time.Hour))
	expect(t, []string{book.use(ctx, "ann"), book.use(ctx, "eve"), book.use(ctx, "bob")}, "ann_away", "eve", "bob_away")
}
