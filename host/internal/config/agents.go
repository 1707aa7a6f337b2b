package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/registry"
)

const defaultDepth = 3

// SubAgent is an [agents.NAME] table.
type SubAgent struct {
	Provider      string   `json:"provider" jsonschema:"A provider's id, or custom:URL. Not needed if model is a hint."`
	Model         string   `json:"model" jsonschema:"Its model, or hint:NAME."`
	SystemPrompt  string   `json:"system_prompt" jsonschema:"Its instructions. The first line tells the main agent what it is for."`
	APIKey        string   `json:"api_key" secret:"true" jsonschema:"When unset, the provider's usual key."`
	Temperature   *float64 `json:"temperature,omitempty" min:"0" max:"2" jsonschema:"When unset, default_temperature."`
	MaxDepth      int      `json:"max_depth" default:"3" min:"0" max:"100" jsonschema:"The longest chain of delegations that it may be part of."`
	Agentic       bool     `json:"agentic" jsonschema:"Let it call allowed_tools. Otherwise it answers in one call."`
	AllowedTools  []string `json:"allowed_tools" jsonschema:"Its only tools, as far as the caller may use them."`
	MaxIterations int      `json:"max_iterations" default:"10" min:"0" max:"10000" jsonschema:"Its rounds of tool calls. 0 means 10."`
}

// checkAgent also fills in the defaults, which the layers know only for tables with fixed names.
func (c *Config) checkAgent(name string, catalog *registry.Catalog, secrets *redact.Secrets) {
	at, agent := key{"agents", name}, c.Agents[name]
	agent.Provider, agent.Model = strings.TrimSpace(agent.Provider), strings.TrimSpace(agent.Model)
	agent.MaxIterations = cmp.Or(agent.MaxIterations, defaultToolIterations)
	if _, written := at.child("max_depth").in(c.values); !written {
		agent.MaxDepth = defaultDepth
	}
	c.Agents[name] = agent

	if agent.Model == "" {
		c.report(at, Fatal, fmt.Sprintf("[%s] lacks model%s", at, addIt))
	}
	if agent.Provider == "" && !strings.HasPrefix(agent.Model, hintPrefix) {
		c.report(at, Fatal, fmt.Sprintf("[%s] lacks provider%s", at, addIt))
	}
	c.checkProvider(at.child("provider"), "["+at.String()+"]", agent.Provider, catalog, secrets)
	c.checkHint(at.child("model"), agent.Model)

	tools := at.child("allowed_tools")
	if agent.Agentic && len(agent.AllowedTools) == 0 {
		c.report(at, Warning, fmt.Sprintf("[%s] is agentic, and can't be used until %s lists a tool", at, tools))
	}
	for _, tool := range respell(agent.AllowedTools) {
		if !isTool(tool, catalog) {
			c.report(tools, Warning, fmt.Sprintf("%s lists %q, which is no tool here", tools, tool))
		}
	}
}
