package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// FirstPartyTools names those of all Reef's own plugins, some of which a small installation lacks. A test compares it with the manifests.
func FirstPartyTools() []string {
	return strings.Fields(`browser browser_open coding_answer coding_say coding_start coding_status composio content_search
		cron_add cron_list cron_remove cron_run cron_runs cron_update delegate document_write file_edit file_read file_write
		get_current_time git_operations glob_search gpio_read gpio_write hardware_board_info hardware_capabilities hardware_datasheet
		hardware_memory_map hardware_memory_read history_search http_request image_info mail_draft mail_list mail_read
		mail_save_attachment mail_send mail_update memory_forget memory_recall memory_store model_routing_config news office_read
		pdf_read pushover screenshot send_file_to_user shell skill_read spreadsheet_write tool_search web_fetch web_search`)
}

// isTool also accepts the tools of a plugin that is switched off, and any name that an MCP server's could have: those are known only once it has run.
func isTool(name string, catalog *registry.Catalog) bool {
	if _, found := catalog.Tool(name); found {
		return true
	}
	server, tool, _ := strings.Cut(name, "__")
	return server != "" && tool != "" && isPlain(name) || slices.Contains(FirstPartyTools(), name) ||
		slices.ContainsFunc(catalog.All(), func(p *registry.Plugin) bool {
			return slices.ContainsFunc(p.Tools, func(t manifest.Tool) bool { return t.Name == name })
		})
}

func isPlain(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// spellingOf says how to mend a name that is no tool's, or "" if it may be one of another program.
func spellingOf(name string, catalog *registry.Catalog) string {
	const maxTypos = 2
	nearest := schema.Nearest(name, append(catalog.ToolNames(), FirstPartyTools()...))
	switch {
	case levenshtein.ComputeDistance(strings.ToLower(strings.TrimSpace(name)), nearest) <= maxTypos:
		return fmt.Sprintf("write %q", nearest)
	case !isPlain(name):
		return "name each tool by itself, without patterns"
	}
	return ""
}

// respell gives a list's tools Reef's names in place of ZeroClaw's, and returns it.
func respell(tools []string) []string {
	for i, name := range tools {
		if name == "web_search_tool" {
			tools[i] = "web_search"
		}
	}
	return tools
}
