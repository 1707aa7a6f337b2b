package signal

import (
	"slices"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform {
		d := newDaemon(t)
		to := func(sender string) []params {
			return slices.DeleteFunc(d.sent(), func(p params) bool { return !slices.Contains(p.Recipient, sender) })
		}
		var last string
		return conformance.Platform{
			Settings: object{"http_url": d.URL, "account": botNumber},
			Wrong:    object{"account": "+15550199"},
			Owner:    ann, Stranger: bob, AllowKey: "allowed_from",
			Say:        func(sender, text string) { last = d.say(sender, text) },
			SayUnknown: func(sender string) { d.post(sender, object{"hologramMessage": object{}}) },
			Repeat:     func() { d.emit(last) },
			Drop:       d.CloseClientConnections,
			Shown: func(sender string) (texts []string) {
				for _, p := range to(sender) {
					texts = append(texts, p.Message)
				}
				return texts
			},
			SayImage: func(sender, name string, content []byte) {
				d.post(sender, data(object{"attachments": []object{d.attach("a1.png", "image/png", name, content)}}))
			},
			Files: func(sender string) (files [][]byte) {
				for _, p := range to(sender) {
					files = append(files, p.file)
				}
				return files
			},
		}
	})
}

func start(t *testing.T, d *daemon, settings object) *conformance.Channel {
	return conformance.Start(t, Plugin(), plugintest.Options{Config: object{"http_url": d.URL + "/", "account": " +1 555-0100"}}, settings)
}

func listening(t *testing.T, settings object) (*daemon, *conformance.Channel) {
	d := newDaemon(t)
	c := start(t, d, settings)
	testkit.Must(t, c.Connect())
	return d, c
}
