package copaw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

func (r *reader) readRunning(a *agent) {
	a.behaviour.Copy(a.Agent, "language")
	running := a.behaviour.At("running")
	running.Copy(a.Agent, "max_iters:max_tool_iterations max_input_length", "agent")
	running.Copy(a.Agent, "llm_retry_enabled llm_max_retries llm_backoff_base llm_backoff_cap", "reliability")
	if embedding := running.At("embedding_config"); embedding.At("base_url").Text() == "" || embedding.At("model_name").Text() == "" {
		embedding.Skip()
	} else {
		embedding.Copy(a.Agent, "base_url:embedding_base_url model_name:embedding_model api_key:embedding_api_key "+
			"dimensions:embedding_dimensions use_dimensions:embedding_use_dimensions", "memory")
	}
	if routing := a.behaviour.At("llm_routing"); !routing.At("enabled").Bool(false) {
		routing.Skip()
	}
}

// toolNames gives Reef's tools for some of CoPaw's. Those that it lacks need no restriction.
func toolNames(theirs []string) (ours []string) {
	names := map[string]string{
		"execute_shell_command": "shell", "read_file": "file_read", "write_file": "file_write", "edit_file": "file_edit",
		"grep_search": "content_search", "glob_search": "glob_search", "browser_use": "browser browser_open",
		"send_file_to_user": "send_file_to_user", "get_current_time": "get_current_time", "memory_search": "memory_recall",
	}
	for _, name := range theirs {
		ours = append(ours, strings.Fields(names[name])...)
	}
	return source.Sorted(ours)
}

// guards are the security tables that hold for an agent.
func (r *reader) guards(a *agent) []*source.Node {
	return slices.Compact([]*source.Node{r.config.At("security"), a.settings.At("security")})
}

func (r *reader) readTools(a *agent) {
	var denied, guarded []string
	for name, tool := range a.settings.At("tools", "builtin_tools").Fields() {
		if tool.Skip(); !tool.At("enabled").Bool(true) {
			denied = append(denied, name)
		}
	}
	for _, security := range r.guards(a) {
		guard := security.At("tool_guard")
		denied = append(denied, guard.At("denied_tools").Texts()...)
		for _, rule := range guard.At("custom_rules").Items() {
			tools := rule.At("tools").Texts()
			if len(tools) == 0 {
				tools = []string{"execute_shell_command", "read_file", "write_file", "send_file_to_user"}
			}
			guarded = append(guarded, tools...)
			r.Leave(a.name+"'s guard rule "+rule.At("id").Text(), "Reef has no rules by pattern, so it asks about every call of the rule's tools")
			rule.Skip()
		}
		guard.SkipKeys("enabled", "guarded_tools") // Reef's own policy is always on, for every tool.
	}
	source.SetOwn(r.Plan, a.Agent, toolNames(denied), "autonomy", "denied_tools")
	source.SetOwn(r.Plan, a.Agent, toolNames(guarded), "autonomy", "always_ask")
	for _, name := range source.Sorted(slices.Concat(denied, guarded)) {
		if len(toolNames([]string{name})) == 0 && !slices.Contains(ownTools(), name) {
			r.Leave(a.name+"'s MCP servers", "the tool "+name+" was restricted, and may be one of theirs")
			a.settings.At("mcp").Skip()
			a.guardsServers = true
		}
	}
}

// ownTools are those of CoPaw's that have no twin in Reef.
func ownTools() []string {
	return []string{"desktop_screenshot", "view_image", "view_video", "set_user_timezone", "get_token_usage", "execute_python_code", "view_text_file", "write_text_file"}
}

func (r *reader) readServers(a *agent) {
	var servers []map[string]any
	for name, client := range a.settings.At("mcp", "clients").Fields() {
		client.SkipKeys("name", "description")
		if !cmp.Or(client.At("enabled"), client.At("isActive")).Bool(true) {
			if client.Skip(); name != "tavily_search" { // CoPaw puts that one in every config.
				r.Leave(a.name+"'s MCP server "+name, "it is switched off")
			}
		} else if !a.guardsServers {
			transport := strings.ToLower(cmp.Or(client.At("transport"), client.At("type")).Text())
			servers = append(servers, source.MCPServer(name, transport, cmp.Or(client.At("url"), client.At("baseUrl")).Text(), client))
		}
	}
	source.SetMCP(r.Plan, a.Agent, servers)
}

func (r *reader) readHeartbeat(a *agent) {
	beat := cmp.Or(a.settings.At("heartbeat"), a.behaviour.At("defaults", "heartbeat"))
	if beat == nil {
		return
	}
	every := cmp.Or(beat.At("every").Text(), "6h")
	if len(strings.Fields(every)) == 5 {
		beat.Skip()
		r.Leave(a.name+"'s heartbeat", "Reef's beats at an interval, not by a cron expression; set heartbeat.every and heartbeat.enabled")
		return
	}
	a.Set(beat.At("enabled").Bool(false), "heartbeat", "enabled")
	a.Set(every, "heartbeat", "every")
	beat.Copy(a.Agent, "target", "heartbeat")
	cmp.Or(beat.At("active_hours"), beat.At("activeHours")).Copy(a.Agent, "start end", "heartbeat", "active_hours")
}
