package dingtalk

import (
	"maps"
	"slices"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

func asCards() object { return object{"message_type": "card", "card_template_id": "plain.schema"} }

func (s *server) settings(more ...object) object {
	all := object{"client_id": " " + appID, "client_secret": appSecret + "\n", "api_url": s.URL + "/"}
	for _, some := range more {
		maps.Copy(all, some)
	}
	return all
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]object{"markdown": nil, "card": asCards()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform { return platform(newServer(t), mode) })
		})
	}
}

func platform(s *server, mode object) conformance.Platform {
	return conformance.Platform{
		Settings: s.settings(mode), Wrong: object{"client_secret": "mistyped"},
		Owner: "manager1", Stranger: "0147",
		Say:        func(sender, words string) { s.post(sender, text(words)) },
		SayUnknown: func(sender string) { s.post(sender, object{"msgtype": "unknownMsgType"}) },
		SayImage: func(sender, _ string, data []byte) {
			s.post(sender, object{"msgtype": "picture", "content": object{"downloadCode": s.keep(data)}})
		},
		Repeat: func() { s.push(s.last) },
		Drop:   s.drop,
		Shown: func(sender string) (texts []string) {
			for _, m := range s.messages(sender) {
				texts = append(texts, m.text)
			}
			return texts
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range s.messages(sender) {
				files = append(files, m.file)
			}
			return files
		},
	}
}

// fixture is the plugin's process, and the stand-in that it talks to.
type fixture struct {
	*server
	plugin *conformance.Channel
	opts   plugintest.Options
}

func start(t *testing.T, settings ...object) *fixture {
	t.Parallel()
	f := &fixture{server: newServer(t)}
	f.opts = plugintest.Options{Config: f.settings(settings...), DataDir: t.TempDir()}
	f.restart()
	return f
}

func (f *fixture) restart() {
	if f.plugin != nil {
		f.plugin.Kill()
	}
	f.plugin = conformance.Start(f.t, Plugin(), f.opts)
	testkit.Must(f.t, f.plugin.Connect())
}

func (f *fixture) hear(fields ...object) *reefv1.Inbound {
	f.post("ann", fields...)
	return f.plugin.Next()
}

// deliver goes to ann, unless the message has an address.
func (f *fixture) deliver(out *reefv1.Outbound) (string, error) {
	if out.GetAddress() == nil {
		out.Address = &reefv1.Address{User: "ann"}
	}
	delivered, err := f.plugin.Deliver(f.t.Context(), out)
	return delivered.GetId(), err
}

func (f *fixture) sent(out *reefv1.Outbound) string {
	f.t.Helper()
	id, err := f.deliver(out)
	testkit.Must(f.t, err)
	return id
}

// expect compares someone's messages, each as "how it came: its text".
func (f *fixture) expect(to string, want ...string) {
	f.t.Helper()
	if got := f.summary(to); !slices.Equal(got, want) {
		f.t.Fatalf("%s was shown %q, want %q", to, got, want)
	}
}

func (f *fixture) summary(to string) (lines []string) {
	for _, m := range f.messages(to) {
		if m.open {
			m.via = "open " + m.via
		}
		lines = append(lines, m.via+": "+m.text)
	}
	return lines
}
