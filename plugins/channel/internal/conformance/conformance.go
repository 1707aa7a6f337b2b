// Package conformance is the suite that every bundled channel passes: its process, confined under a real daemon, against its platform.
package conformance

import (
	"os"
	"testing"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Platform is a chat service, real or a stand-in, and two people who write to the bot in private.
// Its functions are called from the test's goroutine, and return without waiting for the bot.
type Platform struct {
	// Settings are those of the channel's table that lead to it.
	Settings map[string]any
	// Wrong replaces a credential among them. The doctor must then name its key. It is nil where there is none.
	Wrong map[string]any
	// Env is added to the host's environment, as SSL_CERT_FILE may be.
	Env []string
	// Host answers the plugin's calls to the host, where there is no daemon. It is nil if it makes none.
	Host reefv1.HostServer
	// Stdin and Stdout are the daemon's, for the console. That has no stranger, nothing to drop, and nothing without a host.
	Stdin, Stdout *os.File
	// Owner and Stranger are senders' ids.
	Owner, Stranger string
	// AllowKey is the name that people know the allow-list by, unless that is allowed_users.
	AllowKey string
	// CatchesUp says that a message which the bot hasn't confirmed, or was away for, reaches it later.
	CatchesUp bool

	Say func(sender, text string)
	// SayUnknown sends something of a type that the channel doesn't handle.
	SayUnknown func(sender string)
	// Shown is the text of the bot's messages to someone, in order.
	Shown func(sender string) []string
	// Drop cuts the bot's connections.
	Drop func()

	// Repeat offers the last message again, with the same id. It is nil where the platform can't.
	Repeat func()
	// PostTo gives a platform with webhooks the URL of the gateway, after each start.
	PostTo func(gateway string)
	// Press presses a button of the bot's, and reports false if none has that label yet. It is needed if the terms have buttons.
	Press func(sender, label string) bool
	// SayImage sends a PNG file, and Files gives the content of each that the bot sent. They are needed if the terms have files.
	SayImage func(sender, name string, data []byte)
	Files    func(sender string) [][]byte
}

// Run checks a plugin, which the package's TestMain must serve through plugintest.Main. Each platform that open gives has a bot with no past.
func Run(t *testing.T, plugin sdk.Plugin, open func(*testing.T) Platform) {
	m := Describe(t, plugin)
	t.Run("alone", func(t *testing.T) { runAlone(t, m, open(t)) })
	t.Run("under the daemon", func(t *testing.T) {
		s := &suite{Platform: open(t), schema: m.Settings()}
		s.terms, s.host = m.TermsWith(s.Settings), newHost(t, plugin, s.Platform)
		if !s.terms.IsID(s.Owner) || !s.terms.IsID(s.Stranger) && s.Stdin == nil {
			t.Fatalf("%q and %q must match the terms' IDPattern", s.Owner, s.Stranger)
		}
		s.host.start(t)
		for _, step := range []struct {
			name string
			run  func(*testing.T)
		}{
			{"round trip", s.roundTrip},
			{"doctor", s.doctor},
			{"refused sender", s.refusedSender},
			{"duplicate", s.duplicate},
			{"bad webhooks", s.badWebhooks},
			{"unknown type", s.unknownType},
			{"long reply", s.longReply},
			{"approval", s.approval},
			{"files", s.files},
			{"reconnect", s.reconnect},
			{"restart", s.restart},
			{"each message was answered once", s.answeredOnce},
			{"no secret is in the log", s.keptSecrets},
			{"allowed sender", s.allowedSender},
			{"wrong credential", s.wrongCredential},
		} {
			if !t.Run(step.name, step.run) {
				shown := s.shown()
				t.Fatalf("the owner was last shown:\n%s\nthe daemon's log:\n%s", shown[max(len(shown)-600, 0):], s.host.log())
			}
		}
	})
}
