package apply

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/schema"
)

const (
	channels     = "channels_config"
	providerUnit = "the provider with its model and key"
)

// unit is settings that make sense only together. Mixed with Reef's own, they
// could send one service's key to another, or admit one bot's people to another.
type unit struct {
	name   string
	leaves []leaf
	// fresh says that this run brings it.
	fresh bool
}

func (u *unit) thing() thing { return thing{settings, u.name} }

func unitOf(key []string) string {
	const (
		provider = "default_provider default_model api_key api_url api_path extra_headers"
		loose    = "agent agents autonomy channels_config cost envs memory model_providers plugins reliability security skills"
	)
	switch name := strings.Join(key[:min(len(key), 2)], "."); {
	case slices.Contains(strings.Fields(provider), key[0]), name == "reliability.api_keys":
		return providerUnit
	case strings.HasPrefix(name, "memory.embedding_"):
		return "memory.embedding_*"
	case slices.Contains(strings.Fields(loose), key[0]):
		return name
	}
	return key[0]
}

func group(leaves []leaf) (units []*unit) {
	for _, l := range leaves {
		if findUnit(units, unitOf(l.key)) == nil {
			units = append(units, &unit{name: unitOf(l.key)})
		}
		u := findUnit(units, unitOf(l.key))
		u.leaves = append(u.leaves, l)
	}
	return units
}

func findUnit(units []*unit, name string) *unit {
	if i := slices.IndexFunc(units, func(u *unit) bool { return u.name == name }); i >= 0 {
		return units[i]
	}
	return nil
}

// mark is "" for no unit. It has no secret in it, since Reef shows none to compare.
func (a *agent) mark(u *unit) string {
	if u == nil {
		return ""
	}
	values := table{}
	for _, l := range u.leaves {
		s, _ := lookup(a.schema(), l.key)
		values[l.name()] = withoutSecrets(s, l.value, a.isSecret(l))
	}
	return digest(values)
}

func withoutSecrets(s *schema.Schema, value any, secret bool) any {
	if secret || s == nil {
		return true
	}
	return schema.WithoutSecrets(s, plain(value)) // That is a copy.
}

func (a *agent) isSecret(l leaf) bool {
	_, secret := lookup(a.schema(), l.key)
	return secret
}

func (a *agent) schema() *schema.Schema {
	if a.isMain {
		return a.config.schema
	}
	return a.config.profileSchema()
}

// bringSettings writes what others rest on first: addresses before the keys for them, and limits before the people under them.
func (a *agent) bringSettings(ctx context.Context) error {
	a.units, a.held = a.planUnits(), group(a.config.chosen(a.id))
	var addresses, rest, people, heartbeat []*unit
	for _, u := range a.units {
		switch {
		case u.name == ownerKey:
		case u.name == "heartbeat":
			heartbeat = append(heartbeat, u)
		case u.letsIn():
			people = append(people, u)
		case strings.HasPrefix(u.name, "model_providers."):
			addresses = append(addresses, u)
		default:
			rest = append(rest, u)
		}
	}
	for _, units := range [][]*unit{addresses, rest} {
		if err := a.bringUnits(ctx, units); err != nil {
			return err
		}
	}
	if err := a.bringPeople(ctx, people); err != nil {
		return err
	}
	for _, u := range heartbeat {
		a.holdHeartbeat(u)
	}
	return a.bringUnits(ctx, heartbeat)
}

func (a *agent) bringUnits(ctx context.Context, units []*unit) error {
	fresh, err := a.judgeUnits(units)
	if err != nil {
		return err
	}
	return a.writeUnits(ctx, fresh)
}

// planUnits are the source's settings that Reef has keys for.
func (a *agent) planUnits() []*unit {
	f := &fitter{hide: a.report.Hide}
	a.written = tree(a.Settings)
	delete(a.written, "profiles")
	a.fitted, _ = f.fit(nil, a.schema(), a.written, false).(table)
	for _, key := range f.lacking {
		it := thing{settings, strings.Join(key, ".")}
		channel, inChannel := valueAt(a.fitted, key[:min(len(key), 2)]...).(table)
		switch homes, _ := lookup(a.config.schema, key); {
		case homes != nil:
			a.leave(it, "in Reef that holds for all agents, and is taken from the main one")
		case key[0] == channels && len(key) == 2:
			a.leave(it, "Reef has no such channel or setting; see `host channel list`")
		case key[0] == channels && inChannel && mayRestrict(key[2]) && key[1] != "webhook":
			channel["enabled"] = false
			a.leave(it, "Reef has no such setting. It may have kept people out, so the channel is brought disabled")
		case limitsTools(key):
			a.lostLimits = append(a.lostLimits, it.name)
			fallthrough
		default:
			a.leave(it, "Reef has no such setting")
		}
	}
	return group(slices.DeleteFunc(flatten(nil, a.fitted), a.goesWithoutSaying))
}

// goesWithoutSaying spares the file the many defaults that the products write out.
// A profile would inherit in their place, and under [autonomy] a list is final only if it is written.
func (a *agent) goesWithoutSaying(l leaf) bool {
	s, _ := lookup(a.schema(), l.key)
	switch {
	case l.key[0] == channels && len(l.key) > 1 && l.key[1] != "webhook" && (len(l.key) > 2 || s.Type == "object"):
		return false
	case reflect.DeepEqual(l.value, table{}):
		return true
	case a.id != defaultAgent || l.key[0] == "default_provider":
		return false
	case valueAt(a.config.initial, l.key...) != nil:
		return reflect.DeepEqual(l.value, valueAt(a.config.initial, l.key...)) && a.isInitial(l.key)
	case s.Default == nil:
		return reflect.DeepEqual(l.value, []any{})
	}
	return l.key[0] != "autonomy" && reflect.DeepEqual(l.value, decode(string(s.Default)))
}

func (a *agent) isInitial(key []string) bool {
	return a.homeless || reflect.DeepEqual(valueAt(a.config.written, key...), valueAt(a.config.initial, key...))
}

// judgeUnits gives those that are to be written.
func (a *agent) judgeUnits(units []*unit) (fresh []*unit, err error) {
	for _, u := range units {
		if err := a.judgeUnit(u, findUnit(a.held, u.name)); err != nil {
			return nil, err
		} else if u.fresh {
			fresh = append(fresh, u)
		}
	}
	return fresh, nil
}

func (a *agent) judgeUnit(u, held *unit) (err error) {
	switch why, provider := fault(u.leaves), a.misdirected(u.leaves); {
	case why != "" && a.recall(u.thing()) != "":
		a.count(u.thing()).Already++
	case why != "":
		a.leave(u.thing(), why)
	case a.recall(u.thing()) == "" && (held != nil && slices.ContainsFunc(u.leaves, a.isSecret) || a.wouldRedirect(u)):
		a.keep(u.thing(), reefsOwn)
	case a.recall(u.thing()) == "" && provider != "":
		a.leave(u.thing(), "it uses "+provider+", whose address in Reef isn't the source's; see model_providers."+provider)
	default:
		u.fresh, err = a.wanted(u.thing(), a.mark(u), a.mark(held))
	}
	return err
}

// wouldRedirect reports whether a provider's table would give the owner's own key another address.
func (a *agent) wouldRedirect(u *unit) bool {
	own, _ := a.config.written["default_provider"].(string)
	return u.name == "model_providers."+own && a.recall(thing{settings, providerUnit}) == ""
}

// writeUnits tries them all at once. Failing that it takes those that the host accepts, for as long as one makes way for another.
func (a *agent) writeUnits(ctx context.Context, units []*unit) error {
	refusals := map[*unit]error{}
	if len(units) > 0 && !a.report.DryRun && a.change(ctx, units...) != nil {
		for waiting, before := slices.Clone(units), 0; len(waiting) != before; {
			before = len(waiting)
			waiting = slices.DeleteFunc(waiting, func(u *unit) bool {
				refusals[u] = a.change(ctx, u)
				return refusals[u] == nil
			})
		}
	}
	var err error
	for _, u := range units {
		if u.fresh = refusals[u] == nil; u.fresh {
			a.record(u)
			err = errors.Join(err, a.brought(u.thing(), a.mark(u)))
		} else if stopped := a.refused(ctx, u.thing(), refusals[u]); stopped != nil {
			return stopped
		}
	}
	return err
}

func (a *agent) change(ctx context.Context, units ...*unit) error {
	changes := &reefv1.ConfigChanges{}
	for _, u := range units {
		for _, l := range u.leaves {
			text, err := json.Marshal(l.value)
			if err != nil {
				return err
			}
			changes.Changes = append(changes.Changes, &reefv1.ConfigChange{Key: l.key, Json: string(text)})
		}
	}
	_, err := a.control.ChangeConfig(a.addressed(ctx), changes)
	return err
}
