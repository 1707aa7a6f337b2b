// Command reef-discord is the channel that makes Reef a Discord bot.
package main

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"unicode"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	version   = "0.1.0"
	maxLength = 2000
	maxFileMB = 10
)

func main() { sdk.Main(plugin()) }

type settings struct {
	BotToken string `json:"bot_token,omitempty" secret:"true" ask:"true" jsonschema:"From the Bot page at discord.com/developers/applications"`
	// GuildID has no type in the schema, since people write an id as a number or as a string.
	GuildID      any    `json:"guild_id,omitempty" jsonschema:"The only server to listen in"`
	ListenToBots bool   `json:"listen_to_bots,omitempty" jsonschema:"Also take the messages of other bots and of webhooks."`
	APIURL       string `json:"api_url,omitempty" default:"https://discord.com/api/v10" jsonschema:"Replaces the service's address."`
	chatapi.Proxy
}

type guildSetting snowflake

func (g *guildSetting) UnmarshalJSON(data []byte) error {
	if (*snowflake)(g).UnmarshalJSON(data) != nil {
		return errors.New("guild_id must have only digits: turn on Developer Mode in Discord, and use Copy Server ID")
	}
	return nil
}

type bot struct {
	settings
	guild snowflake // Zero is any.
	api   *api
	log   hclog.Logger
	dms   sync.Map // The direct chat with each user, once it has been opened.
}

func plugin() sdk.Plugin {
	b := &bot{}
	b.GuildID = (*guildSetting)(&b.guild) // Decoding fills this, where it would otherwise round the id to a float.
	return sdk.Plugin{
		Name:        "discord",
		Kind:        manifest.Channel,
		Version:     version,
		Description: "Chats as a Discord bot",
		Permissions: manifest.Permissions{Network: true},
		Config:      &b.settings,
		ConfigEnv:   map[string][]string{"bot_token": {"DISCORD_BOT_TOKEN"}},
		Start:       b.start,
		Channel:     b,
		// It isn't Idempotent: Discord remembers a nonce for only "the past few minutes".
		Terms: manifest.ChannelTerms{
			MaxLength: maxLength, Markup: manifest.ChatMarkdown, MaxFileMB: maxFileMB,
			Edits: true, Buttons: true, Files: true, Typing: true, IDPattern: `\d+`, HandlePattern: `.{2,32}(#\d{4})?`,
			PerSecond: 50, ChatPerMinute: 60, GroupPerMinute: 60,
		},
	}
}

func (b *bot) start(_ context.Context, env sdk.Env) error {
	token := strings.TrimPrefix(strings.TrimSpace(b.BotToken), "Bot ")
	if token == "" {
		return reefv1.Failf(unauthorized, "bot_token isn't set: add it to [channels_config.discord] in config.toml")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return reefv1.Failf(unauthorized, "bot_token has a character that no token has: %s", fixToken)
	}
	base, err := url.Parse(strings.TrimRight(b.APIURL, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return errors.New("api_url isn't a URL: write it like https://discord.com/api/v10")
	}
	if base.Path == "" {
		base.Path = "/api/v" + apiVersion
	}
	service, err := b.Service("Discord", token)
	if err != nil {
		return err
	}
	b.api, b.log = newAPI(service, base.String(), token), env.Log
	b.setUpLibrary()
	return nil
}

// hears reports whether the bot listens in a server. A direct message has none.
func (b *bot) hears(guild snowflake) bool {
	return guild == 0 || b.guild == 0 || guild == b.guild
}
