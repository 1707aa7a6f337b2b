package main

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

type object = map[string]any

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func newKeys(t testing.TB) keys {
	k, err := parseKeys(nostr.GeneratePrivateKey())
	testkit.Must(t, err)
	return k
}

// textsFor gives what someone's client would show of some events, each after its protocol.
func textsFor(reader keys, events []nostr.Event) (texts []string) {
	var letters []letter
	for _, event := range events {
		if opened, err := reader.read(&event, 0); err == nil {
			letters = append(letters, opened)
		}
	}
	slices.SortFunc(letters, func(a, b letter) int { return cmp.Compare(a.written, b.written) })
	for _, opened := range letters {
		protocol, _, _ := strings.Cut(opened.GetAddress().GetChat(), ":")
		texts = append(texts, protocol+" "+opened.GetText())
	}
	return texts
}

// fixture is the plugin's process, and someone who writes to it.
type fixture struct {
	*conformance.Channel
	t        *testing.T
	options  plugintest.Options
	bot, ann keys
}

func start(t *testing.T, relays ...*standIn) *fixture {
	f := &fixture{t: t, bot: newKeys(t), ann: newKeys(t)}
	var urls []string
	for _, relay := range relays {
		urls = append(urls, relay.url)
	}
	f.options = plugintest.Options{Config: object{"private_key": f.bot.secret, "relays": urls}, DataDir: t.TempDir()}
	f.Channel = conformance.Start(t, plugin(), f.options)
	return f
}

func (f *fixture) restart() {
	f.Kill()
	cursor := f.Cursor
	f.Channel = conformance.Start(f.t, plugin(), f.options)
	f.Cursor = cursor
}

// says is a message of Ann's that was written some time ago.
func (f *fixture) says(p protocol, text string, ago nostr.Timestamp) nostr.Event {
	event, err := f.ann.enclose(p, f.bot.public, text, nostr.Now()-ago)
	testkit.Must(f.t, err)
	return event
}

func (f *fixture) signed(event nostr.Event) nostr.Event {
	event.CreatedAt = cmp.Or(event.CreatedAt, nostr.Now())
	testkit.Must(f.t, f.ann.sign(&event))
	return event
}

func (f *fixture) inbox(urls ...string) nostr.Event {
	list := nostr.Event{Kind: kindInbox}
	for _, url := range urls {
		list.Tags = append(list.Tags, nostr.Tag{"relay", url})
	}
	return f.signed(list)
}

func (f *fixture) expect(texts ...string) {
	f.t.Helper()
	for _, want := range texts {
		if got := f.Next().GetText(); got != want {
			f.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func (f *fixture) send(to *reefv1.Address, text string) error {
	_, err := f.Deliver(f.t.Context(), &reefv1.Outbound{IdempotencyKey: rand.Text(), Address: to, Text: text})
	return err
}

func (f *fixture) chat(p protocol) *reefv1.Address {
	return &reefv1.Address{Chat: string(p) + ":" + f.ann.public}
}

func (f *fixture) expectShown(relay *standIn, want ...string) {
	f.t.Helper()
	if got := textsFor(f.ann, relay.stored()); !slices.Equal(got, want) {
		f.t.Errorf("Ann is shown %q, want %q", got, want)
	}
}
