// Package dingtalk is the channel for a DingTalk app's robot, in stream mode.
package dingtalk

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	ClientID        string `json:"client_id,omitempty" ask:"true" jsonschema:"The app's Client ID, from open-dev.dingtalk.com"`
	ClientSecret    string `json:"client_secret,omitempty" secret:"true" ask:"true" jsonschema:"Its Client Secret"`
	MessageType     string `json:"message_type,omitempty" enum:"markdown,card" default:"markdown" jsonschema:"card shows replies as AI cards."`
	CardTemplateID  string `json:"card_template_id,omitempty" jsonschema:"An AI card's template"`
	CardTemplateKey string `json:"card_template_key,omitempty" default:"content" jsonschema:"Its Markdown variable"`
	RobotCode       string `json:"robot_code,omitempty" jsonschema:"If it isn't client_id"`
	APIURL          string `json:"api_url,omitempty" default:"https://api.dingtalk.com" jsonschema:"Replaces the service's address."`
	chatapi.Proxy
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{}
	// A message takes 15,000 bytes, which leaves four for each character.
	terms := manifest.ChannelTerms{MaxLength: 3500, Markup: manifest.ChatMarkdown, Files: true, MaxFileMB: 20, PerSecond: 20, GroupPerMinute: 20}
	cardTerms := terms
	cardTerms.MaxLength, cardTerms.Edits = 3000, true
	return sdk.Plugin{
		Name:        "dingtalk",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Chats and groups on DingTalk",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms:       terms,
		Modes:       []manifest.ChannelMode{{When: "message_type=card", ChannelTerms: cardTerms}},
	}
}

type bot struct {
	settings settings
	log      hclog.Logger
	api      *api
	sessions chatapi.Notes[session]
	// cards is nil unless message_type asks for them.
	cards *cards
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	const hint = "copy it from the app's Credentials page at open-dev.dingtalk.com"
	if err := cmp.Or(chatapi.Need("client_id", &s.ClientID, hint), chatapi.Need("client_secret", &s.ClientSecret, hint)); err != nil {
		return err
	}
	s.RobotCode = cmp.Or(strings.TrimSpace(s.RobotCode), s.ClientID)
	if b.api, err = newAPI(s); err != nil {
		return err
	}
	b.log, b.sessions = env.Log, chatapi.Notes[session]{Store: env.Store, Prefix: "session/" + s.ClientID + "/"}
	if s.MessageType != "card" {
		return nil
	}
	b.cards = &cards{
		api: b.api, log: env.Log, notes: chatapi.Notes[card]{Store: env.Store, Prefix: "card/"}, robot: s.RobotCode,
		template: strings.TrimSpace(s.CardTemplateID), key: cmp.Or(strings.TrimSpace(s.CardTemplateKey), "content"),
	}
	if b.cards.template == "" {
		return errors.New(`card_template_id isn't set: copy it from DingTalk's card platform, or set message_type = "markdown"`)
	}
	return nil
}
