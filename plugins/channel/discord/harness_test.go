package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/discord/discordtest"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

type config = map[string]any

var (
	ann = discordtest.Person("501", "ann")
	bob = discordtest.Person("502", "bob")
)

// fixture is a plugin process between a stand-in for Discord and one for the host.
type fixture struct {
	*discordtest.Server
	t       *testing.T
	config  config
	command []string
	client  *conformance.Channel
}

func newFixture(t *testing.T, extra config) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Server: discordtest.New(t), t: t}
	f.config = config{"bot_token": discordtest.Token, "api_url": f.URL}
	maps.Copy(f.config, extra)
	f.restart()
	return f
}

// restart kills the plugin, and starts it again without listening.
func (f *fixture) restart() {
	var cursor string
	if f.client != nil {
		cursor = f.client.Cursor
		f.client.Kill()
		f.Drop()
	}
	f.client = conformance.Start(f.t, plugin(), plugintest.Options{Config: f.config, Command: f.command})
	f.client.Cursor = cursor
}

// listen returns once the plugin has said that it is connected.
func (f *fixture) listen() {
	f.t.Helper()
	if batch := f.client.Connected().Unread(); len(batch) > 0 {
		f.t.Fatalf("the first batch holds %v", batch)
	}
}

// ended waits for the end of the stream, in which no message may come.
func (f *fixture) ended() error {
	f.t.Helper()
	err := f.client.End()
	if messages := f.client.Unread(); len(messages) > 0 {
		f.t.Errorf("heard %v", messages)
	}
	return err
}

// heard gives the texts that come before a last message, which it writes in a channel.
func (f *fixture) heard(in string) (texts []string) {
	f.t.Helper()
	f.Say(in, ann, "over")
	for m := f.client.Next(); m.GetText() != "over"; m = f.client.Next() {
		texts = append(texts, m.GetText())
	}
	return texts
}

func (f *fixture) expectHeard(in string, want ...string) {
	f.t.Helper()
	if got := f.heard(in); !slices.Equal(got, want) {
		f.t.Errorf("heard %q; want %q", got, want)
	}
}

// send delivers to General unless the message has an address.
func (f *fixture) send(out *reefv1.Outbound) (string, error) {
	if out.Address == nil {
		out.Address = &reefv1.Address{Chat: discordtest.General}
	}
	delivered, err := f.client.Deliver(f.t.Context(), out)
	return delivered.GetId(), err
}

func (f *fixture) deliver(out *reefv1.Outbound) discordtest.Message {
	f.t.Helper()
	id, err := f.send(out)
	testkit.Must(f.t, err)
	return f.AwaitSent(discordtest.General, func(m discordtest.Message) bool { return m.ID == id })
}
