package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// kind is how a channel that Reef has too is carried over.
type kind struct {
	name string // Reef's.
	// secrets are words such as "botToken:bot_token:TELEGRAM_BOT_TOKEN", where the variable serves the default account.
	secrets string
	keys    string // As for [source.Node.Copy].
	groups  string // The key of its table of groups.
}

func kinds() map[string]kind {
	return map[string]kind{
		"telegram":       {"telegram", "botToken:bot_token:TELEGRAM_BOT_TOKEN", "proxy:http_proxy apiRoot:api_url", "groups"},
		"discord":        {"discord", "token:bot_token:DISCORD_BOT_TOKEN", "proxy:http_proxy", "guilds"},
		"slack":          {"slack", "botToken:bot_token:SLACK_BOT_TOKEN appToken:app_token:SLACK_APP_TOKEN", "", "channels"},
		"mattermost":     {"mattermost", "botToken:bot_token:MATTERMOST_BOT_TOKEN", "baseUrl:url", "groups"},
		"matrix":         {"matrix", "accessToken:access_token:MATRIX_ACCESS_TOKEN", "homeserver userId:user_id proxy:http_proxy", "groups"},
		"feishu":         {"feishu", "appSecret:app_secret encryptKey:encrypt_key verificationToken:verification_token", "appId:app_id connectionMode:receive_mode", "groups"},
		"qqbot":          {"qq", "clientSecret:app_secret:QQBOT_CLIENT_SECRET", "appId:app_id", "groups"},
		"nextcloud-talk": {"nextcloud_talk", "botSecret:webhook_secret:NEXTCLOUD_TALK_BOT_SECRET", "baseUrl:base_url", "rooms"},
		"nostr":          {"nostr", "privateKey:private_key", "", "groups"},
		"irc":            {"irc", "password:server_password nickserv.password:nickserv_password", "host:server port tls nick:nickname username", "groups"},
		"signal":         {"signal", "", "account ignoreAttachments:ignore_attachments ignoreStories:ignore_stories", "groups"},
		"imessage":       {"imessage", "", "dbPath:db_path cliPath:command", "groups"},
		"whatsapp":       {"whatsapp", "", "", "groups"},
	}
}

// account is one bot. It inherits its channel's settings.
type account struct {
	kind
	channel, id string
	shared, own *source.Node
}

func (b *account) at(keys ...string) *source.Node {
	return cmp.Or(b.own.At(keys...), b.shared.At(keys...))
}

func (b *account) String() string {
	if b.id == "default" {
		return "the channel " + b.channel
	}
	return "the account " + b.id + " of " + b.channel
}

func (r *reader) readChannels(ctx context.Context) {
	for channel, shared := range r.config.At("channels").Fields() {
		known, ok := kinds()[channel]
		if channel == "defaults" || channel == "modelByChannel" {
			continue
		} else if !ok {
			shared.Skip()
			r.LeavePeople("the channel "+channel, "Reef has no such channel")
			continue
		}
		var served []*agent
		for _, b := range accounts(known, channel, shared) {
			if a, routed := r.route(b); slices.Contains(served, a) {
				b.own.Skip()
				r.LeavePeople(b.String(), "an agent has one bot on a channel; add a profile for this one with `host agents add`")
			} else {
				served = append(served, a)
				r.readAccount(ctx, a, b, routed)
			}
		}
	}
	owners := r.owners()
	for _, a := range r.Agents {
		source.SetOwn(r.Plan, a, owners, "owner")
	}
}

// owners are those that the config names. Without any, OpenClaw gives that place to the first whose pairing is approved,
// but its earlier versions didn't write that down. Who was first is known only if there was nobody else.
func (r *reader) owners() (owners []string) {
	named := r.config.At("commands", "ownerAllowFrom")
	if people := source.Sorted(r.admitted); named == nil && !r.Shared && len(people) == 1 && slices.Contains(r.approved, people[0]) {
		return people
	}
	for _, entry := range named.Texts() {
		channel, id, _ := strings.Cut(entry, ":")
		name := kinds()[channel].name
		if ids, _ := source.SenderIDs(name, r.senders(channel, []string{id})); len(ids) == 1 {
			owners = append(owners, name+":"+ids[0])
		} else {
			r.Leave("the owner "+entry, "Reef's owner is an id on one channel; link it with `host channel pair`")
		}
	}
	return owners
}

// accounts has the default one first.
func accounts(known kind, channel string, shared *source.Node) (all []*account) {
	named := shared.At("accounts")
	credential, _, _ := strings.Cut(known.secrets, ":")
	if len(named.Keys()) == 0 || named.At("default") == nil && cmp.Or(shared.At(credential), shared.At("tokenFile")) != nil {
		all = append(all, &account{kind: known, channel: channel, id: "default", shared: shared})
	}
	first := cmp.Or(shared.At("defaultAccount").Text(), "default")
	for id, own := range named.Fields() {
		b := &account{kind: known, channel: channel, id: id, shared: shared, own: own}
		if own.SkipKeys("name"); id == first {
			all = slices.Insert(all, 0, b)
		} else {
			all = append(all, b)
		}
	}
	return all
}

// bindings are the matches that apply to an account, each with its agent.
func (r *reader) bindings(b *account, visit func(match *source.Node, to *agent)) {
	for _, binding := range r.config.At("bindings").Items() {
		match := binding.At("match")
		id := cmp.Or(match.At("accountId").Text(), "default")
		if match.At("channel").Text() == b.channel && (id == "*" || strings.EqualFold(id, b.id)) {
			binding.SkipKeys("type", "comment")
			visit(match, r.agent(binding.At("agentId").Text()))
		}
	}
}

func isPartial(match *source.Node) bool {
	return cmp.Or(match.At("peer"), match.At("guildId"), match.At("teamId"), match.At("roles")) != nil
}

// route finds the agent that answers an account as a whole, and whether any does.
func (r *reader) route(b *account) (_ *agent, routed bool) {
	var exact, wide *agent
	r.bindings(b, func(match *source.Node, to *agent) {
		switch {
		case isPartial(match):
		case match.At("accountId").Text() == "*":
			wide = cmp.Or(wide, to)
		default:
			exact = cmp.Or(exact, to)
		}
	})
	needsBinding := r.config.At("agents", "ownership").Text() == "explicit" && len(r.agents) > 1
	return cmp.Or(exact, wide, r.agents[0]), exact != nil || wide != nil || !needsBinding
}

func (r *reader) readAccount(ctx context.Context, a *agent, b *account, routed bool) {
	if b.channel == "feishu" && b.at("domain").Text() == "lark" {
		b.name = "lark"
	}
	table := []string{"channels_config", b.name}
	set := func(value any, key string) { a.Set(value, "channels_config", b.name, key) }
	b.shared.Copy(a.Agent, b.keys, table...)
	b.own.Copy(a.Agent, b.keys, table...)
	for word := range strings.FieldsSeq(b.secrets) {
		names := strings.Split(word+":", ":")
		if secret, err := r.accountSecret(ctx, b, names[0], names[2]); err != nil {
			set(plan.Unreadable(err.Error()), names[1])
		} else if secret != "" {
			set(secret, names[1])
		}
	}
	r.readOddKeys(b, set)
	access := r.access(ctx, a, b)
	access.Enabled = !slices.Contains([]bool{
		routed, b.shared.At("enabled").Bool(true), b.own.At("enabled").Bool(true), r.config.At("plugins", "entries", b.channel, "enabled").Bool(true),
		r.config.At("plugins", "enabled").Bool(true), !slices.Contains(r.config.At("plugins", "deny").Texts(), b.channel),
	}, false)
	if access.Set(a.Agent, b.name); !routed {
		r.Note("No binding gave %s to an agent, so it is brought disabled.", b)
	}
	if guild := b.onlyGuild(); guild != "" {
		set(guild, "guild_id")
	}
}

func (r *reader) accountSecret(ctx context.Context, b *account, key, variable string) (string, error) {
	for _, table := range []*source.Node{b.own, b.shared} {
		file := table.At(key + "File")
		if b.channel == "telegram" {
			file = table.At("tokenFile")
		}
		if file != nil {
			return secretFile(source.Rehome(file.Text(), r.home, ".openclaw"))
		} else if value := table.At(strings.Split(key, ".")...); value != nil {
			return r.secret(ctx, value)
		}
	}
	if variable == "" || b.id != "default" {
		return "", nil
	}
	return r.variables.get(variable), nil
}

// readOddKeys reads those that need more than another name.
func (r *reader) readOddKeys(b *account, set func(value any, key string)) {
	switch b.channel {
	case "signal":
		local := net.JoinHostPort(cmp.Or(b.at("httpHost").Text(), "127.0.0.1"), cmp.Or(b.at("httpPort").Text(), "8080"))
		set(cmp.Or(b.at("httpUrl").Text(), b.at("transport", "url").Text(), "http://"+local), "http_url")
		r.Note("Reef doesn't start signal-cli: run it as a daemon with --http.")
	case "whatsapp":
		r.Leave(fmt.Sprint("the sign-in of ", b), "another program's session can't be reused; run `host channel link whatsapp`")
	case "irc":
		set(b.at("channels").Texts(), "channels")
	case "nostr":
		if relays := b.at("relays").Texts(); len(relays) > 0 {
			set(relays, "relays")
		}
	}
}
