package picoclaw

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

const channels = "channels_config"

// channelKeys has for each channel its secrets, of which the first is needed, and its other keys. Each is "theirs:ours".
func channelKeys() map[string][2]string {
	return map[string][2]string{
		"telegram": {"token:bot_token", "base_url:api_url proxy:http_proxy"},
		"discord":  {"token:bot_token", "proxy:http_proxy"},
		"slack":    {"bot_token:bot_token app_token:app_token"},
		"matrix":   {"access_token:access_token", "homeserver user_id"},
		"feishu":   {"app_secret:app_secret encrypt_key:encrypt_key verification_token:verification_token", "app_id"},
		"dingtalk": {"client_secret:client_secret", "client_id"},
		"qq":       {"app_secret:app_secret", "app_id send_markdown:markdown_enabled"},
		"irc":      {"password:server_password nickserv_password:nickserv_password sasl_password:sasl_password", "nick:nickname user:username tls"},
		"whatsapp": {},
	}
}

func (r *reader) readChannels() {
	type place struct {
		agent *plan.Agent
		kind  string
	}
	taken := map[place]bool{}
	all := cmp.Or(r.config.At("channel_list"), r.config.At("channels"))
	for name, channel := range all.Fields() {
		settings := cmp.Or(channel.At("settings"), channel) // Before version 3 they are beside the common keys.
		kind := strings.TrimSuffix(cmp.Or(channel.At("type").Text(), name), "_native")
		keys, known := channelKeys()[kind]
		needed, _, _ := strings.Cut(keys[0], ":")
		agent, divided := r.agentOf(name)
		switch enabled := channel.At("enabled").Bool(false); {
		case !enabled && settings.At(needed).Text() == "":
			channel.Skip()
		case !known:
			channel.Skip()
			r.Shared = r.Shared || kind != "pico" // That one is its own console.
			r.Leave("channel "+name, "Reef has no such channel")
		case taken[place{agent, kind}]:
			channel.Skip()
			r.LeavePeople("channel "+name, "an agent has one channel of each kind; give it to another with `host agents add`")
		default:
			taken[place{agent, kind}] = true
			if kind == "feishu" && settings.At("is_lark").Bool(false) {
				kind = "lark"
			}
			r.setChannel(agent, kind, keys, settings)
			r.setAccess(agent, kind, channel, enabled && !divided)
		}
	}
	for agent, owners := range r.owners {
		agent.Set(owners, "owner")
	}
}

// agentOf follows the rules that give a whole channel to an agent. Reef has none for a part of one.
func (r *reader) agentOf(channel string) (agent *plan.Agent, divided bool) {
	for _, rule := range slices.Concat(r.config.At("agents", "dispatch", "rules").Items(), r.config.At("bindings").Items()) {
		when := cmp.Or(rule.At("when"), rule.At("match"))
		rule.Skip()
		if on := when.At("channel").Text(); on != "" && !strings.EqualFold(on, channel) {
			continue
		}
		narrow := slices.ContainsFunc(when.Keys(), func(key string) bool {
			return key != "channel" && (when.At(key).Keys() != nil || !slices.Contains([]string{"", "*", "default"}, when.At(key).Text()))
		})
		if divided = divided || narrow; !narrow {
			agent = cmp.Or(agent, r.ids[strings.ToLower(cmp.Or(rule.At("agent").Text(), rule.At("agent_id").Text()))])
		}
	}
	if divided {
		r.Leave("the dispatch rules of "+channel, "in Reef one agent answers all of a channel, so it is brought disabled")
	}
	return cmp.Or(agent, r.Agents[0]), divided
}

func (r *reader) setChannel(agent *plan.Agent, kind string, keys [2]string, settings *source.Node) {
	for pair := range strings.FieldsSeq(keys[0]) {
		theirs, ours, _ := strings.Cut(pair, ":")
		agent.Set(r.secret(settings.At(theirs)), channels, kind, ours)
	}
	settings.Copy(agent, keys[1], channels, kind)
	if settings.At("streaming", "enabled").Bool(false) {
		agent.Set("partial", channels, kind, "stream_mode")
	}
	switch kind {
	case "irc":
		server := settings.At("server").Text()
		if host, port, err := net.SplitHostPort(server); err == nil {
			number, _ := strconv.Atoi(port)
			server = host
			agent.Set(number, channels, kind, "port")
		}
		agent.Set(object{"server": server, "channels": settings.At("channels").Texts()}, channels, kind)
	case "whatsapp":
		r.Leave("the WhatsApp session", "Reef links as a device of its own; run `host channel link whatsapp`")
	}
}

func (r *reader) setAccess(agent *plan.Agent, kind string, channel *source.Node, enabled bool) {
	entries := channel.At("allow_from").Texts()
	if one := channel.At("allow_from").Text(); one != "" {
		entries = append(entries, one)
	}
	if len(entries) == 0 {
		r.Shared = true
		r.Enforced = append(r.Enforced, "The empty allow_from of "+kind+" let everyone in. In Reef it admits nobody")
	}
	trigger := channel.At("group_trigger")
	prefixes := trigger.At("prefixes").Texts()
	access := source.Access{Senders: r.senders(kind, entries), Groups: []string{"*"}, Enabled: enabled}
	access.MentionOnly = trigger.At("mention_only").Bool(false) || channel.At("mention_only").Bool(false) || channel.At("settings", "mention_only").Bool(false)
	access.Set(agent, kind)
	if len(prefixes) > 0 {
		agent.Set(prefixes[0], channels, kind, "bot_prefix")
	}
	if len(access.Senders) == len(entries) {
		r.owners[agent] = append(r.owners[agent], source.SoleOwner(kind, access.Senders)...)
	}
}

// senders reads "ID", "CHANNEL:ID", "ID|USERNAME" and "@USERNAME". PicoClaw takes no other word for a username, and Reef would.
func (r *reader) senders(kind string, entries []string) (senders []string) {
	for _, entry := range entries {
		id, _, _ := strings.Cut(strings.TrimSpace(entry), "|")
		if channel, rest, found := strings.Cut(id, ":"); found && strings.EqualFold(channel, strings.Replace(kind, "lark", "feishu", 1)) {
			id = rest
		}
		if kind == "whatsapp" {
			id = strings.TrimSuffix(id, "@s.whatsapp.net")
		}
		if ids, _ := source.SenderIDs(kind, []string{id}); len(ids) > 0 || id == "*" || strings.HasPrefix(id, "@") || kind == "dingtalk" {
			senders = append(senders, id)
		} else {
			r.LeavePeople(kind+" user "+entry, "that is no id on this channel; admit them with `host channel allow`")
		}
	}
	return senders
}
