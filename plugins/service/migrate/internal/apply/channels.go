package apply

import (
	"slices"
	"strings"
)

// channel gives the source's settings of one, or nil.
func (a *agent) channel(name string) *unit { return findUnit(a.units, channels+"."+name) }

func (a *agent) isChannel(u *unit) bool {
	name, inChannels := strings.CutPrefix(u.name, channels+".")
	s, _ := lookup(a.schema(), []string{channels, name, "enabled"})
	return inChannels && s != nil && name != "webhook"
}

func (u *unit) isDisabled() bool {
	return slices.ContainsFunc(u.leaves, func(l leaf) bool { return len(l.key) == 3 && l.key[2] == "enabled" && l.value == false })
}

// tellOfChannels says who is answered on each channel that this run brings.
func (a *agent) tellOfChannels() {
	for _, u := range a.units {
		if !u.fresh || !a.isChannel(u) {
			continue
		}
		name := strings.TrimPrefix(u.name, channels+".")
		pair := a.command("channel pair " + name)
		senders := allowList(u.leaves)
		owner := slices.IndexFunc(senders, func(sender string) bool { return a.isOwner(name + ":" + sender) })
		switch {
		case u.isDisabled():
			a.note("%s is disabled. To switch it on, run %s.", name, a.command("config set "+u.name+".enabled true"))
			continue
		case len(senders) == 0:
			a.note("%s admits nobody yet. To link your chat, run %s.", name, pair)
		case owner >= 0:
			a.note("%s:%s is the owner, who has your private files and memories, and answers approvals. The key `owner` changes that.", name, senders[owner])
		case slices.Equal(senders, []string{"*"}):
			a.note("On %s you are a guest too, until you link your chat with %s.", name, pair)
		default:
			a.note("On %s, those in the allow-list are members, without your private files and memories. To link your own chat, run %s.", name, pair)
		}
		if slices.Contains(senders, "*") {
			a.note(`On %s, "*" admits anyone as a guest, who has only autonomy.guest_tools.`, name)
		}
		a.note("Stop %s before you start Reef's daemon: two programs can't share a bot, and both would run the jobs.", a.report.Product)
	}
}
