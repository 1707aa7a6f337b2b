package feishu

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) {
	plugin := Plugin
	if self, _ := os.Executable(); filepath.Base(filepath.Dir(self)) == "lark" { // The suite has installed it under that name.
		plugin = Lark
	}
	plugintest.Main(m, plugin)
}

func TestConformanceOfTheLongConnection(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), func(t *testing.T) conformance.Platform { return newPlatform(t).conformance() })
}

func TestConformanceOfTheWebhook(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Lark(), func(t *testing.T) conformance.Platform {
		p := newPlatform(t)
		c := p.conformance()
		maps.Copy(c.Settings, object{"receive_mode": "webhook", "encrypt_key": encryptKey, "verification_token": verificationToken, "use_feishu": true})
		c.PostTo = func(gateway string) { p.locked(func() { p.webhook = gateway + "/lark" }) }
		c.Drop = func() { p.locked(func() { p.token++ }) } // It has no connection to lose, but it has a token.
		return c
	})
}

func (p *platform) settings() object {
	return object{"app_id": appID, "app_secret": appSecret, "api_url": p.URL}
}

func (p *platform) conformance() conformance.Platform {
	var last *record
	return conformance.Platform{
		Settings: p.settings(),
		Wrong:    object{"app_secret": "mistyped"},
		Owner:    ann, Stranger: bob, CatchesUp: true,
		Say:        func(sender, text string) { last = p.post(said(sender, text)) },
		SayUnknown: func(sender string) { p.post(written(sender, "hologram", object{"text": "boo"})) },
		Repeat:     func() { p.push(encode(last.event())) },
		Drop:       p.drop,
		Shown: func(sender string) (texts []string) {
			for _, m := range p.shown(privateChat(sender)) {
				texts = append(texts, m.text)
			}
			return texts
		},
		Press: func(sender, label string) bool {
			for _, m := range p.shown(privateChat(sender)) {
				if m.buttons[label] != nil {
					p.press(sender, m, label)
					return true
				}
			}
			return false
		},
		SayImage: func(sender, _ string, data []byte) {
			p.locked(func() { p.files["image_in"] = data })
			p.post(written(sender, "image", object{"image_key": "image_in"}))
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range p.shown(privateChat(sender)) {
				files = append(files, m.file)
			}
			return files
		},
	}
}

func (p *platform) start(t *testing.T, settings object) *conformance.Channel {
	return conformance.Start(t, Plugin(), plugintest.Options{Config: p.settings()}, settings)
}

func listening(t *testing.T, settings object) (*platform, *conformance.Channel) {
	p := newPlatform(t)
	c := p.start(t, settings)
	testkit.Must(t, c.Connect())
	return p, c
}
