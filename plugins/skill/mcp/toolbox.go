package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// The most characters of a tool's description, and bytes of its schema.
const maxDescription, maxSchema = 4000, 64 << 10

// toolbox holds the tools of all servers.
type toolbox struct {
	settings settings
	servers  []*server
	// problems are those of the settings.
	problems []string
}

func (b *toolbox) start(_ context.Context, env sdk.Env) error {
	forClient := len(b.settings.offered) > 0
	if on := b.settings.Enabled; forClient && on != nil && !*on || !forClient && on == nil && len(b.settings.Servers) > 0 {
		b.problems = []string{"The MCP servers are off; run `host config set mcp.enabled true`."}
	}
	var names, others []string
	for _, e := range b.settings.entries() {
		if e.offered != forClient {
			others = append(others, e.Name) // Another process serves it.
		} else if err := e.check(); err != nil {
			b.problems = append(b.problems, leftOut(e.Name, err))
		} else if slices.Contains(names, e.Name) {
			b.problems = append(b.problems, fmt.Sprintf("A second MCP server named %q is left out; give it another `name`.", e.Name))
		} else {
			names, b.servers = append(names, e.Name), append(b.servers, &server{entry: e, env: env})
		}
	}
	b.name(others)
	return nil
}

// name gives each server a prefix that none of the others has. One that is named as another gives way to it.
func (b *toolbox) name(others []string) {
	names := slices.Collect(maps.Values(fit(others, maxPrefix, tidyServer)))
	b.servers = slices.DeleteFunc(b.servers, func(s *server) bool { return slices.Contains(others, s.Name) || slices.Contains(names, s.Name) })
	for _, s := range b.servers {
		names = append(names, s.Name)
	}
	prefixes := fit(names, maxPrefix, tidyServer)
	for _, s := range b.servers {
		s.prefix = prefixes[s.Name]
	}
}

func leftOut(server string, why error) string {
	return fmt.Sprintf("MCP server %q is left out: %s.", server, strings.TrimSuffix(why.Error(), "."))
}

// List asks all servers at once. One that fails costs only its own tools.
func (b *toolbox) List(ctx context.Context) (*reefv1.DynamicTools, error) {
	lists, errs := make([]map[string]*mcp.Tool, len(b.servers)), make([]error, len(b.servers))
	var asking sync.WaitGroup
	for i, s := range b.servers {
		asking.Go(func() { lists[i], errs[i] = s.list(ctx) })
	}
	asking.Wait()

	all := &reefv1.DynamicTools{Problems: slices.Clone(b.problems)}
	for i, s := range b.servers {
		if errs[i] != nil {
			all.Problems = append(all.Problems, leftOut(s.Name, errs[i])+s.whereKeys())
		}
		for _, name := range slices.Sorted(maps.Keys(lists[i])) {
			if tool := b.declare(name, lists[i][name]); len(tool.GetParameters()) > maxSchema {
				all.Problems = append(all.Problems, fmt.Sprintf("MCP tool %s is left out: its schema is over %d KiB.", name, maxSchema>>10))
			} else {
				all.Tools = append(all.Tools, tool)
			}
		}
	}
	return all, nil
}

func (b *toolbox) declare(name string, tool *mcp.Tool) *reefv1.DynamicTool {
	effect := manifest.Sends
	if tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
		effect = manifest.Reads
	}
	// Model services refuse a whole request if one tool's schema lacks a type or properties.
	parameters := map[string]any{"properties": map[string]any{}}
	if given, ok := tool.InputSchema.(map[string]any); ok {
		for keyword, value := range given {
			if value != nil && keyword != "$schema" {
				parameters[keyword] = value
			}
		}
	}
	parameters["type"] = "object"
	encoded, _ := json.Marshal(parameters) // It came from JSON.
	return &reefv1.DynamicTool{
		Name: name, Description: fmt.Sprintf("%.*s", maxDescription, tool.Description),
		Effect: string(effect), Parameters: string(encoded), Everyday: !b.settings.DeferredLoading,
	}
}

// Call starts only the server whose tool it is.
func (b *toolbox) Call(ctx context.Context, _ *sdk.Call, tool, arguments string) (string, error) {
	for _, s := range b.servers {
		if strings.HasPrefix(tool, s.prefix+separator) {
			result, err := s.call(ctx, tool, json.RawMessage(arguments))
			if err != nil {
				return "", fmt.Errorf("MCP server %q: %w", s.Name, err)
			}
			return s.render(result)
		}
	}
	return "", fmt.Errorf("no MCP server has a tool %q", tool)
}
