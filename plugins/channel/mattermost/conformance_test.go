package mattermost

import (
	"slices"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), platform)
}

func platform(t *testing.T) conformance.Platform {
	s := newServer(t)
	return conformance.Platform{
		Settings: s.settings(), Wrong: object{"bot_token": "mistyped"}, Owner: ann, Stranger: bob, CatchesUp: true,
		Say: func(sender, text string) {
			if command, ok := strings.CutPrefix(text, "/"); ok { // The app would keep it.
				text = "!" + command
			}
			s.post("D-"+sender, sender, text, nil)
		},
		SayUnknown: func(sender string) { s.post("D-"+sender, sender, "hi", object{"type": "custom_hologram"}) },
		Shown:      func(sender string) []string { return sent[string](s, "D-"+sender, "message") },
		Drop:       s.drop,
		Repeat: func() {
			defer s.lock()()
			s.broadcast(s.last)
		},
		SayImage: func(sender, name string, data []byte) {
			unlock := s.lock()
			s.files["in"] = data
			unlock()
			info := object{"id": "in", "name": name, "mime_type": "image/png", "size": len(data)}
			s.post("D-"+sender, sender, "", object{"file_ids": []string{"in"}, "metadata": object{"files": []object{info}}})
		},
		Files: func(sender string) (contents [][]byte) {
			ids := slices.Concat(sent[[]any](s, "D-"+sender, "file_ids")...)
			defer s.lock()()
			for _, id := range ids {
				contents = append(contents, s.files[id.(string)])
			}
			return contents
		},
	}
}

func (s *server) settings() object { return object{"url": s.URL + "/", "bot_token": token} }

func (s *server) start(settings object) *conformance.Channel {
	return conformance.Start(s.t, Plugin(), plugintest.Options{Config: s.settings()}, settings)
}
