package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/plugintest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	t.Run("NIP-17 on a real relay", func(t *testing.T) {
		t.Parallel()
		address := realRelay(t)
		conformance.Run(t, plugin(), func(t *testing.T) conformance.Platform {
			wire := conformance.NewWire(t, address)
			return platform(t, wrapped, "ws://"+wire.Addr.String(), wire.Drop)
		})
	})
	t.Run("NIP-04 on a relay that demands authentication", func(t *testing.T) {
		t.Parallel()
		conformance.Run(t, plugin(), func(t *testing.T) conformance.Platform {
			strict := rules{demandsAuth: true}
			relay := newStandIn(t, strict)
			return platform(t, legacy, relay.url, func() { relay.change(strict) })
		})
	})
}

// realRelay starts PyPI's nostr-relay, and returns its address.
func realRelay(t *testing.T) string {
	program, dir := testkit.Program(t, "nostr-relay"), t.TempDir()
	address := plugintest.SpareAddress().String()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), fmt.Appendf(nil, `
max_event_size: 65536
storage:
  sqlalchemy.url: sqlite+aiosqlite:///events.db
  validators: [nostr_relay.validators.is_not_too_large, nostr_relay.validators.is_signed]
gunicorn:
  bind: %s
`, address), 0o600))
	relay := exec.Command(program, "-c", "config.yaml", "serve", "--use-uvicorn")
	relay.Dir, relay.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	testkit.Must(t, relay.Start())
	t.Cleanup(func() { _, _ = syscall.Kill(-relay.Process.Pid, syscall.SIGKILL), relay.Wait() })
	testkit.Await(t, "the relay", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}

func platform(t *testing.T, p protocol, url string, drop func()) conformance.Platform {
	self, owner, stranger := newKeys(t), newKeys(t), newKeys(t)
	people := map[string]keys{owner.public: owner, stranger.public: stranger}
	as := func(sender string, job func(*relay) error) {
		client := &bot{keys: people[sender], own: []string{url}, service: chatapi.Service{HTTP: chatapi.NewClient()}}
		testkit.Must(t, client.visit(t.Context(), url, onDemand, job))
	}
	var repeat func()
	var written nostr.Timestamp
	say := func(sender string, message nostr.Event) {
		enclose := people[sender].wrap
		if p == legacy {
			enclose = people[sender].encryptLegacy
		}
		written = max(nostr.Now(), written+1) // Nostr has no order within a second.
		message.PubKey, message.CreatedAt, message.Tags = sender, written, nostr.Tags{{"p", self.public}}
		repeat = func() { // Each gift wrap is a new event, around the same message.
			event, err := enclose(message, self.public)
			testkit.Must(t, err)
			as(sender, func(r *relay) error { return r.publish(event) })
		}
		repeat()
	}
	platform := conformance.Platform{
		Settings: object{"private_key": self.secret, "relays": []string{url}},
		Wrong:    object{"private_key": "nsec1mistyped"},
		Owner:    owner.public, Stranger: stranger.public, AllowKey: "allowed_pubkeys", CatchesUp: true, Drop: drop,
		Say:        func(sender, text string) { say(sender, nostr.Event{Kind: kindChat, Content: text}) },
		SayUnknown: func(sender string) { say(sender, nostr.Event{Kind: 7, Content: "+"}) },
		Repeat:     func() { repeat() },
	}
	if p == legacy {
		platform.Repeat = nil // A relay passes an event on once.
		platform.SayUnknown = func(sender string) {
			event := nostr.Event{Kind: kindLegacy, CreatedAt: nostr.Now(), Tags: nostr.Tags{{"p", self.public}}, Content: "in the clear"}
			testkit.Must(t, people[sender].sign(&event))
			as(sender, func(r *relay) error { return r.publish(event) })
		}
	}
	platform.Shown = func(sender string) []string {
		var found []nostr.Event
		kind := map[protocol]int{legacy: kindLegacy, wrapped: kindWrap}[p]
		as(sender, func(r *relay) error {
			events, err := r.query(nostr.Filter{Kinds: []int{kind}, Tags: nostr.TagMap{"p": {sender}}, Limit: 100}, nil)
			for _, event := range events {
				found = append(found, *event)
			}
			return err
		})
		return textsFor(people[sender], found)
	}
	return platform
}
