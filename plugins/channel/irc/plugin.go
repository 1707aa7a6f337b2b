// Package irc is the channel for IRC.
package irc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// burst is how many lines servers take at once.
const burst = 4

type settings struct {
	Server           string   `json:"server,omitempty" ask:"true" jsonschema:"Such as irc.libera.chat"`
	Port             int      `json:"port,omitempty" default:"6697" min:"1" max:"65535" jsonschema:"The server's port."`
	Nickname         string   `json:"nickname,omitempty" ask:"true" jsonschema:"The bot's nick"`
	Username         string   `json:"username,omitempty" jsonschema:"The user part of nick!user@host."`
	Channels         []string `json:"channels,omitempty" ask:"true" jsonschema:"To join, each as #name or #name key; may be empty"`
	SASLPassword     string   `json:"sasl_password,omitempty" secret:"true" ask:"true" jsonschema:"If the nick is registered with NickServ"`
	NickServPassword string   `json:"nickserv_password,omitempty" secret:"true" jsonschema:"Logs in with NickServ. Prefer sasl_password."`
	ServerPassword   string   `json:"server_password,omitempty" secret:"true" jsonschema:"Sent with PASS."`
	TLS              bool     `json:"tls,omitempty" default:"true" jsonschema:"Connect with TLS."`
	VerifyTLS        bool     `json:"verify_tls,omitempty" default:"true" jsonschema:"Check the server's certificate."`
	TrustNicks       bool     `json:"trust_nicks,omitempty" jsonschema:"Admit whoever holds a listed nick"`
	TrustHosts       bool     `json:"trust_hosts,omitempty" jsonschema:"Let a nick!user@host be the owner"`
	LinesPerMinute   int      `json:"lines_per_minute,omitempty" default:"40" min:"6" jsonschema:"The pace of sending, after a burst of four."`
	PingSecs         int      `json:"ping_secs,omitempty" default:"45" min:"1" jsonschema:"The time between pings, and for their answers."`
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{network: &network{}, heard: newQueue(), listening: make(turn, 1), dialing: make(turn, 1), sending: make(turn, 1), sent: map[string]progress{}}
	// The host's parts are cut into lines here, and it is lines that servers count.
	terms := manifest.ChannelTerms{MaxLength: 1000, CountsBytes: true, Markup: manifest.HTML, IDs: manifest.Addresses, CommandMark: "!"}
	// A nick has the shape of an account, so with a pattern for ids the host would never take it for a handle.
	withNicks := manifest.ChannelMode{When: "trust_nicks=true", ChannelTerms: terms}
	terms.IDPattern = idPattern
	return sdk.Plugin{
		Name:        "irc",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Channels and private messages on IRC",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms:       terms,
		Modes:       []manifest.ChannelMode{withNicks},
	}
}

// network is what is fixed at the start.
type network struct {
	settings settings
	address  string
	// channels has the key of each, by its folded name.
	channels map[string]string
	service  chatapi.Service
	log      hclog.Logger
}

// bot is what outlasts a connection.
type bot struct {
	*network
	heard *queue
	nicks *nickBook
	pace  *rate.Limiter

	dialing turn
	current *session

	listening turn
	// historyFailures counts the catch-ups in a row that the server has failed.
	historyFailures int

	sending turn
	// sent has each unfinished message, by its idempotency key.
	sent map[string]progress
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	if err := cmp.Or(
		chatapi.Need("server", &s.Server, "add the server's name to [channels_config.irc]"),
		chatapi.Need("nickname", &s.Nickname, "add the bot's nick to [channels_config.irc]"),
	); err != nil {
		return err
	}
	s.Username = cmp.Or(strings.TrimSpace(s.Username), s.Nickname)
	if !isNick(s.Nickname) || !isWord(s.Username) {
		return errors.New("nickname and username must each be one word, such as reef")
	}
	if b.address, err = s.address(); err != nil {
		return err
	}
	secrets := []string{s.SASLPassword, s.NickServPassword, s.ServerPassword}
	if strings.ContainsAny(strings.Join(secrets, ""), "\x00\r\n") {
		return errors.New("sasl_password, nickserv_password and server_password can't have line breaks")
	}
	if b.channels, err = parseChannels(s.Channels); err != nil {
		return err
	}
	b.service, b.log = chatapi.Service{Name: "IRC (" + b.address + ")", Secrets: secrets}, env.Log
	b.nicks = &nickBook{notes: chatapi.Notes[nickNote]{Store: env.Store, Prefix: b.address + "-"}, log: env.Log}
	b.pace = rate.NewLimiter(rate.Limit(s.LinesPerMinute)/60, burst)
	return nil
}

// address reads a server's name, which may come with a port or as a URL.
func (s *settings) address() (string, error) {
	written := s.Server
	if ip := net.ParseIP(written); ip != nil {
		written = net.JoinHostPort(written, strconv.Itoa(s.Port))
	}
	if !strings.Contains(written, "://") {
		written = "ircs://" + written
	}
	u, err := url.Parse(written)
	if err != nil || u.Hostname() == "" {
		return "", errors.New("server isn't a server's name: write it like irc.libera.chat")
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), strconv.Itoa(s.Port))), nil
}

// patience is both the time between pings, and that for an answer.
func (s *settings) patience() time.Duration { return time.Duration(s.PingSecs) * time.Second }

func parseChannels(entries []string) (map[string]string, error) {
	channels := map[string]string{}
	for i, entry := range entries {
		name, key, _ := strings.Cut(strings.TrimSpace(entry), " ")
		key = strings.TrimSpace(key)
		if !isWord(name) || key != "" && !isWord(key) {
			return nil, fmt.Errorf(`entry %d of channels isn't a channel: write it like "#name" or "#name key"`, i+1)
		} else if !isChannel(name) {
			name = "#" + name
		}
		channels[fold(name)] = key
	}
	return channels, nil
}

// turn is a lock that a caller can stop waiting for. It needs a capacity of one.
type turn chan struct{}

func (t turn) take(ctx context.Context) bool {
	select {
	case t <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t turn) release() { <-t }
