package imessage

import (
	"os"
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
	m := newMac(t)
	sentTo := func(person, option string) (values []string) {
		for _, send := range m.sent() {
			if send["to"] == person {
				values = append(values, send[option])
			}
		}
		return values
	}
	return conformance.Platform{
		Settings: m.settings(), Env: []string{"PATH=" + m.folder + ":" + os.Getenv("PATH")}, Host: m, Owner: ann, Stranger: bob, AllowKey: "allowed_contacts", CatchesUp: true,
		Say:        func(sender, text string) { m.say(sender, text, nil) },
		SayUnknown: func(sender string) { m.say(sender, "Loved “hi”", object{"associated_message_type": 2000}) },
		SayImage: func(sender, name string, data []byte) {
			m.download(m.attach(m.say(sender, placeholder, nil), name, len(data)), data, transferred)
		},
		// There is no connection to cut, but the app may empty its log.
		Drop:  func() { m.exec("PRAGMA wal_checkpoint(TRUNCATE)") },
		Shown: func(sender string) []string { return sentTo(sender, "text") },
		Files: func(sender string) (files [][]byte) {
			for _, data := range sentTo(sender, "file") {
				files = append(files, []byte(data))
			}
			return files
		},
	}
}
