package picoclaw

import (
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// deniedTools are Reef's for those that the config switches off, or that an agent's own list lacks.
func (r *reader) deniedTools(only []string) (denied []string) {
	for theirs, ours := range map[string]string{
		"exec": "shell git_operations", "read_file": "file_read content_search", "list_dir": "glob_search", "write_file": "file_write", "edit_file": "file_edit",
		"send_file": "send_file_to_user", "cron": "cron_add cron_update cron_run", "web_fetch": "web_fetch", "web_search": "web_search_tool",
	} {
		if !r.config.At("tools", theirs, "enabled").Bool(true) || only != nil && !slices.Contains(only, theirs) {
			denied = append(denied, strings.Fields(ours)...)
		}
	}
	return source.Sorted(denied)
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
		r.Leave("tools.exec.custom_deny_patterns", "Reef matches no patterns, but asks about each command outside autonomy.allowed_commands; check that list")
	}
}

// mcpServers are those that are enabled, and in an agent's own list if it has one.
func (r *reader) mcpServers(only []string) (servers []map[string]any) {
	mcp := r.config.At("tools", "mcp")
	for name, server := range mcp.At("servers").Fields() {
		if !mcp.At("enabled").Bool(false) || !server.At("enabled").Bool(false) {
			server.Skip()
			r.Leave("MCP server "+name, "it is disabled")
		} else if only == nil || slices.Contains(only, name) {
			servers = append(servers, source.MCPServer(name, server.At("type").Text(), server.At("url").Text(), server))
		}
	}
	return servers
}
