package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// NoMemory is the memory.backend that switches memory off.
const NoMemory = "none"

// checkNames reports the tools and plugins that the config names and the catalog lacks.
func (c *Config) checkNames(catalog *registry.Catalog) {
	const maxTypos = 2
	c.checkTunnel(catalog)
	for _, list := range []struct {
		key   string
		tools []string
		// restricts says that a misspelt name would leave its tool ungated.
		restricts bool
	}{
		{"autonomy.always_ask", c.Autonomy.AlwaysAsk, true},
		{"autonomy.denied_tools", c.Autonomy.DeniedTools, true},
		{"autonomy.non_cli_excluded_tools", c.Autonomy.NonCLIExcludedTools, true},
		{"security.otp.gated_actions", c.Security.OTP.GatedActions, true},
		{"autonomy.auto_approve", c.Autonomy.AutoApprove, false},
		{"autonomy.guest_tools", c.Autonomy.GuestTools, false},
		{"agent.tool_call_dedup_exempt", c.Agent.ToolCallDedupExempt, false},
	} {
		if c.SourceOf(list.key) == "" {
			continue
		}
		for _, name := range respell(list.tools) {
			if _, found := catalog.Tool(name); found || strings.Contains(name, "__") { // An MCP server's tools are known only once it has run.
				continue
			}
			severity, message := Warning, fmt.Sprintf("%s lists %q, which is no tool here", list.key, name)
			if nearest := schema.Nearest(name, catalog.ToolNames()); nearest != "" && levenshtein.ComputeDistance(strings.ToLower(name), nearest) <= maxTypos {
				if message += fmt.Sprintf("; write %q", nearest); list.restricts {
					severity = Fatal
				}
			}
			c.report(strings.Split(list.key, "."), severity, message)
		}
	}
	if backend := c.Memory.Backend; c.SourceOf("memory.backend")+c.Storage.Provider.Config.Provider != "" && backend != NoMemory && catalog.OfKind(manifest.Memory, backend) == nil {
		c.report(key{"memory", "backend"}, Warning, fmt.Sprintf("memory.backend is %q, and no usable memory plugin has that name; see `host plugins list`", backend))
	}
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
