package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

const ownerKey = "owner"

// admitsOthers reports whether anyone but its owner could write to one of the source's agents.
func admitsOthers(p *plan.Plan) bool {
	return p.Shared || slices.ContainsFunc(p.Agents, func(a *plan.Agent) bool {
		written := tree(a.Settings)
		all, _ := written[channels].(table)
		for name, channel := range all {
			for _, sender := range allowList(flatten([]string{name}, channel)) {
				if !slices.Contains(texts(written[ownerKey]), name+":"+sender) {
					return true
				}
			}
		}
		return false
	})
}

// allowList is whom a channel's settings admit.
func allowList(channel []leaf) (senders []string) {
	for _, l := range channel {
		if name := l.key[len(l.key)-1]; strings.HasPrefix(name, "allowed_") && name != "allowed_groups" {
			senders = append(senders, texts(l.value)...)
		}
	}
	return senders
}

// servedOthers reports whether something of the agent's may come from a person who isn't its owner in Reef.
func (a *agent) servedOthers() bool {
	return a.shared || !covers(a.inForce(ownerKey), a.written[ownerKey])
}

func (a *agent) isOwner(identity string) bool {
	return slices.Contains(texts(a.inForce(ownerKey)), identity)
}

// bringPeople lets them in only together with the limits that they were under.
func (a *agent) bringPeople(ctx context.Context, units []*unit) error {
	if a.unmet = a.unmetLimits(); len(a.unmet) > 0 {
		units = slices.DeleteFunc(units, func(u *unit) bool { return !a.shut(u) })
		a.note("For the agent %s, Reef is less strict than the source in %s. So channels come disabled, jobs paused, and nobody becomes the owner. "+
			"Set those with %s, or accept Reef's; then switch each channel on, and link your chat with %s.",
			a.id, strings.Join(a.unmet, ", "), a.command("config set"), a.command("channel pair NAME"))
	}
	fresh, err := a.judgeUnits(units)
	if err != nil {
		return err
	}
	if owner := a.newOwner(); owner != nil {
		fresh = append(fresh, owner)
	}
	err = a.writeUnits(ctx, fresh)
	a.tellOfChannels()
	return err
}

// letsIn reports whether a unit admits people or clients.
func (u *unit) letsIn() bool { return u.name == "gateway" || strings.HasPrefix(u.name, channels+".") }

// shut keeps a unit that lets people in from doing so, since the limits that they were under don't hold. It is false if the unit must stay behind.
func (a *agent) shut(u *unit) bool {
	switch {
	case a.isChannel(u):
		u.disable()
	case u.name == "gateway" || u.name == channels+".webhook":
		a.leave(u.thing(), "it would let clients in without the source's limits")
		return false
	}
	return true
}

func (u *unit) disable() {
	off := leaf{append(strings.Split(u.name, "."), "enabled"), false}
	u.leaves = append(slices.DeleteFunc(u.leaves, func(l leaf) bool { return l.name() == off.name() }), off)
}

// newOwner has the plan's owner on the channels that this run brings. A home that has an owner gets no other.
func (a *agent) newOwner() *unit {
	planned := findUnit(a.units, ownerKey)
	if planned == nil || len(a.unmet) > 0 {
		return nil
	}
	identities := slices.DeleteFunc(texts(planned.leaves[0].value), func(identity string) bool {
		name, _, _ := strings.Cut(identity, ":")
		return a.channel(name) == nil || !a.channel(name).fresh
	})
	switch held := findUnit(a.held, ownerKey); {
	case len(identities) == 0:
		return nil
	case held != nil && saysAnything(held.leaves[0].value) || a.recall(planned.thing()) != "":
		a.keep(planned.thing(), reefsOwn)
		return nil
	case a.id == defaultAgent && a.config.lendsOwner():
		a.leave(planned.thing(), "Reef's profiles that have channels would get that owner too")
		return nil
	}
	planned.leaves[0].value, planned.fresh = plain(identities), true
	return planned
}

// lendsOwner reports whether a profile that has channels takes its owner from the top level.
func (c *reefConfig) lendsOwner() bool {
	profiles, _ := c.written["profiles"].(table)
	for _, own := range profiles {
		if valueAt(own, channels) != nil && valueAt(own, ownerKey) == nil {
			return true
		}
	}
	return false
}

// holdHeartbeat switches off one whose tasks would get more rights than they had.
func (a *agent) holdHeartbeat(u *unit) {
	if why := a.whyWait(false); why != "" && valueAt(a.written, "heartbeat", "enabled") == true {
		if u.disable(); a.recall(u.thing()) == "" {
			a.note("The heartbeat is off, since %s. Read HEARTBEAT.md, and then run %s.", why, a.command("config set heartbeat.enabled true"))
		}
	}
}

// whyWait says why a task shouldn't run with the owner's rights until they have seen it, or is "".
func (a *agent) whyWait(byOwner bool) string {
	switch {
	case len(a.unmet) > 0:
		return "the source's limits don't all hold"
	case !byOwner && a.servedOthers():
		return "someone who isn't the owner here may have set it, and it would have the owner's tools and memories"
	}
	return ""
}
