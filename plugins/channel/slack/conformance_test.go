package slack

import (
	"net/http"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

func TestConformanceInSocketMode(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform {
		s := newServer(t)
		p := s.platform()
		p.Wrong, p.Drop = object{"app_token": "xapp-mistyped"}, s.drop
		p.Press = func(sender, label string) bool { return s.press("D"+sender, sender, label) }
		p.Repeat = func() {
			defer s.lock()()
			s.emit("events_api", s.last)
		}
		return p
	})
}

func TestConformanceWhenPolling(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform {
		s := newServer(t)
		p := s.platform()
		delete(p.Settings, "app_token")
		p.Wrong = object{"bot_token": "xoxb-mistyped"}
		p.Drop = func() { s.fail("conversations.history", http.StatusBadGateway, "") }
		return p
	})
}

func (s *server) settings() object {
	return object{"bot_token": botToken, "app_token": appToken, "api_url": s.URL + "/api/", "poll_interval_ms": 30}
}

func (s *server) platform() conformance.Platform {
	return conformance.Platform{
		Settings: s.settings(), Owner: ann, Stranger: bob, CatchesUp: true,
		Say: func(sender, text string) {
			if command, ok := strings.CutPrefix(text, "/"); ok { // The app would keep it.
				text = "!" + command
			}
			s.post("D"+sender, sender, escape(text), nil)
		},
		SayUnknown: func(sender string) { s.post("D"+sender, sender, "hi", object{"subtype": "hologram"}) },
		Shown:      func(sender string) []string { return s.shown("D" + sender) },
		SayImage: func(sender, _ string, data []byte) {
			s.post("D"+sender, sender, "", object{"subtype": "file_share", "files": []object{s.addFile(data, "")}})
		},
		Files: func(sender string) [][]byte { return s.shared("D" + sender) },
	}
}

func (s *server) start(settings object) *conformance.Channel {
	return conformance.Start(s.t, Plugin(), plugintest.Options{Config: s.settings()}, settings)
}
