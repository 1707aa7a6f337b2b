// Package telegram is the channel for Telegram's Bot API.
package telegram

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	BotToken   string `json:"bot_token,omitempty" secret:"true" ask:"true" jsonschema:"From @BotFather"`
	APIURL     string `json:"api_url,omitempty" default:"https://api.telegram.org" jsonschema:"Replaces the service's address."`
	WebhookURL string `json:"webhook_url,omitempty" jsonschema:"The public URL of the gateway's /telegram; unset, it polls"`
	chatapi.Proxy
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{}
	return sdk.Plugin{
		Name:        "telegram",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Chats, groups and topics on Telegram",
		Permissions: manifest.Permissions{Network: true},
		Config:      &b.settings,
		ConfigEnv:   map[string][]string{"bot_token": {"TELEGRAM_BOT_TOKEN"}},
		Start:       b.start,
		Channel:     b,
		Terms: manifest.ChannelTerms{
			MaxLength: 4096, Markup: manifest.HTML, Edits: true, Buttons: true, Files: true, Typing: true,
			IDPattern: `-?\d+`, HandlePattern: `\w+`,
			PerSecond: 30, ChatPerMinute: 60, GroupPerMinute: 20,
		},
		Web:    b,
		Routes: []manifest.Route{{Path: webhookPath, Open: true, MaxBodyKB: 1024}},
	}
}

type bot struct {
	settings settings
	id       int64
	service  chatapi.Service
	log      hclog.Logger
	inbox    chatapi.Inbox

	naming sync.Mutex
	name   string
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	s.BotToken = strings.TrimSpace(s.BotToken)
	id, key, err := splitToken(s.BotToken)
	if err != nil {
		return err
	}
	if s.APIURL, err = chatapi.BaseURL("api_url", s.APIURL); err != nil {
		return err
	}
	b.id, b.log = id, env.Log
	b.service, err = s.Service("Telegram", key)
	return err
}

// splitToken returns the bot's id, which is public, and the secret that follows it.
func splitToken(token string) (id int64, key string, err error) {
	if token == "" {
		return 0, "", reefv1.Failf(auth, "bot_token isn't set: get one from @BotFather and add it to [channels_config.telegram]")
	}
	digits, key, _ := strings.Cut(token, ":")
	id, err = strconv.ParseInt(digits, 10, 64)
	if err != nil || id <= 0 || key == "" || url.QueryEscape(key) != key {
		return 0, "", reefv1.Failf(auth, "bot_token isn't a bot's token: copy all of it from @BotFather, like 123456:ABC-DEF")
	}
	return id, key, nil
}
