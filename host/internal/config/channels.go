package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

const allowedUsers = "allowed_users"

// ChannelsConfig is the [channels_config] table, apart from the channels' own.
type ChannelsConfig struct {
	MessageTimeoutSecs int     `json:"message_timeout_secs" default:"300" min:"0" max:"86400" jsonschema:"A turn may take this long, at least 30, times max_tool_iterations, at most 4. Waiting for approval doesn't count."`
	MaxConcurrent      int     `json:"max_concurrent" default:"128" min:"1" max:"4096" jsonschema:"Conversations that the daemon works on at once."`
	MaxWaiting         int     `json:"max_waiting" default:"100" min:"1" max:"10000" jsonschema:"Unanswered messages in one conversation. The sender is told that further ones weren't taken."`
	Webhook            Webhook `json:"webhook"`
}

// MessageTimeout is how long a turn of the daemon may take. It grows with the rounds of tool calls that it may have.
func (c *Config) MessageTimeout() time.Duration {
	return time.Duration(max(c.ChannelsConfig.MessageTimeoutSecs, 30)*min(c.Agent.MaxToolIterations, 4)) * time.Second
}

// Webhook is the [channels_config.webhook] table.
type Webhook struct {
	Secret string `json:"secret" secret:"true" jsonschema:"If set, POST /webhook also needs it in X-Webhook-Secret."`
}

// Channel is the keys that every channel's table has. The host acts on them, and the plugin doesn't get them.
type Channel struct {
	Enabled               bool     `json:"enabled" default:"true" jsonschema:"A channel runs while it has a table, unless this is false."`
	Allowed               []string `json:"allowed_users" jsonschema:"Senders' ids or usernames. Empty admits nobody, and * anyone, as a guest."`
	AllowedGroups         []string `json:"allowed_groups" default:"*" jsonschema:"The chat ids of the groups in which it answers. Empty means none, and * all."`
	MentionOnly           bool     `json:"mention_only" jsonschema:"In groups, answer only what is addressed to the bot."`
	BotPrefix             string   `json:"bot_prefix" jsonschema:"Addresses the bot, like a mention. If set, a group's other messages are ignored."`
	FilterToolMessages    bool     `json:"filter_tool_messages" jsonschema:"Don't show what tools are doing."`
	FilterThinking        bool     `json:"filter_thinking" default:"true" jsonschema:"Don't show the model's reasoning."`
	StreamMode            string   `json:"stream_mode" default:"off" enum:"off,partial" jsonschema:"partial shows the reply as a draft while it is written."`
	DraftUpdateIntervalMs int      `json:"draft_update_interval_ms" default:"1000" min:"100" max:"60000" jsonschema:"The least time between edits of a draft or of the tool line."`
	InterruptOnNewMessage bool     `json:"interrupt_on_new_message" jsonschema:"A sender's newer message ends their turn in the same chat. The model still sees both."`

	Plugin *registry.Plugin `json:"-"`
	// Terms are those that its settings choose.
	Terms manifest.ChannelTerms `json:"-"`
}

// On reports whether the channel is set up, and not disabled.
func (c *Channel) On() bool { return c != nil && c.Enabled }

// Sender is someone who writes on a channel.
type Sender struct{ ID, Alias, Handle string }

// Means reports whether an id, as people write it, is a sender's.
func (c *Channel) Means(written string, s Sender) bool {
	canonical := c.Terms.IDs.Canonical
	written = canonical(written)
	return written != "" && (written == canonical(s.ID) || written == canonical(s.Alias))
}

// Names reports whether the allow-list has a sender's id or handle.
func (c *Channel) Names(s Sender) bool {
	return c.On() && slices.ContainsFunc(c.Allowed, func(entry string) bool { return c.Means(entry, s) || c.isHandle(entry, s.Handle) })
}

// Admits is Names, and also true of anyone if the allow-list has "*".
func (c *Channel) Admits(s Sender) bool { return c.Names(s) || c.Names(Sender{ID: "*"}) }

// Hears reports whether the bot takes a group's messages. Its id may be written in any way that a sender's may.
func (c *Channel) Hears(group string) bool {
	return slices.ContainsFunc(c.AllowedGroups, func(entry string) bool { return c.Means(entry, Sender{ID: group}) || c.Means(entry, Sender{ID: "*"}) })
}

// isHandle never takes an id for one: where a service allows it, someone could choose another's id as their handle.
func (c *Channel) isHandle(entry, handle string) bool {
	name, fold := strings.TrimPrefix(strings.TrimSpace(entry), "@"), manifest.Addresses.Canonical
	if len(name) != len(handle) || strings.Trim(handle, "0123456789") == "" || fold(name) != fold(handle) {
		return false
	}
	return c.Terms.IDPattern == "" || !c.Terms.IsID(entry)
}

// OwnerIDs are the owner's identities on a channel, as they are written.
func (c *Config) OwnerIDs(channel string) (ids []string) {
	for _, identity := range c.Owner {
		if id, ok := strings.CutPrefix(identity, channel+":"); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// AllowKey is the key of a channel's allow-list, within its table.
func AllowKey(p *registry.Plugin) string { return cmp.Or(p.Channel.AllowKey, allowedUsers) }

var channelSchema = sync.OnceValue(func() *schema.Schema {
	common, err := schema.For(reflect.TypeFor[Channel](), nil)
	if err != nil {
		panic(err) // Only a mistake in the tags of Channel leads here.
	}
	return common
})

// hostKeys are those that the host adds to a plugin's table.
func hostKeys(p *registry.Plugin) map[string]*schema.Schema {
	if p.Kind != manifest.Channel {
		return nil
	}
	keys := ownCopy(channelSchema()).Properties
	allowList := keys[allowedUsers]
	delete(keys, allowedUsers)
	keys[AllowKey(p)] = allowList
	return keys
}

// Channels are those that have a table in the file, by name. The map is shared.
func (c *Config) Channels() map[string]*Channel { return c.channels() }

func (c *Config) readChannels(catalog *registry.Catalog) map[string]*Channel {
	channels := map[string]*Channel{}
	for _, p := range catalog.Usable() {
		if _, written := tableOf(p).in(c.values); !written || p.Kind != manifest.Channel {
			continue
		}
		table, _ := c.pluginTable(p) // Loading has checked the schema, and the values against it.
		table[allowedUsers] = table[AllowKey(p)]
		terms := p.TermsWith(table)
		channels[p.Name] = &Channel{Plugin: p, Terms: terms, MentionOnly: terms.MentionOnly}
		_ = viaJSON(table, channels[p.Name])
	}
	return channels
}
