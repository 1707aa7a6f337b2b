package config

import (
	"fmt"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

// NoMemory is the memory.backend that switches memory off.
const NoMemory = "none"

// checkNames reports the tools and plugins that the config names and the catalog lacks.
func (c *Config) checkNames(catalog *registry.Catalog) {
	c.checkTunnel(catalog)
	for _, list := range []struct {
		key   string
		tools []string
		// misspelt is the severity of a near miss or a pattern, which in a list that restricts would leave a tool ungated.
		// unknown is that of any other name: a list that ZeroClaw has too may name tools that Reef lacks.
		misspelt, unknown Severity
	}{
		{"autonomy.denied_tools", c.Autonomy.DeniedTools, Fatal, Fatal},
		{"autonomy.always_ask", c.Autonomy.AlwaysAsk, Fatal, Warning},
		{"autonomy.non_cli_excluded_tools", c.Autonomy.NonCLIExcludedTools, Fatal, Warning},
		{"security.otp.gated_actions", c.Security.OTP.GatedActions, Fatal, Warning},
		{"autonomy.auto_approve", c.Autonomy.AutoApprove, Warning, Warning},
		{"autonomy.guest_tools", c.Autonomy.GuestTools, Warning, Warning},
		{"agent.tool_call_dedup_exempt", c.Agent.ToolCallDedupExempt, Warning, Warning},
	} {
		if c.SourceOf(list.key) == "" {
			continue
		}
		for _, name := range respell(list.tools) {
			if isTool(name, catalog) {
				continue
			}
			severity, message := list.unknown, fmt.Sprintf("%s lists %q, which is no tool here", list.key, name)
			if fix := spellingOf(name, catalog); fix != "" {
				severity, message = list.misspelt, message+"; "+fix
			} else if severity == Fatal {
				message += "; take it out, or first install the plugin that has it"
			}
			c.report(strings.Split(list.key, "."), severity, message)
		}
	}
	if backend := c.Memory.Backend; c.SourceOf("memory.backend")+c.Storage.Provider.Config.Provider != "" && backend != NoMemory && catalog.OfKind(manifest.Memory, backend) == nil {
		c.report(key{"memory", "backend"}, Warning, fmt.Sprintf("memory.backend is %q, and no usable memory plugin has that name; see `host plugins list`", backend))
	}
}
