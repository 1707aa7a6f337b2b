package zeroclaw

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// setAll gives an agent a config in the first layout, less what would mean more in Reef than it did.
func (r *reader) setAll(agent *plan.Agent, config table) {
	move(config, config, "model_provider:default_provider model:default_model mcpServers:mcp")
	rename(sub(config, "composio"), "enable", "enabled")
	drop(config, "secrets onboard_state workspace_dir config_path")
	r.closeGateway(sub(config, "gateway"))
	r.keepOutOfSource(config)
	if memory := sub(config, "memory"); text(memory, "backend") == "qdrant" {
		delete(memory, "backend")
		r.Leave("the memories in Qdrant", "Reef has no such backend, and uses SQLite")
	}
	for _, server := range list(sub(config, "mcp"), "servers") {
		if server := asTable(server); text(server, "command") != "" {
			server["network"] = true // It had that, and npx and uvx can't start without it.
			r.Enforced = append(r.Enforced, source.LocalServerLimit)
		}
	}
	var owners []string
	channels := sub(config, "channels_config")
	drop(channels, "cli")
	for _, name := range names(channels) {
		if channel := sub(channels, name); channel != nil {
			owners = append(owners, r.adaptChannel(name, channel)...)
		}
	}
	if delete(config, "owner"); len(owners) > 0 {
		agent.Set(owners, "owner")
	}
	for _, name := range names(config) {
		agent.Set(config[name], name)
	}
}

func (r *reader) closeGateway(gateway table) {
	if gateway["require_pairing"] == false {
		delete(gateway, "require_pairing")
		r.LeavePeople("gateway.require_pairing = false", "it would give anyone who reaches the gateway your rights and tools; pair clients with `host gateway get-paircode`")
	}
	if sub(gateway, "tls")["enabled"] == true {
		drop(gateway, "host allow_public_bind")
		r.Leave("gateway.host", "Reef's gateway has no TLS of its own, so it listens on this machine only")
	}
	rename(gateway, "path_prefix", "base_path")
}

// keepOutOfSource drops the paths by which Reef would go on writing to ZeroClaw's home.
func (r *reader) keepOutOfSource(config table) {
	for _, key := range [][]string{{"skills", "open_skills_dir"}, {"security", "estop", "state_file"}, {"observability", "runtime_trace_path"}} {
		holder, name := sub(config, key[:len(key)-1]...), key[len(key)-1]
		if path := source.Expand(text(holder, name), ""); filepath.IsAbs(path) && (source.Holds(r.home, path) || strings.Contains(path, homeName)) {
			delete(holder, name)
			r.Leave(strings.Join(key, "."), "it is in ZeroClaw's home, so Reef uses its default")
		}
	}
}

// liftProviders takes the second layout's [providers] back to the first.
func (r *reader) liftProviders(config table) {
	providers := sub(config, "providers")
	move(providers, config, "model_routes embedding_routes")
	chosen, _ := take(providers, "fallback").(string)
	models := asTable(take(providers, "models"))
	for _, id := range names(models) {
		entry := clone(sub(models, id))
		if id == chosen {
			config["default_provider"] = id
			liftChoice(entry, config)
		}
		drop(entry, "model temperature")
		switch {
		case !strings.Contains(id, ":"):
			ensure(config, "model_providers")[id] = entry
		case id == chosen:
			move(entry, config, "api_key api_path")
		default:
			r.Leave("a provider with an address as its name", "only the default one is brought; add others under [model_providers]")
		}
	}
}

// liftChoice moves what Reef has only for its default provider.
func liftChoice(entry, config table) {
	move(entry, config, "model:default_model temperature:default_temperature timeout_secs:provider_timeout_secs extra_headers")
}

// enforced names what the first layout's programs accept and don't act on, and what none of them has.
func (r *reader) enforced(config table) {
	autonomy := sub(config, "autonomy")
	add := func(applies bool, format string, args ...any) {
		if applies {
			r.Enforced = append(r.Enforced, fmt.Sprintf(format, args...))
		}
	}
	early := r.layout < latestLayout
	cents, written := autonomy["max_cost_per_day_cents"].(int64)
	add(early && (cents > 0 || !written), "autonomy.max_cost_per_day_cents (%d) stops model calls once that much is spent in a day", cmp.Or(cents, 500))
	add(early && autonomy["max_actions_per_hour"] != nil, "autonomy.max_actions_per_hour (%v) counts across all chats, jobs and restarts", autonomy["max_actions_per_hour"])
	add(sub(config, "cost")["enabled"] == true, "The daily and monthly limits of [cost] stop model calls")
	add(sub(config, "security", "otp")["enabled"] == true, "The actions and domains of [security.otp] need a one-time code. Reef has a secret of its own for that: see `host otp enroll`")
	add(true, "Approvals, always_ask and the emergency stop hold in chats, jobs and the gateway too, and the model never approves its own call")
	add(true, "Commands run in a sandbox: they reach only the workspace and autonomy.allowed_roots, and the network only with approval")
	add(sub(config, "http_request")["enabled"] == true, "http_request refuses a name that resolves to a private address")

	var stop table
	_ = source.JSON(source.Expand(cmp.Or(text(sub(config, "security", "estop"), "state_file"), "estop-state.json"), r.home), &stop) // Most homes have none.
	if stop["kill_all"] == true || stop["network_kill"] == true || len(list(stop, "blocked_domains"))+len(list(stop, "frozen_tools")) > 0 {
		r.Leave("the emergency stop", "it is engaged in ZeroClaw, and not in Reef; see `host estop --help`")
	}
}
