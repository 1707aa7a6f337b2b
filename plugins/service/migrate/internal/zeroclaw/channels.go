package zeroclaw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// wasOpen marks a channel whose "*" is left out, so that those who remain don't seem to have been alone.
const wasOpen = "was open"

// adaptChannel puts a channel's later keys in Reef's words, and gives its owner if that is plain.
func (r *reader) adaptChannel(name string, channel table) (owner []string) {
	if name == "webhook" { // In Reef it is a route of the gateway.
		drop(channel, "enabled port")
		return nil
	}
	move(channel, channel, "proxy_url:http_proxy api_base_url:api_url")
	if mode := text(channel, "stream_mode"); mode != "" && mode != "off" {
		channel["stream_mode"] = "partial"
	}
	if take(channel, "session_path") != nil {
		r.Leave("the WhatsApp Web session", "Reef links as a device of its own; run `host channel link whatsapp`")
	}
	adaptGroups(name, channel)

	senders := texts(channel[source.AllowKey(name)])
	if slices.Contains([]string{"discord", "slack", "mattermost"}, name) { // ZeroClaw matches only ids there, and Reef usernames too.
		ids, others := source.SenderIDs(name, senders)
		for _, other := range others {
			if other == "*" {
				ids = append(ids, other)
			} else {
				r.Leave(name+" user "+other, "that is no id, so ZeroClaw admitted nobody by it")
			}
		}
		senders, channel[source.AllowKey(name)] = ids, append([]string{}, ids...)
	}
	if take(channel, wasOpen) != nil {
		return nil
	}
	return source.SoleOwner(name, senders)
}

// adaptGroups leaves in place each rule that Reef has no words for. The applier then disables the channel.
func adaptGroups(name string, channel table) {
	if len(list(channel, "allowed_groups")) == 0 { // That meant all, and in Reef means none.
		delete(channel, "allowed_groups")
	}
	for many, one := range map[string]string{"guild_ids": "guild_id", "channel_ids": "channel_id"} {
		if ids := list(channel, many); len(ids) == 1 && (name != "discord" || one == "guild_id") {
			channel[one] = ids[0]
			delete(channel, many)
		}
	}
	for _, key := range []string{"channel_ids", "group_ids", "allowed_rooms"} {
		ids := texts(channel[key])
		if len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, "#") }) {
			rename(channel, key, "allowed_groups")
		}
	}
	if take(channel, "dm_only") == true || take(channel, "group_policy") == "ignore" {
		channel["allowed_groups"] = []any{}
	}
	if channel["dm_policy"] != "ignore" {
		delete(channel, "dm_policy")
	}
}

// channelsOf gives the channels of an agent in the third layout, where each has an alias and its people are in peer groups.
func (r *reader) channelsOf(config, agent table, bound map[string]bool) table {
	channels := table{}
	for _, ref := range texts(take(agent, "channels")) {
		name, alias, _ := strings.Cut(ref, ".")
		written := sub(config, "channels", name, cmp.Or(alias, "default"))
		if written == nil || channels[name] != nil || bound[name+"."+cmp.Or(alias, "default")] {
			continue
		}
		bound[name+"."+cmp.Or(alias, "default")] = true
		channel := clone(written)
		channel["enabled"] = written["enabled"] == true && agent["enabled"] != false
		if name != "webhook" {
			r.setPeers(config, channel, name, ref)
		}
		channels[name] = channel
	}
	return channels
}

func (r *reader) setPeers(config, channel table, name, ref string) {
	peers := []any{}
	var admitted, ignored []string
	for _, group := range sub(config, "peer_groups") {
		if on := text(asTable(group), "channel"); on == name || on == ref {
			admitted, ignored = append(admitted, texts(asTable(group)["external_peers"])...), append(ignored, texts(asTable(group)["ignore"])...)
		}
	}
	for _, peer := range source.Sorted(admitted) {
		if peer == "*" && len(ignored) > 0 {
			channel[wasOpen] = true
			r.LeavePeople(`"*" on `+ref, "Reef can't admit everyone but those whom a peer group ignores")
		} else if !slices.ContainsFunc(ignored, func(other string) bool {
			return strings.EqualFold(strings.TrimPrefix(other, "@"), strings.TrimPrefix(peer, "@"))
		}) {
			peers = append(peers, peer)
		}
	}
	channel[source.AllowKey(name)] = peers
}
