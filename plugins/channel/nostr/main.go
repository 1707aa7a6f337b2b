// Command nostr is the channel for private messages on Nostr, in NIP-17 and in NIP-04.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	PrivateKey string   `json:"private_key,omitempty" secret:"true" ask:"true" jsonschema:"A new key for the bot, nsec1… or hex, as from: openssl rand -hex 32"`
	Relays     []string `json:"relays,omitempty" default:"wss://relay.damus.io,wss://nos.lol,wss://relay.primal.net,wss://relay.snort.social" jsonschema:"Their WebSocket URLs. One that works is enough."`
	chatapi.Proxy
}

func main() { sdk.Main(plugin()) }

func plugin() sdk.Plugin {
	b := &bot{}
	return sdk.Plugin{
		Name:        "nostr",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Private messages on Nostr",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms: manifest.ChannelTerms{
			// Escaped, padded and encrypted twice, any text of this length stays under the 64 KiB that relays commonly take.
			MaxLength: 4000, Markup: manifest.Plain, Idempotent: true,
			// Nostr sets no rate. This one spares the relays, each of which is dialled anew for each part.
			ChatPerMinute: 60,
			IDs:           manifest.Addresses, IDPattern: `[0-9a-f]{64}|npub1[0-9a-z]{58}`, AllowKey: "allowed_pubkeys",
		},
	}
}

type bot struct {
	settings settings
	keys     keys
	// own are the relays in the settings.
	own     []string
	service chatapi.Service
	router  dial.Router
	peers   *peers
	log     hclog.Logger
	// skips keeps a stranger's junk from filling the log.
	skips *rate.Limiter
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	if err := chatapi.Need("private_key", &s.PrivateKey, "make one with `openssl rand -hex 32`, and add it to [channels_config.nostr]"); err != nil {
		return err
	}
	if b.keys, err = parseKeys(s.PrivateKey); err != nil {
		return err
	}
	for i, written := range s.Relays {
		address, ok := relayURL(written)
		if !ok {
			return fmt.Errorf("entry %d of relays isn't a relay's URL: write it like wss://HOST", i+1)
		} else if !slices.Contains(b.own, address) {
			b.own = append(b.own, address)
		}
	}
	if len(b.own) == 0 {
		return errors.New("relays is empty: name one, or remove the key to use the default ones")
	}
	service, err := s.Service("Nostr", s.PrivateKey, b.keys.secret)
	if err != nil {
		return err
	}
	b.router = publicRouter(service)
	b.service, b.log, b.skips = guard(service, b.own), env.Log, rate.NewLimiter(rate.Every(time.Minute), skipBurst)
	b.peers = &peers{notes: chatapi.Notes[peer]{Store: env.Store, Prefix: b.keys.public[:shortID] + "-"}}
	return nil
}

// relayURL is the one spelling of a relay's address.
func relayURL(written string) (address string, ok bool) {
	written = strings.TrimSpace(written)
	if !strings.Contains(written, "://") {
		written = "wss://" + written
	}
	u, err := url.Parse(written)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "wss" && u.Scheme != "ws" {
		return "", false
	}
	u.Host, u.Path = strings.ToLower(u.Host), strings.TrimRight(u.Path, "/")
	return u.String(), true
}
