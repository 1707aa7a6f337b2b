package picoclaw

import (
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// limitTools denies those that the config switches off, and holds an agent to its own list if it has one.
func (r *reader) limitTools(agent *plan.Agent, only []string) {
	var denied, listed []string
	for theirs, ours := range map[string]string{
		"exec": "shell git_operations", "read_file": "file_read content_search skill_read memory_recall", "list_dir": "glob_search", "write_file": "file_write",
		"edit_file": "file_edit", "send_file": "send_file_to_user", "cron": "cron_add cron_update cron_run cron_list cron_remove", "web_fetch": "web_fetch", "web_search": "web_search",
	} {
		if !r.config.At("tools", theirs, "enabled").Bool(true) {
			denied = append(denied, strings.Fields(ours)...)
		} else if slices.Contains(only, theirs) {
			listed = append(listed, strings.Fields(ours)...)
		}
	}
	if source.SetOwn(r.Plan, agent, source.Sorted(denied), "autonomy", "denied_tools"); only != nil {
		agent.OnlyTools = append([]string{}, source.Sorted(listed)...)
	}
}

func (r *reader) readTools() {
	main, tools := r.Agents[0], r.config.At("tools")
	if !tools.At("exec", "allow_remote").Bool(true) {
		main.Set([]string{"shell"}, "autonomy", "non_cli_excluded_tools")
	}
	web := tools.At("web")
	main.Set(web.At("enabled").Bool(true), "web_search", "enabled")
	for _, engine := range []string{"tavily", "brave"} {
		if keys := r.secrets(web.At(engine)); len(keys) > 0 && web.At(engine, "enabled").Bool(false) {
			main.Set(engine, "web_search", "provider")
			main.Set(keys[0], "web_search", engine+"_api_key")
		}
	}
	if len(tools.At("exec", "custom_deny_patterns").Texts()) > 0 {
		main.Set([]string{"shell"}, "autonomy", "always_ask")
		r.Leave("tools.exec.custom_deny_patterns", "Reef matches no patterns, so every command is asked about; set autonomy.allowed_commands, and take shell off autonomy.always_ask")
	}
}

// mcpServers are those that are enabled, and in an agent's own list if it has one.
func (r *reader) mcpServers(agent *plan.Agent, front definition) (servers []map[string]any) {
	mcp := r.config.At("tools", "mcp")
	for name, server := range mcp.At("servers").Fields() {
		switch {
		case !mcp.At("enabled").Bool(false) || !server.At("enabled").Bool(false):
			server.Skip()
			r.Leave("MCP server "+name, "it is disabled")
		case front.Tools != nil:
			server.Skip()
			r.Leave(agent.ID+"'s MCP server "+name, "the agent had only the tools that AGENT.md lists, and Reef would offer all of the server's")
		case front.MCPServers == nil || slices.Contains(front.MCPServers, strings.ToLower(name)):
			servers = append(servers, source.MCPServer(name, server.At("type").Text(), server.At("url").Text(), server))
		}
	}
	return servers
}
