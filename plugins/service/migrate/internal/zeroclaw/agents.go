package zeroclaw

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// readAgents reads the third layout, in which each agent names its provider, its limits, its channels and its skills.
func (r *reader) readAgents(config table) {
	agents, bound := asTable(take(config, "agents")), map[string]bool{}
	aliases := mainFirst(agents)
	configs, folders := make([]table, len(aliases)), &source.Workspaces{Home: r.home, Own: homeName}
	for i, alias := range aliases {
		agent, own := &plan.Agent{ID: alias}, clone(sub(agents, alias))
		r.Agents, r.aliases[alias] = append(r.Agents, agent), agent
		r.readFolders(agent, folders, config, own)
		configs[i] = r.configOf(alias, config, own, bound)
	}
	for _, name := range names(sub(config, "channels")) {
		for _, alias := range names(sub(config, "channels", name)) {
			if !bound[name+"."+alias] {
				r.LeavePeople("channel "+name+"."+alias, "no agent uses it, or its agent has another of its kind")
			}
		}
	}
	r.addShared(configs[0], config)
	for i, own := range configs {
		if i > 0 {
			inheritNoRights(own, configs[0])
		} else {
			delete(own, "enabled")
		}
	}
	for i, own := range configs {
		r.setAll(r.Agents[i], own)
	}
}

// mainFirst has the agent called "default" first, or else the first that is enabled.
func mainFirst(agents table) []string {
	rank := func(alias string) int {
		return slices.Index([]bool{alias == "default" && sub(agents, alias)["enabled"] != false, sub(agents, alias)["enabled"] != false, true}, true)
	}
	aliases := names(agents)
	slices.SortStableFunc(aliases, func(a, b string) int { return rank(a) - rank(b) })
	if len(aliases) == 0 {
		return []string{"default"}
	}
	return aliases
}

func (r *reader) readFolders(agent *plan.Agent, folders *source.Workspaces, config, own table) {
	path, _ := take(sub(own, "workspace"), "path").(string)
	r.readWorkspace(agent, folders.Find(cmp.Or(path, filepath.Join("agents", agent.ID, "workspace"))))
	for _, alias := range texts(take(own, "skill_bundles")) {
		bundle, found := sub(config, "skill_bundles", alias), &plan.Agent{}
		dir := source.Rehome(cmp.Or(text(bundle, "directory"), filepath.Join("shared", "skills", alias)), r.home, homeName)
		source.Skills(r.Plan, found, dir, dir)
		for _, skill := range found.Skills {
			if name, only := filepath.Base(skill), texts(bundle["include"]); (len(only) == 0 || slices.Contains(only, name)) && !slices.Contains(texts(bundle["exclude"]), name) {
				agent.Skills = append(agent.Skills, skill)
			}
		}
	}
}

// configOf gives an agent's own settings in the first layout.
func (r *reader) configOf(alias string, config, own table, bound map[string]bool) table {
	result := table{"channels_config": r.channelsOf(config, own, bound)}
	move(own, result, "enabled identity")
	r.chooseModel(result, config, text(own, "model_provider"))
	r.setLimits(alias, result, clone(sub(config, "risk_profiles", text(own, "risk_profile"))), clone(sub(config, "runtime_profiles", text(own, "runtime_profile"))))
	result["mcp"] = mcpOf(config, texts(own["mcp_bundles"]))
	if backend := text(sub(own, "memory"), "backend"); backend == "markdown" || backend == "none" {
		result["memory"] = table{"backend": backend}
	} else {
		result["memory"] = table{"backend": "sqlite"}
		if backend != "" && backend != "sqlite" && backend != "lucid" {
			r.Leave("the memories of "+alias+" in "+backend, "only those in SQLite and Markdown are read")
		}
	}
	if heartbeat := sub(config, "heartbeat"); text(heartbeat, "agent") == alias {
		delete(heartbeat, "agent")
		heartbeat["target"], _, _ = strings.Cut(text(heartbeat, "target"), ".")
		result["heartbeat"] = heartbeat
	}
	for _, id := range texts(own["cron_jobs"]) {
		r.declare(sub(config, "cron", id), id, alias)
	}
	drop(own, "model_provider risk_profile runtime_profile mcp_bundles memory cron_jobs")
	result["agents."+alias] = own // Reef has no such table, so whatever is left in it is reported.
	return result
}

// providerID is that of "type.alias" under [model_providers].
func providerID(ref string) string {
	return strings.ReplaceAll(strings.TrimSuffix(ref, ".default"), ".", "-")
}

func providerEntry(config table, ref string) table {
	kind, alias, _ := strings.Cut(ref, ".")
	return clone(sub(config, "providers", "models", kind, cmp.Or(alias, "default")))
}

func (r *reader) chooseModel(result, config table, ref string) {
	if ref == "" {
		return
	}
	entry := providerEntry(config, ref)
	result["default_provider"] = providerID(ref)
	fallbacks := []any{}
	for _, other := range texts(entry["fallback"]) {
		fallbacks = append(fallbacks, providerID(other))
	}
	result["reliability"] = table{"fallback_providers": fallbacks}
	if models := list(entry, "fallback_models"); len(models) > 0 && text(entry, "model") != "" {
		sub(result, "reliability")["model_fallbacks"] = table{text(entry, "model"): models}
	}
	liftChoice(entry, result)
}

// preset is Reef's for a type of provider, which may have regions.
func preset(kind, region string) string {
	switch {
	case kind == "moonshot" && region == "code":
		return "kimi-code"
	case (kind == "moonshot" || kind == "qwen") && region != "cn":
		return kind + "-" + cmp.Or(region, "intl")
	case (kind == "glm" || kind == "zai" || kind == "minimax") && region == "cn":
		return kind + "-cn"
	}
	return kind
}

func (r *reader) setLimits(alias string, result, risk, runtime table) {
	loop := table{}
	rename(risk, "excluded_tools", "non_cli_excluded_tools")
	if only := texts(take(risk, "allowed_tools")); len(only) > 0 {
		if slices.Contains(only, "web_search_tool") {
			only = append(only, "web_search")
		}
		r.aliases[alias].OnlyTools = only
	}
	maps.DeleteFunc(runtime, func(_ string, value any) bool { return value == int64(0) }) // That stands for the default.
	move(runtime, risk, "max_actions_per_hour")
	if len(r.Agents) == 1 {
		move(runtime, risk, "max_cost_per_day_cents")
	}
	move(runtime, loop, "max_tool_iterations max_history_messages max_context_tokens:max_input_length compact_context parallel_tools tool_dispatcher tool_call_dedup_exempt")
	result["autonomy"], result["agent"], result["runtime_profiles"] = risk, loop, runtime
}

// inheritNoRights keeps a profile from getting the main agent's where ZeroClaw gave it the defaults.
func inheritNoRights(own, main table) {
	for key, usual := range (table{
		"level": "supervised", "workspace_only": true, "require_approval_for_medium_risk": true, "block_high_risk_commands": true,
		"allowed_roots": []any{}, "auto_approve": []any{}, "shell_env_passthrough": []any{},
		"allowed_commands": strings.Fields("git npm cargo ls cat grep find echo pwd wc head tail date"),
		"forbidden_paths":  strings.Fields("/etc /root /home /usr /bin /sbin /lib /opt /boot /dev /proc /sys /var /tmp ~/.ssh ~/.gnupg ~/.aws ~/.config"),
	}) {
		if sub(own, "autonomy")[key] == nil && sub(main, "autonomy")[key] != nil {
			sub(own, "autonomy")[key] = usual
		}
	}
}

func mcpOf(config table, bundles []string) table {
	var granted, excluded []string
	for _, alias := range bundles {
		bundle := sub(config, "mcp_bundles", alias)
		granted, excluded = append(granted, texts(bundle["servers"])...), append(excluded, texts(bundle["exclude"])...)
	}
	mcp := clone(sub(config, "mcp"))
	mcp["servers"] = slices.DeleteFunc(append([]any{}, list(mcp, "servers")...), func(server any) bool {
		name := text(asTable(server), "name")
		return !slices.Contains(granted, name) || slices.Contains(excluded, name)
	})
	return mcp
}

// addShared gives the main agent the tables that hold for all.
func (r *reader) addShared(main, config table) {
	for kind, entries := range asTable(take(sub(config, "providers"), "models")) {
		for alias, written := range asTable(entries) {
			entry := clone(asTable(written))
			entry["name"] = preset(cmp.Or(text(entry, "kind"), kind), text(entry, "endpoint"))
			move(entry, entry, "uri:base_url resource:azure_openai_resource deployment:azure_openai_deployment api_version:azure_openai_api_version")
			drop(entry, "kind endpoint model temperature timeout_secs extra_headers fallback fallback_models")
			ensure(main, "model_providers")[providerID(kind+"."+alias)] = entry
		}
	}
	for _, route := range slices.Concat(list(config, "model_routes"), list(config, "embedding_routes")) {
		if ref, _ := take(asTable(route), "model_provider").(string); ref != "" {
			asTable(route)["provider"] = providerID(ref)
		}
	}
	move(sub(config, "channels"), sub(main, "channels_config"), "message_timeout_secs")
	drop(config, "channels peer_groups risk_profiles runtime_profiles skill_bundles mcp_bundles mcp cron heartbeat")
	for name, shared := range config {
		if own := sub(main, name); own != nil && asTable(shared) != nil {
			maps.Copy(asTable(shared), own)
		}
		main[name] = shared
	}
}
