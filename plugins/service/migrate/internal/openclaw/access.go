package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// access maps an account's policies to Reef's one list of senders, which is that of its private chats.
// A group is kept only if all of those could write there.
func (r *reader) access(ctx context.Context, a *agent, b *account) source.Access {
	listed := r.senders(b.channel, cmp.Or(b.at("allowFrom"), b.at("dm", "allowFrom")).Texts())
	access := source.Access{Senders: r.privateSenders(ctx, b, listed)}
	r.admitted = append(r.admitted, b.identities(access.Senders)...)
	access.Groups, access.MentionOnly = r.groups(b, access.Senders, listed)
	if mode := a.setting("sandbox", "mode").Text(); mode == "non-main" {
		access.Groups = nil // There the agent had a sandbox's rights only.
	}
	r.bindings(b, func(match *source.Node, to *agent) {
		if isPartial(match) && to != a {
			r.withhold(b, match, &access)
		}
	})
	if !slices.Contains(access.Groups, "*") && b.channel != "nostr" {
		r.Enforced = append(r.Enforced, fmt.Sprintf("On %s, %s answers in no group but those of allowed_groups: [%s]", b.name, a.name, strings.Join(access.Groups, ", ")))
	}
	return access
}

func (r *reader) privateSenders(ctx context.Context, b *account, listed []string) []string {
	policy := cmp.Or(b.at("dmPolicy").Text(), b.at("dm", "policy").Text(), "pairing")
	if !slices.Contains([]string{"pairing", "allowlist", "open"}, policy) || !b.at("dm", "enabled").Bool(true) {
		r.LeavePeople(fmt.Sprint("the allow-lists of ", b), "its private chats were off, and Reef can't admit someone to groups alone")
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(listed), func(entry string) bool { return entry == "*" })
	if policy == "pairing" {
		paired := r.senders(b.channel, r.paired(ctx, b))
		entries, r.approved = append(entries, paired...), append(r.approved, b.identities(paired)...)
	}
	ids, others := source.SenderIDs(b.name, entries)
	if len(others) > 0 {
		r.LeavePeople(fmt.Sprintf("%s in the allow-list of %s", strings.Join(others, ", "), b), "Reef needs the sender's id; admit them with `host channel pair "+b.name+" --member`")
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		rules := cmp.Or(b.at("direct", id), b.at("direct", "*"))
		narrowed := isNarrowed(rules) || rules.At("dmPolicy") != nil || rules.At("allowFrom") != nil
		if narrowed {
			r.LeavePeople(fmt.Sprintf("%s in the allow-list of %s", id, b), "Reef has no rules for one private chat")
		}
		return narrowed
	})
	r.Shared = r.Shared || slices.Contains(listed, "*")
	if policy == "open" && slices.Contains(listed, "*") && b.at("direct") == nil {
		ids = append(ids, "*")
	}
	return ids
}

// identities writes an account's senders as the key owner takes them.
func (b *account) identities(senders []string) (all []string) {
	for _, sender := range senders {
		all = append(all, b.name+":"+sender)
	}
	return all
}

// senders gives plain ids for a list's entries, and the members of the access groups that it names.
func (r *reader) senders(channel string, entries []string) (ids []string) {
	for _, entry := range entries {
		members := []string{entry}
		if name, isGroup := strings.CutPrefix(entry, "accessGroup:"); isGroup {
			if group := r.config.At("accessGroups", name); group.At("type").Text() == "message.senders" {
				members = append(group.At("members", channel).Texts(), group.At("members", "*").Texts()...)
			}
		}
		for _, id := range members {
			for _, prefix := range []string{channel + ":", "tg:", "user:", "uuid:", "<@!", "<@"} {
				if id = strings.TrimSpace(id); len(id) > len(prefix) && strings.EqualFold(id[:len(prefix)], prefix) {
					id = strings.TrimSuffix(id[len(prefix):], ">")
				}
			}
			if channel == "slack" && strings.ContainsAny(id, "0123456789") { // The pairing store keeps them in small letters.
				id = strings.ToUpper(id)
			}
			ids = append(ids, id)
		}
	}
	return ids
}

// paired are the senders whose requests were approved.
func (r *reader) paired(ctx context.Context, b *account) (entries []string) {
	if r.state != nil && r.state.Has(ctx, "channel_pairing_allow_entries") { // OpenClaw then ignores the files.
		r.each(ctx, r.state, "channel_pairing_allow_entries", "WHERE channel_key = ? AND account_id = ?", func(row source.Row) {
			entries = append(entries, row["entry"])
		}, b.channel, strings.ToLower(b.id))
		return entries
	}
	names := []string{b.channel + "-" + strings.ToLower(b.id)}
	if b.id == "default" {
		names = append(names, b.channel)
	}
	for _, name := range names {
		entries = append(entries, source.OptionalTree(r.Plan, filepath.Join(r.home, "credentials", name+"-allowFrom.json")).At("allowFrom").Texts()...)
	}
	return entries
}

// isNarrowed reports whether a chat is off, or has rules that Reef can't hold one chat to.
func isNarrowed(rules *source.Node) bool {
	narrowing := func(key string) bool { return rules.At(key) != nil }
	return !rules.At("enabled").Bool(true) || !rules.At("allow").Bool(true) || rules.At("groupPolicy").Text() == "disabled" ||
		slices.ContainsFunc([]string{"tools", "toolsBySender", "roles", "agentId"}, narrowing) ||
		slices.ContainsFunc(rules.At("topics").Keys(), func(id string) bool {
			return isNarrowed(rules.At("topics", id)) || rules.At("topics", id, "allowFrom") != nil
		})
}

// onlyGuild is the one Discord server that a bot listened in, if it had no list of channels there.
func (b *account) onlyGuild() string {
	if ids := b.at("guilds").Keys(); b.channel == "discord" && len(ids) == 1 && b.at("guilds", ids[0], "channels") == nil && strings.Trim(ids[0], "0123456789") == "" {
		return ids[0]
	}
	return ""
}

// groupRules gives each group's rules, the widest first. "*" stands for those that aren't named.
func (b *account) groupRules() map[string][]*source.Node {
	rules := map[string][]*source.Node{}
	for id, group := range cmp.Or(b.at(b.groups), b.at("rooms")).Fields() {
		switch {
		case b.channel != "discord":
			rules[id] = []*source.Node{b.at(b.groups, "*"), group}
		case id == b.onlyGuild():
			rules["*"] = []*source.Node{group}
		case group.At("channels") == nil:
			rules["server "+id] = []*source.Node{group}
		}
		for channel, own := range group.At("channels").Fields() {
			if channel == "*" {
				channel = "server " + id
			}
			rules[channel] = []*source.Node{group, own}
		}
	}
	return rules
}

func (r *reader) groups(b *account, senders, listed []string) (kept []string, mentionOnly bool) {
	policy := cmp.Or(b.at("groupPolicy").Text(), r.config.At("channels", "defaults", "groupPolicy").Text(), "allowlist")
	admitted := listed
	if own := b.at("groupAllowFrom"); own != nil {
		admitted = r.senders(b.channel, own.Texts())
	} else if b.channel == "discord" || b.channel == "slack" || policy == "open" {
		admitted = []string{"*"}
	}
	rules := b.groupRules()
	if policy != "open" && policy != "allowlist" {
		return nil, true
	} else if policy == "open" && len(rules) == 0 {
		rules["*"] = nil
	}
	hasOthers := func(writers []string) bool {
		return slices.ContainsFunc(writers, func(writer string) bool { return !slices.Contains(senders, writer) })
	}
	r.Shared = r.Shared || b.at("groupAllowFrom") != nil && hasOthers(admitted)
	all, mention := true, b.at("requireMention").Bool(true)
	for _, id := range slices.Sorted(maps.Keys(rules)) {
		writers, needsMention := admitted, mention
		for _, layer := range rules[id] {
			if own := cmp.Or(layer.At("allowFrom"), layer.At("users")); own != nil {
				writers = r.senders(b.channel, own.Texts())
			}
			needsMention = layer.At("requireMention").Bool(needsMention)
		}
		r.Shared = r.Shared || hasOthers(writers)
		outsider := !slices.Contains(writers, "*") && slices.ContainsFunc(senders, func(s string) bool { return !slices.Contains(writers, s) })
		if outsider || slices.ContainsFunc(rules[id], isNarrowed) || strings.HasPrefix(id, "server ") {
			all = false
			r.Leave(fmt.Sprintf("the group %s of %s", id, b), "it was off, had rules of its own or admitted fewer than the private chats; to answer there, add its id to allowed_groups")
		} else {
			kept, mentionOnly = append(kept, id), mentionOnly || needsMention
		}
	}
	if !all || b.channel == "slack" && !b.at("dm", "groupEnabled").Bool(false) { // To Reef, a chat of several people is a group too.
		kept = slices.DeleteFunc(kept, func(id string) bool { return id == "*" })
	}
	return kept, mentionOnly || len(kept) == 0
}

// withhold keeps from an agent the chats that a binding gave to another, which may have had fewer rights.
func (r *reader) withhold(b *account, match *source.Node, access *source.Access) {
	kind, id := match.At("peer", "kind").Text(), match.At("peer", "id").Text()
	matches := func(entry string) bool {
		return id == "" || id == "*" || entry == "*" || strings.EqualFold(strings.TrimPrefix(entry, "+"), strings.TrimPrefix(id, "+"))
	}
	private := kind == "direct" || kind == "dm"
	if private || match.At("teamId") != nil && kind == "" {
		access.Senders = slices.DeleteFunc(access.Senders, matches)
	}
	if id, _, _ = strings.Cut(id, ":topic:"); !private {
		access.Groups = slices.DeleteFunc(access.Groups, matches)
	}
	match.Skip()
	r.LeavePeople(fmt.Sprintf("the binding of %s on %s", cmp.Or(id, match.At("guildId").Text(), match.At("teamId").Text()), b),
		"in Reef a bot belongs to one agent, so those chats are no longer answered; give the other agent a bot of its own")
}
