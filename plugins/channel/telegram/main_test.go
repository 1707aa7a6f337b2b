package telegram_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/plugintest"
)

type object = telegramtest.Object

const (
	ann   = 101
	group = -1001
)

func TestMain(m *testing.M) { plugintest.Main(m, telegram.Plugin) }

// fixture is the plugin's process, the stand-in that it talks to, and the process's log.
type fixture struct {
	testing.TB
	*telegramtest.Server
	process *plugintest.Process
	channel reefv1.ChannelClient
	log     lockedBuffer
}

func start(tb testing.TB, settings object) *fixture {
	f := &fixture{TB: tb, Server: telegramtest.New(tb)}
	config := object{"bot_token": f.Token, "api_url": f.URL}
	maps.Copy(config, settings)
	f.process = plugintest.Start(f, plugintest.Options{Config: config})
	f.channel = reefv1.NewChannelClient(f.process)
	return f
}

func (f *fixture) Output() io.Writer { return &f.log }

// Fail picks the test's method over the stand-in's.
func (f *fixture) Fail() { f.TB.Fail() }

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// listener plays the host's side of Listen.
type listener struct {
	reefv1.Channel_ListenClient
	tb   testing.TB
	stop context.CancelFunc
}

func (f *fixture) open(cursor string) listener {
	ctx, stop := context.WithTimeout(f.Context(), time.Minute)
	f.Cleanup(stop)
	stream, err := f.channel.Listen(ctx)
	testkit.Must(f, err)
	testkit.Must(f, stream.Send(&reefv1.Receipt{Cursor: cursor}))
	return listener{stream, f, stop}
}

// listen returns once the channel has said that it is connected.
func (f *fixture) listen() listener {
	f.Helper()
	l := f.open("")
	testkit.Equal(f, len(l.store().GetMessages()), 0)
	return l
}

func (l listener) peek() *reefv1.Batch {
	l.tb.Helper()
	batch, err := l.Recv()
	testkit.Must(l.tb, err)
	return batch
}

func (l listener) store() *reefv1.Batch {
	l.tb.Helper()
	batch := l.peek()
	testkit.Must(l.tb, l.Send(&reefv1.Receipt{Cursor: batch.GetCursor()}))
	return batch
}

// message stores a batch of exactly one.
func (l listener) message() *reefv1.Inbound {
	l.tb.Helper()
	messages := l.store().GetMessages()
	if len(messages) != 1 {
		l.tb.Fatalf("got %v, want one message", messages)
	}
	return messages[0]
}

func (l listener) end() error {
	_, err := l.Recv()
	return err
}

func to(chat int) *reefv1.Address { return &reefv1.Address{Chat: fmt.Sprint(chat)} }

func (f *fixture) deliver(out *reefv1.Outbound) string {
	f.Helper()
	delivered, err := f.channel.Deliver(f.Context(), out)
	testkit.Must(f, err)
	return delivered.GetId()
}

func (f *fixture) try(out *reefv1.Outbound) error {
	_, err := f.channel.Deliver(f.Context(), out)
	return err
}

func TestBadSettingsAreExplained(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`:                           "bot_token isn't set",
		`{"bot_token":"DUMMY"}`:        "isn't a bot's token",
		`{"bot_token":"bot123:DUMMY"}`: "isn't a bot's token",
		`{"bot_token":"123:DUMMY/.."}`: "isn't a bot's token",
		`{"bot_token":"123:DUMMY","api_url":"bots.test"}`:                                           "api_url isn't",
		`{"bot_token":"123:DUMMY","api_url":"http://bots.test","http_proxy":"ann:DUMMY@nowhere:1"}`: "http_proxy isn't",
	} {
		plugin := telegram.Plugin()
		testkit.Must(t, json.Unmarshal([]byte(settings), plugin.Config))
		if err := plugin.Start(t.Context(), sdk.Env{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "DUMMY") {
			t.Errorf("%s: got %v, want %q and no secret", settings, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	f := start(t, object{"bot_token": " 123:DUMMY\r\n"})
	account, err := f.channel.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(account.GetName(), account.GetWarnings()), "@reef_bot[]")

	f.SetPrivacyMode(true)
	f.SetWebhook("https://elsewhere.test/private-path")
	account, err = f.channel.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	if all := fmt.Sprint(account.GetWarnings()); !strings.Contains(all, "/setprivacy") || !strings.Contains(all, "deleteWebhook") || strings.Contains(all, "private-path") {
		t.Errorf("got %s", all)
	}
	testkit.Equal(t, len(f.Calls("getUpdates")), 0)

	_, err = start(t, object{"bot_token": "123:DUMMY-revoked"}).channel.Check(t.Context(), &reefv1.Empty{})
	failtest.Is(t, err, chatapi.Auth, "refused bot_token")
}

func TestAnnounceKeepsToTheMenusRules(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	_, err := f.channel.Announce(t.Context(), &reefv1.ChatCommands{Commands: []*reefv1.ChatCommand{
		{Name: "new", Summary: strings.Repeat("新", 300)}, {Name: "no-dashes", Summary: "x"}, {Name: "stop"},
	}})
	testkit.Must(t, err)
	testkit.Equal(t, f.Calls("setMyCommands")[0].Params["commands"],
		`[{"command":"new","description":"`+strings.Repeat("新", 256)+`"},{"command":"stop","description":"stop"}]`)
}

// BenchmarkRoundTrip is the time from an update at the stand-in to its batch, and from Deliver to its answer.
func BenchmarkRoundTrip(b *testing.B) {
	b.Run("receive", func(b *testing.B) {
		f := start(b, nil)
		for l := f.listen(); b.Loop(); l.message() {
			f.Say(ann, "hello")
		}
	})
	b.Run("deliver", func(b *testing.B) {
		for f := start(b, nil); b.Loop(); {
			f.deliver(&reefv1.Outbound{Address: to(ann), Text: "hello", Plain: true})
		}
	})
}
