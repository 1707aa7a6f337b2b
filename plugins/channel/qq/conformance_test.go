package qq

import (
	"slices"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

// Each mode has one of the secret's two keys.
func TestConformance(t *testing.T) {
	t.Parallel()
	for name, key := range map[string]string{"markdown": "app_secret", "plain": "client_secret"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform {
				s := newServer(t)
				p := platform(s)
				p.Settings, p.Wrong = object{"app_id": appID + " ", key: " " + appSecret, "api_url": s.URL + "/"}, object{key: "mistyped"}
				if name == "plain" {
					p.Settings["markdown_enabled"] = false
				}
				return p
			})
		})
	}
}

func platform(s *server) conformance.Platform {
	var last object
	to := func(sender string) []shown { return s.messages("/v2/users/" + sender) }
	return conformance.Platform{
		Owner: ann, Stranger: "C9F778FE6ADF9D1D1DBE395BF744A33A", CatchesUp: true,
		Say:        func(sender, text string) { last = s.say(sender, object{"content": text}) },
		SayUnknown: func(sender string) { s.say(sender, object{"content": "", "message_type": 3, "ark_data": object{}}) },
		SayImage: func(sender, name string, data []byte) {
			s.locked(func() { s.files[name] = data })
			s.say(sender, object{"content": "", "attachments": []object{{"content_type": "image/png", "filename": name, "url": s.URL + "/cos/" + name}}})
		},
		Repeat: func() { s.locked(func() { s.emit("C2C_MESSAGE_CREATE", last) }) },
		Drop:   s.drop,
		Press: func(sender, label string) bool {
			for _, m := range to(sender) {
				if command := m.buttons[label]; command != "" {
					s.say(sender, object{"content": command})
					return true
				}
			}
			return false
		},
		Shown: func(sender string) (texts []string) {
			for _, m := range to(sender) {
				texts = append(texts, m.text)
			}
			return texts
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range to(sender) {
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

func start(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{server: newServer(t)}
	f.opts = plugintest.Options{Config: object{"app_id": appID, "app_secret": appSecret, "api_url": f.URL}, DataDir: t.TempDir()}
	f.plugin = conformance.Start(t, Plugin(), f.opts)
	testkit.Must(t, f.plugin.Connect())
	return f
}

func (f *fixture) restart() {
	f.plugin.Kill()
	cursor := f.plugin.Cursor
	f.plugin = conformance.Start(f.t, Plugin(), f.opts)
	f.plugin.Cursor = cursor
	testkit.Must(f.t, f.plugin.Connect())
}

// hear has ann write in private.
func (f *fixture) hear(fields object) *reefv1.Inbound {
	f.say(ann, fields)
	return f.plugin.Next()
}

// deliver goes to ann, unless the message has an address.
func (f *fixture) deliver(out *reefv1.Outbound) error {
	if out.GetAddress() == nil {
		out.Address = &reefv1.Address{User: ann}
	}
	_, err := f.plugin.Deliver(f.t.Context(), out)
	return err
}

// expectAnswers compares the ids that the bot's messages in a chat answer.
func (f *fixture) expectAnswers(chat string, want ...string) {
	f.t.Helper()
	var got []string
	for _, m := range f.messages(chat) {
		got = append(got, m.answers)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("%s has answers to %q, want %q", chat, got, want)
	}
}
