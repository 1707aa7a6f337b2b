package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip44"
	"github.com/nbd-wtf/go-nostr/nip59"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// wrapped is a rumor under Ann's seal, which sign may spoil, in a wrap of some age.
func (f *fixture) wrapped(rumor nostr.Event, age nostr.Timestamp, sign func(*nostr.Event) error) nostr.Event {
	shared, err := nip44.GenerateConversationKey(f.bot.public, f.ann.secret)
	testkit.Must(f.t, err)
	encrypt := func(text string) (string, error) { return nip44.Encrypt(text, shared) }
	wrap, err := nip59.GiftWrap(rumor, f.bot.public, encrypt, sign, func(e *nostr.Event) { e.CreatedAt = nostr.Now() - age })
	testkit.Must(f.t, err)
	return wrap
}

func (f *fixture) rumor(text string, change func(*nostr.Event)) nostr.Event {
	rumor := nostr.Event{Kind: kindChat, PubKey: f.ann.public, CreatedAt: nostr.Now(), Tags: nostr.Tags{{"p", f.bot.public}}, Content: text}
	change(&rumor)
	return rumor
}

func (f *fixture) lastListened(ago nostr.Timestamp, relay *standIn) {
	f.Cursor = cursor{Key: f.bot.public, Start: nostr.Now() - 30*day, Complete: map[string]nostr.Timestamp{relay.url: nostr.Now() - ago}}.String()
}

func TestSaysWhoWroteAndInWhichProtocol(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{})
	f := start(t, relay)
	testkit.Must(t, f.Connect())
	for _, p := range []protocol{legacy, wrapped} {
		relay.put(f.says(p, "hello", 0))
		got := f.Next()
		if alias, _ := parsePublicKey(got.GetSenderAlias()); got.GetSender() != f.ann.public || alias != f.ann.public ||
			!strings.HasPrefix(got.GetSenderAlias(), "npub1") || got.GetAddress().GetChat() != f.chat(p).GetChat() {
			t.Errorf("got %v", got)
		}
	}
	if list := relay.stored()[0]; list.Kind != kindInbox || list.PubKey != f.bot.public || !slices.Equal(tagged(&list, "relay"), []string{relay.url}) {
		t.Errorf("got %v, want the bot's list of relays", list)
	}
}

func TestSkipsWhatIsForgedStaleOrMalformed(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{})
	f, other := start(t, relay), newKeys(t)
	f.lastListened(hour, relay)
	testkit.Must(t, f.Connect())
	genuine, toBot := f.says(legacy, "genuine", 0), nostr.Tags{{"p", f.bot.public}}
	sameID, newID := f.says(legacy, "under another's id", 0), f.says(legacy, "under a new id", 0)
	sameID.ID, newID.ID = genuine.ID, "00"
	own, err := f.bot.enclose(wrapped, f.bot.public, "its own", nostr.Now())
	testkit.Must(t, err)
	altered := func(change func(*nostr.Event)) nostr.Event { return f.wrapped(f.rumor("bad", change), 0, f.ann.sign) }
	sealed := func(sign func(*nostr.Event) error) nostr.Event {
		return f.wrapped(f.rumor("bad", func(*nostr.Event) {}), 0, sign)
	}
	forOther := func(tags nostr.Tags) nostr.Event {
		event, err := f.ann.encryptLegacy(nostr.Event{CreatedAt: nostr.Now(), Tags: tags, Content: strings.Repeat("long ", 100)}, other.public)
		testkit.Must(t, err)
		return event
	}
	bad := []nostr.Event{
		forOther(nostr.Tags{{"p", other.public}, {"p", f.bot.public}}), forOther(toBot),
		sameID, newID, own,
		f.says(legacy, "from the future", -2*hour),
		altered(func(e *nostr.Event) { e.PubKey = other.public }),
		altered(func(e *nostr.Event) { e.CreatedAt -= 7 * day }),
		altered(func(e *nostr.Event) { e.Tags = nostr.Tags{{"p", other.public}} }),
		altered(func(e *nostr.Event) { e.Tags = append(e.Tags, nostr.Tag{"p", other.public}) }),
		altered(func(e *nostr.Event) { e.Kind = kindFile }),
		sealed(func(e *nostr.Event) error { e.Kind = 1; return f.ann.sign(e) }),
		sealed(func(e *nostr.Event) error { e.PubKey = f.ann.public; e.ID = e.GetID(); return nil }),
		f.signed(nostr.Event{Kind: kindLegacy, Tags: toBot, Content: "AAAA?iv=AAAA"}),
		f.signed(nostr.Event{Kind: kindWrap, Tags: toBot, Content: strings.Repeat("A", 100_000)}),
	}
	relay.put(append(bad, genuine)...)
	f.expect("genuine")
	testkit.Await(t, "a line for each", func() bool { return strings.Count(f.Log(), "skipped") >= len(bad) })
	relay.put(f.says(wrapped, "last", 0))
	f.expect("last")
}

func TestStartsFromNow(t *testing.T) {
	t.Parallel()
	for name, from := range map[string]string{"no cursor": "", "another key's": cursor{Key: "other", Start: 1}.String()} {
		t.Run(name, func(t *testing.T) {
			relay := newStandIn(t, rules{})
			f := start(t, relay)
			relay.put(f.says(legacy, "before", minute), f.says(wrapped, "before", minute))
			f.Cursor = from
			testkit.Must(t, f.Connect())
			relay.put(f.says(wrapped, "after", 0))
			f.expect("after")
		})
	}
}

func TestCatchesUpInOrderThroughPagesAndBackdating(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{pageLimit: 7})
	f := start(t, relay)
	var want []string
	for i := range nostr.Timestamp(60) {
		want = append(want, fmt.Sprint(i))
		rumor := f.rumor(want[i], func(e *nostr.Event) { e.CreatedAt -= 3*hour - i*minute })
		relay.put(f.wrapped(rumor, 3*hour+2*day-i%20*hour, f.ann.sign))
	}
	f.lastListened(3*hour, relay)
	testkit.Must(t, f.Connect())
	f.expect(want...)

	f.restart()
	relay.put(f.says(legacy, "only this", 0))
	testkit.Must(t, f.Connect())
	f.expect("only this")
}

func TestCatchesUpOnASecondThatAPageCuts(t *testing.T) {
	t.Parallel()
	for _, exclusive := range []bool{false, true} {
		relay := newStandIn(t, rules{pageLimit: 4, beforeUntil: exclusive})
		f, now := start(t, relay), nostr.Now()
		for i := range nostr.Timestamp(12) {
			event, err := f.ann.enclose(legacy, f.bot.public, fmt.Sprint(i/3), now-minute+i/3)
			testkit.Must(t, err)
			relay.put(event)
		}
		f.lastListened(hour, relay)
		testkit.Must(t, f.Connect())
		f.expect(strings.Split("000111222333", "")...)
	}
}

func TestJunkCostsNeitherOrderNorRoom(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{})
	f := start(t, relay)
	relay.put(f.says(legacy, "first", 40*minute), f.says(legacy, "second", 0))
	for i := range nostr.Timestamp(1100) {
		relay.put(f.signed(nostr.Event{Kind: kindLegacy, CreatedAt: nostr.Now() - minute - i, Tags: nostr.Tags{{"p", f.bot.public}}}))
	}
	f.lastListened(hour, relay)
	testkit.Must(t, f.Connect())
	f.expect("first", "second")
	if lines, seen := strings.Count(f.Log(), "skipped"), decode[cursor]([]byte(f.Cursor)).Seen; lines > 2*skipBurst || len(seen) != 2 {
		t.Errorf("got %d lines in the log, and %d ids in the cursor", lines, len(seen))
	}
}

func TestAnswersARepeatedChallengeOnce(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{demandsAuth: true, nags: true})
	f := start(t, relay)
	testkit.Must(t, f.Connect())
	relay.put(f.says(legacy, "hello", 0))
	f.expect("hello")
	testkit.Must(t, f.send(f.chat(legacy), "a reply"))
	f.expectShown(relay, "nip04 a reply")
}

func TestAuthenticatesToARelayThatWithholdsSilently(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{withholds: true})
	f := start(t, relay)
	f.lastListened(hour, relay)
	relay.put(f.says(wrapped, "missed", minute))
	testkit.Must(t, f.Connect())
	f.expect("missed")
}

func TestListensWhileAnyRelayIsUp(t *testing.T) {
	t.Parallel()
	steady, flaky := newStandIn(t, rules{}), newStandIn(t, rules{down: true})
	f := start(t, steady, flaky)
	testkit.Must(t, f.Connect())
	account, err := f.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	if warnings := account.GetWarnings(); account.GetName() != npub(f.bot.public) || len(warnings) != 1 || !strings.Contains(warnings[0], hostOf(flaky.url)) {
		t.Errorf("got %v, want a warning of the relay that is down", account)
	}
	both := f.says(wrapped, "on both", 0)
	steady.put(both)
	f.expect("on both")

	flaky.put(both, f.says(wrapped, "while it was down", 0))
	flaky.change(rules{})
	f.expect("while it was down")

	steady.change(rules{down: true})
	flaky.change(rules{down: true})
	if err := f.End(); !strings.Contains(err.Error(), hostOf(steady.url)) || !strings.Contains(err.Error(), hostOf(flaky.url)) {
		t.Errorf("got %v, want both relays named", err)
	}
}

func TestSaysWhyARelayWontBeRead(t *testing.T) {
	t.Parallel()
	f := start(t, newStandIn(t, rules{demandsAuth: true, refusal: "restricted: members only"}))
	failtest.Is(t, f.Connect(), chatapi.Refused, "members only")
	_, err := f.Check(t.Context(), &reefv1.Empty{})
	failtest.Is(t, err, chatapi.Refused, "members only")
}
