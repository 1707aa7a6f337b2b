package main

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/reef/reef/plugins/channel/discord/discordtest"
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
	process *plugintest.Process
	client  reefv1.ChannelClient
	stream  reefv1.Channel_ListenClient
	cursor  string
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
	if f.process != nil {
		f.process.Kill()
		f.Drop()
	}
	f.process = plugintest.Start(f.t, plugintest.Options{Config: f.config, Command: f.command})
	f.client = reefv1.NewChannelClient(f.process)
}

func (f *fixture) open() {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
	f.t.Cleanup(cancel)
	var err error
	f.stream, err = f.client.Listen(ctx)
	f.must(err)
	_ = f.stream.Send(&reefv1.Receipt{Cursor: f.cursor}) // Recv says why it failed.
}

// listen returns once the plugin has said that it is connected.
func (f *fixture) listen() {
	f.t.Helper()
	f.open()
	if batch := f.store(); len(batch) > 0 {
		f.t.Fatalf("the first batch holds %v", batch)
	}
}

func (f *fixture) store() []*reefv1.Inbound {
	f.t.Helper()
	batch, err := f.stream.Recv()
	f.must(err)
	f.cursor = batch.GetCursor()
	f.must(f.stream.Send(&reefv1.Receipt{Cursor: f.cursor}))
	return batch.GetMessages()
}

// peek takes the next messages, and doesn't confirm them.
func (f *fixture) peek() []*reefv1.Inbound {
	f.t.Helper()
	for {
		batch, err := f.stream.Recv()
		f.must(err)
		if len(batch.GetMessages()) > 0 {
			return batch.GetMessages()
		}
		f.cursor = batch.GetCursor()
		f.must(f.stream.Send(&reefv1.Receipt{}))
	}
}

func (f *fixture) next() *reefv1.Inbound {
	f.t.Helper()
	for {
		if batch := f.store(); len(batch) > 0 {
			return batch[0]
		}
	}
}

// heard gives the texts that come before a last message, which it writes in a channel.
func (f *fixture) heard(in string) (texts []string) {
	f.t.Helper()
	f.Say(in, ann, "over")
	for {
		for _, m := range f.store() {
			if m.GetText() == "over" {
				return texts
			}
			texts = append(texts, m.GetText())
		}
	}
}

func (f *fixture) expectHeard(in string, want ...string) {
	f.t.Helper()
	if got := f.heard(in); !slices.Equal(got, want) {
		f.t.Errorf("heard %q; want %q", got, want)
	}
}

// ended waits for the end of the stream, in which no message may come.
func (f *fixture) ended() error {
	f.t.Helper()
	for {
		batch, err := f.stream.Recv()
		if err != nil {
			return err
		}
		if len(batch.GetMessages()) > 0 {
			f.t.Errorf("heard %v", batch)
		}
		f.cursor = batch.GetCursor()
		_ = f.stream.Send(&reefv1.Receipt{})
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
	f.must(err)
	return f.AwaitSent(discordtest.General, func(m discordtest.Message) bool { return m.ID == id })
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
