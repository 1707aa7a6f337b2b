// Package signal is the channel for Signal, through the HTTP daemon of signal-cli.
package signal

import (
	"context"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/plugins/channel/internal/phone"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

type settings struct {
	HTTPURL           string `json:"http_url,omitempty" ask:"true" jsonschema:"Where signal-cli daemon --http listens, such as http://127.0.0.1:8080"`
	Account           string `json:"account,omitempty" ask:"true" jsonschema:"The number that signal-cli is registered or linked with, such as +15551234567"`
	GroupID           string `json:"group_id,omitempty" jsonschema:"Take only this group's messages, or with dm only private ones"`
	IgnoreAttachments bool   `json:"ignore_attachments,omitempty" jsonschema:"Take only the text of a message."`
	IgnoreStories     bool   `json:"ignore_stories,omitempty" jsonschema:"Don't pass stories to the agent."`
	chatapi.Proxy
}

// Plugin describes the channel.
func Plugin() sdk.Plugin {
	b := &bot{}
	return sdk.Plugin{
		Name:        "signal",
		Kind:        manifest.Channel,
		Version:     "0.1.0",
		Description: "Chats and groups on Signal, through signal-cli",
		Permissions: manifest.Permissions{Network: true, Data: true},
		Config:      &b.settings,
		Start:       b.start,
		Channel:     b,
		Terms: manifest.ChannelTerms{
			MaxLength: 2000, CountsBytes: true, Markup: manifest.HTML, Edits: true, Typing: true,
			Files: true, MaxFileMB: 14, // A file goes in base64, and signal-cli reads no string of over 20 million characters.
			ChatPerMinute: 60, GroupPerMinute: 60, MentionOnly: true,
			IDs: manifest.Addresses, IDPattern: `\+\d+|[0-9a-f-]{36}`, AllowKey: "allowed_from",
		},
	}
}

type bot struct {
	settings settings
	service  chatapi.Service
	log      hclog.Logger
	notes    chatapi.Notes[waiting]
	edits    edits
}

func (b *bot) start(_ context.Context, env sdk.Env) (err error) {
	s := &b.settings
	if s.HTTPURL, err = chatapi.BaseURL("http_url", s.HTTPURL); err != nil {
		return err
	}
	if err := phone.Need("account", &s.Account); err != nil {
		return err
	}
	s.GroupID = strings.TrimSpace(s.GroupID)
	b.service, err = s.Service("signal-cli")
	b.service.Judge, b.log, b.notes = judge, env.Log, chatapi.Notes[waiting]{Store: env.Store}
	return err
}

// privateOnly is the group_id that leaves out every group.
const privateOnly = "dm"

// watches reports whether group_id takes in a group or, for "", the private chats.
func (s *settings) watches(group string) bool {
	if strings.EqualFold(s.GroupID, privateOnly) {
		return group == ""
	}
	return s.GroupID == "" || groupChat(group) == groupChat(strings.TrimPrefix(s.GroupID, groupPrefix))
}

const groupPrefix = "group:"

// groupChat is a group's id in the alphabet of base64 that has no slash.
func groupChat(id string) string {
	return groupPrefix + strings.NewReplacer("/", "_", "+", "-").Replace(id)
}

func groupOf(chat string) (id string, ok bool) {
	id, ok = strings.CutPrefix(chat, groupPrefix)
	return strings.NewReplacer("_", "/", "-", "+").Replace(id), ok
}
