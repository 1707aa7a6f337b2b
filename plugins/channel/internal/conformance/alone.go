package conformance

import (
	"cmp"
	"context"
	"io"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

// Channel is a plugin's process, with the test in the host's place.
type Channel struct {
	reefv1.ChannelClient
	*plugintest.Process
	// Cursor is the last that was stored.
	Cursor string

	t      testing.TB
	stream reefv1.Channel_ListenClient
	events chan event
	// owed is a batch that has had no receipt, and unread are the messages of one that has.
	owed   *reefv1.Batch
	unread []*reefv1.Inbound
	log    *logged
}

type event struct {
	batch *reefv1.Batch
	err   error
}

// logged is a test whose output is kept.
type logged struct {
	testing.TB
	mu   sync.Mutex
	text strings.Builder
}

func (l *logged) Output() io.Writer { return l }

func (l *logged) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// Start launches the test binary as a plugin, with changes laid over the settings in opts.
// As the host would, it fills in the defaults of settings that are left out.
func Start(t testing.TB, plugin sdk.Plugin, opts plugintest.Options, changes ...map[string]any) *Channel {
	t.Helper()
	return start(t, Describe(t, plugin), opts, changes...)
}

func start(t testing.TB, m manifest.Manifest, opts plugintest.Options, changes ...map[string]any) *Channel {
	t.Helper()
	log := &logged{TB: t}
	process := plugintest.Start(log, withDefaults(m, opts, changes...))
	return &Channel{ChannelClient: reefv1.NewChannelClient(process), Process: process, t: t, log: log}
}

func withDefaults(m manifest.Manifest, opts plugintest.Options, changes ...map[string]any) plugintest.Options {
	settings := map[string]any{}
	for key, setting := range m.Settings() {
		if setting.Default != nil {
			settings[key] = setting.Default
		}
	}
	given, _ := opts.Config.(map[string]any)
	maps.Copy(settings, given)
	for _, change := range changes {
		maps.Copy(settings, change)
	}
	opts.Config = settings
	return opts
}

// Log is what the process has logged.
func (c *Channel) Log() string {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	return c.log.text.String()
}

// Connect listens from Cursor, and returns once the plugin has sent its first batch or failed.
func (c *Channel) Connect() error {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.t.Context())
	c.t.Cleanup(cancel)
	stream, err := c.Listen(ctx)
	testkit.Must(c.t, err)
	events := make(chan event, 1)
	c.stream, c.events, c.owed, c.unread = stream, events, nil, nil
	_ = stream.Send(&reefv1.Receipt{Cursor: c.Cursor}) // Recv says why it failed.
	go func() {
		for err := error(nil); err == nil; {
			var batch *reefv1.Batch
			batch, err = stream.Recv()
			events <- event{batch, err}
		}
	}()
	if err := c.receive(); err != nil || len(c.owed.GetMessages()) > 0 {
		return err
	}
	c.confirm()
	return nil
}

// Connected is Connect where that must succeed.
func (c *Channel) Connected() *Channel {
	c.t.Helper()
	testkit.Must(c.t, c.Connect())
	return c
}

func (c *Channel) receive() error {
	c.t.Helper()
	if !testkit.Eventually(func() bool { return len(c.events) > 0 }) {
		c.t.Fatalf("no batch came; the plugin's log:\n%s", c.Log())
	}
	e := <-c.events
	c.owed = e.batch
	return e.err
}

func (c *Channel) confirm() {
	if c.owed != nil {
		c.Cursor, c.unread = cmp.Or(c.owed.GetCursor(), c.Cursor), append(c.unread, c.owed.GetMessages()...)
		c.owed = nil
		_ = c.stream.Send(&reefv1.Receipt{Cursor: c.Cursor})
	}
}

// Peek waits for a batch with messages, and gives it no receipt.
func (c *Channel) Peek() []*reefv1.Inbound {
	c.t.Helper()
	for deadline := time.Now().Add(testkit.Patience); len(c.owed.GetMessages()) == 0; {
		if time.Now().After(deadline) {
			c.t.Fatalf("only empty batches came; the plugin's log:\n%s", c.Log())
		}
		c.confirm()
		testkit.Must(c.t, c.receive())
	}
	return c.owed.GetMessages()
}

// Next waits for a message, and gives its batch the receipt.
func (c *Channel) Next() (message *reefv1.Inbound) {
	c.t.Helper()
	if len(c.unread) == 0 {
		c.Peek()
		c.confirm()
	}
	message, c.unread = c.unread[0], c.unread[1:]
	return message
}

// Unread takes the messages that have come and that Next hasn't given, and waits for none.
func (c *Channel) Unread() (messages []*reefv1.Inbound) {
	c.confirm()
	messages, c.unread = c.unread, nil
	return messages
}

// End gives each batch its receipt until the plugin stops listening, and says why it did.
func (c *Channel) End() (err error) {
	c.t.Helper()
	for err == nil {
		c.confirm()
		err = c.receive()
	}
	return err
}

// runAlone checks what a daemon would hide: the calls that it seldom makes, and a kill before the receipt.
func runAlone(t *testing.T, m manifest.Manifest, platform Platform) {
	if platform.Stdin != nil {
		t.Skip("the console is the host's")
	}
	opts := plugintest.Options{Config: platform.Settings, DataDir: t.TempDir(), Env: platform.Env, Host: platform.Host}
	t.Run("keeps a message that had no receipt", func(t *testing.T) {
		if !platform.CatchesUp || platform.PostTo != nil {
			t.Skip("the platform keeps nothing, or posts through the gateway")
		}
		first := start(t, m, opts)
		testkit.Must(t, first.Connect())
		platform.Say(platform.Owner, "one")
		first.Next()
		platform.Say(platform.Owner, "two")
		want := first.Peek()[0].GetId()
		first.Kill()
		second := start(t, m, opts)
		second.Cursor = first.Cursor
		testkit.Must(t, second.Connect())
		for got := second.Next(); got.GetId() != want; got = second.Next() {
			t.Logf("it repeats %q first", got.GetText())
		}
	})
	plugintest.Channel(t, m, withDefaults(m, opts))
}
