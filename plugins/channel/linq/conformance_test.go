package linq_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/channel/linq"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, linq.Plugin) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, linq.Plugin(), platform)
}

func platform(t *testing.T) conformance.Platform {
	server := newStandIn(t)
	var gateway string
	var unconfirmed [][]byte
	var last []byte
	// Linq posts again what met a network error or a 5xx.
	offer := func(bodies ...[]byte) {
		for unconfirmed = append(unconfirmed, bodies...); len(unconfirmed) > 0; unconfirmed = unconfirmed[1:] {
			response, err := http.DefaultClient.Do(signed(gateway, unconfirmed[0], time.Now()))
			if err != nil {
				return
			}
			if response.Body.Close(); response.StatusCode >= http.StatusInternalServerError {
				return
			}
		}
	}
	settings := server.settings()
	delete(settings, "signing_secret")
	return conformance.Platform{
		Settings: settings, Wrong: object{"api_token": "mistyped"}, Env: []string{"ZEROCLAW_LINQ_SIGNING_SECRET=" + secret},
		Owner: ann, Stranger: bob, AllowKey: "allowed_senders", CatchesUp: true,
		PostTo: func(url string) { gateway = url; offer() },
		Say: func(sender, words string) {
			message := current(sender, text(words))
			server.keep(chatOf(sender), sender, text(words), object{"id": message["id"]})
			last = event(received, message)
			offer(last)
		},
		SayUnknown: func(sender string) { offer(event(received, current(sender, []object{{"type": "hologram"}}))) },
		SayImage: func(sender, name string, data []byte) {
			offer(event(received, older(sender, []object{server.media(name, data)})))
		},
		Repeat: func() { offer(last) },
		Drop:   server.CloseClientConnections,
		Shown: func(sender string) (texts []string) {
			for _, m := range server.messages(chatOf(sender)) {
				texts = append(texts, m.Parts[0].Value)
			}
			return texts
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range server.messages(chatOf(sender)) {
				files = append(files, server.file(m.Parts[0].Attachment))
			}
			return files
		},
	}
}
