// Package slack is the channel for Slack: Socket Mode with an app token, and polling without one.
package slack

import (
	"context"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/plugins/channel/internal/teamchat"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	BotToken string `json:"bot_token,omitempty" secret:"true" ask:"true" jsonschema:"xoxb-…, under OAuth & Permissions at api.slack.com/apps"`
	AppToken string `json:"app_token,omitempty" secret:"true" ask:"true" jsonschema:"xapp-…, under Basic Information, with connections:write; unset, it polls"`
	teamchat.Places
	PollIntervalMs int    `json:"poll_interval_ms,omitempty" default:"1500" min:"10" jsonschema:"The pause between polls, for each chat"`
	APIURL         string `json:"api_url,omitempty" default:"https://slack.com/api" jsonschema:"Replaces the service's address."`
	chatapi.Proxy
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{}
	polling := manifest.ChannelTerms{
		MaxLength: 3000, Markup: manifest.HTML, Edits: true, Files: true, CommandMark: "!",
		ChatPerMinute: 60, GroupPerMinute: 60, IDPattern: `[UW][A-Z0-9]+`,
	}
	socket := polling
	socket.Buttons = true
	return sdk.Plugin{
		Name:        "slack",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Direct messages, channels and threads on Slack",
		Permissions: manifest.Permissions{Network: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms:       polling,
		Modes:       []manifest.ChannelMode{{When: "app_token", ChannelTerms: socket}},
	}
}

type bot struct {
	settings settings
	service  chatapi.Service
	log      hclog.Logger
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	if err := chatapi.Need("bot_token", &s.BotToken, "copy it from OAuth & Permissions at api.slack.com/apps"); err != nil {
		return err
	}
	if s.APIURL, err = chatapi.BaseURL("api_url", s.APIURL); err != nil {
		return err
	}
	s.AppToken, b.log = strings.TrimSpace(s.AppToken), env.Log
	b.service, err = s.Service("Slack", s.BotToken, s.AppToken)
	return err
}
