package apply

import (
	"fmt"
	"slices"
	"strings"
)

// channel gives the source's settings of one, or nil.
func (a *agent) channel(name string) *unit { return findUnit(a.units, channels+"."+name) }

// allowList is whom a channel's settings admit.
func (u *unit) allowList() (senders []any) {
	for _, l := range u.leaves {
		if name := l.key[len(l.key)-1]; strings.HasPrefix(name, "allowed_") && name != "allowed_groups" {
			list, _ := l.value.([]any)
			senders = append(senders, list...)
		}
	}
	return senders
}

func (u *unit) isDisabled() bool {
	return slices.ContainsFunc(u.leaves, func(l leaf) bool { return len(l.key) == 3 && l.key[2] == "enabled" && l.value == false })
}

// newOwner has the plan's owner on the channels that this run brings. A home that has an owner gets no other.
func (a *agent) newOwner() *unit {
	planned := findUnit(a.units, "owner")
	if planned == nil {
		return nil
	}
	all, _ := planned.leaves[0].value.([]any)
	identities := slices.DeleteFunc(slices.Clone(all), func(identity any) bool {
		name, _, _ := strings.Cut(fmt.Sprint(identity), ":")
		return a.channel(name) == nil || !a.channel(name).fresh
	})
	switch {
	case len(identities) == 0:
		return nil
	case findUnit(a.held, "owner") != nil || a.recall(planned.thing()) != "":
		a.keep(planned.thing(), reefsOwn)
		return nil
	}
	planned.leaves[0].value = identities
	return planned
}

// tellOfChannels says who is answered on each channel that this run brings.
func (a *agent) tellOfChannels() {
	var owners []any
	if u := findUnit(a.units, "owner"); u != nil && u.fresh {
		owners, _ = u.leaves[0].value.([]any)
	}
	for _, u := range a.units {
		name, isChannel := strings.CutPrefix(u.name, channels+".")
		if s, _ := lookup(a.schema(), []string{channels, name, "enabled"}); !isChannel || !u.fresh || s == nil {
			continue
		}
		pair := a.command("channel pair " + name)
		owner := slices.IndexFunc(owners, func(identity any) bool { return strings.HasPrefix(fmt.Sprint(identity), name+":") })
		switch senders := u.allowList(); {
		case u.isDisabled():
			a.note("%s is disabled. To switch it on, run %s.", name, a.command("config set "+u.name+".enabled true"))
			continue
		case len(senders) == 0:
			a.note("%s admits nobody yet. To link your chat, run %s.", name, pair)
		case owner >= 0:
			a.note("%s is the owner, who has your private files and memories, and answers approvals. The key `owner` changes that.", owners[owner])
		default:
			a.note("On %s, those in the allow-list are members, without your private files and memories. To link your own chat, run %s.", name, pair)
		}
		if slices.Contains(u.allowList(), any("*")) {
			a.note(`On %s, "*" admits anyone as a guest, who has only autonomy.guest_tools.`, name)
		}
		a.note("Stop %s before you start Reef's daemon: two programs can't share a bot, and both would run the jobs.", a.report.Product)
	}
}
