// Package qq is the channel for a bot on QQ's open platform.
package qq

import (
	"cmp"
	"context"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	AppID           string `json:"app_id,omitempty" ask:"true" jsonschema:"The bot's AppID, from q.qq.com"`
	AppSecret       string `json:"app_secret,omitempty" secret:"true" ask:"true" jsonschema:"Its AppSecret"`
	ClientSecret    string `json:"client_secret,omitempty" secret:"true" jsonschema:"Another name for app_secret"`
	MarkdownEnabled bool   `json:"markdown_enabled,omitempty" default:"true" jsonschema:"Send Markdown, and buttons for approvals."`
	APIURL          string `json:"api_url,omitempty" default:"https://api.sgroup.qq.com" jsonschema:"Replaces the service's address."`
	chatapi.Proxy
}

// secret is the one that is set, and its key.
func (s *settings) secret() (key string, value *string) {
	if strings.TrimSpace(s.AppSecret) == "" && s.ClientSecret != "" {
		return "client_secret", &s.ClientSecret
	}
	return "app_secret", &s.AppSecret
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{}
	// QQ has a limit of length, and doesn't say what it is.
	plain := manifest.ChannelTerms{MaxLength: 3000, Markup: manifest.Plain, Files: true, PerSecond: 5, GroupPerMinute: 20}
	terms := plain
	terms.Markup, terms.Buttons = manifest.ChatMarkdown, true
	return sdk.Plugin{
		Name:        "qq",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Chats, groups and guilds on QQ",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms:       terms,
		Modes:       []manifest.ChannelMode{{When: "markdown_enabled=false", ChannelTerms: plain}},
	}
}

type bot struct {
	settings settings
	log      hclog.Logger
	api      *api
	tickets  *tickets
	gateway  gateway
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	const hint = "copy it from the bot's development settings at q.qq.com"
	key, secret := s.secret()
	if err := cmp.Or(chatapi.Need("app_id", &s.AppID, hint), chatapi.Need(key, secret, hint)); err != nil {
		return err
	}
	b.log = env.Log
	b.tickets = &tickets{log: env.Log, notes: chatapi.Notes[wallet]{Store: env.Store, Prefix: "tickets/" + s.AppID + "/"}}
	b.gateway.granted = chatapi.Notes[intents]{Store: env.Store, Prefix: "intents/"}
	b.api, err = newAPI(s)
	return err
}
