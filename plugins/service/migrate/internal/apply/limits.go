package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
	"github.com/reef/reef/proto/reefv1"
)

// limit is settings that restrict an agent in the same way.
type limit struct {
	keys string
	// holds reports whether Reef's value is at least as strict as the source's.
	holds func(theirs, ours any) bool
}

func limits() []limit {
	return []limit{
		{
			`autonomy.denied_tools autonomy.always_ask autonomy.non_cli_excluded_tools autonomy.forbidden_paths skills.disabled web_fetch.blocked_domains
			security.otp.gated_actions security.otp.gated_domains security.otp.gated_domain_categories`,
			func(theirs, ours any) bool { return covers(ours, theirs) },
		},
		{
			`autonomy.allowed_commands autonomy.allowed_roots autonomy.auto_approve autonomy.guest_tools autonomy.shell_env_passthrough
			browser.allowed_domains http_request.allowed_domains web_fetch.allowed_domains`,
			func(theirs, ours any) bool { return slices.Contains(texts(theirs), "*") || covers(theirs, ours) },
		},
		{
			`autonomy.workspace_only autonomy.require_approval_for_medium_risk autonomy.block_high_risk_commands
			security.otp.enabled security.sandbox.enabled proxy.enabled`,
			func(theirs, ours any) bool { return theirs == false || ours == true },
		},
		{
			"browser.enabled composio.enabled cron.enabled http_request.enabled mcp.enabled web_fetch.enabled web_search.enabled",
			func(theirs, ours any) bool { return theirs == true || ours != true },
		},
		{"autonomy.level", func(theirs, ours any) bool { return rank(ours) <= rank(theirs) }},
		{"runtime.kind", func(theirs, ours any) bool { return theirs != "docker" || ours == "docker" }},
	}
}

// rank is lowest for read_only, in either spelling.
func rank(level any) int { return slices.Index([]any{"supervised", "full"}, level) }

func covers(list, items any) bool {
	have := texts(list)
	return !slices.ContainsFunc(texts(items), func(item string) bool { return !slices.Contains(have, item) })
}

func texts(list any) (all []string) {
	items, _ := list.([]any)
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

// unmetLimits names the source's restrictions that don't hold in Reef. One that was brought, and then changed by the owner, counts as met.
func (a *agent) unmetLimits() []string {
	unmet := slices.Clone(a.lostLimits)
	for _, l := range limits() {
		for name := range strings.FieldsSeq(l.keys) {
			key := strings.Split(name, ".")
			theirs, from := a.planned(key...)
			if u := findUnit(from.units, unitOf(key)); theirs == nil || u != nil && fault(u.leaves) == "" && from.recall(u.thing()) == from.mark(u) {
				continue
			}
			if _, unreadable := theirs.(plan.Unreadable); unreadable || !l.holds(theirs, a.inForce(key...)) {
				unmet = append(unmet, name)
			}
		}
	}
	return unmet
}

// limitsTools reports whether a key that Reef lacks is, by its name, a list of what an agent may use.
func limitsTools(key []string) bool {
	name := key[len(key)-1]
	return key[0] == "autonomy" && mayRestrict(name) && slices.ContainsFunc([]string{"_tools", "_commands", "_paths"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// denyUnlisted turns each agent's list of its only tools into one of all the others that Reef has.
func (r *run) denyUnlisted(ctx context.Context, p *plan.Plan) error {
	if !slices.ContainsFunc(p.Agents, func(a *plan.Agent) bool { return a.OnlyTools != nil }) {
		return nil
	}
	installed, err := r.control.ListPlugins(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	for _, a := range p.Agents {
		written := tree(a.Settings)
		if a.OnlyTools != nil && !saysAnything(valueAt(written, "mcp", "servers")) { // Reef's own servers have tools that no plugin names.
			a.Set(false, "mcp", "enabled")
		}
		denied := texts(valueAt(written, "autonomy", "denied_tools"))
		for _, plugin := range installed.GetPlugins() {
			for _, tool := range plugin.GetTools() {
				loadsTheRest := tool.GetName() == "tool_search" && len(a.OnlyTools) > 0
				if a.OnlyTools != nil && plugin.GetReason() == "" && !loadsTheRest && !slices.Contains(a.OnlyTools, tool.GetName()) {
					denied = append(denied, tool.GetName())
				}
			}
		}
		source.SetOwn(p, a, source.Sorted(denied), "autonomy", "denied_tools")
	}
	r.report.Enforced = append(r.report.Enforced, "An agent that had only some tools has all others in autonomy.denied_tools. Add those of a plugin that you install later")
	return nil
}
