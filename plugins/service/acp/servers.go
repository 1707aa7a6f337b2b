package main

import (
	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
)

const maxServers = 32

// serversOf takes a client's MCP servers. ACP lets it name only those on stdio, since Reef announces no other kind.
func serversOf(named []acp.McpServer) (servers []*reefv1.Server, _ error) {
	if len(named) > maxServers {
		return nil, invalid("a session may have %d MCP servers; name fewer", maxServers)
	}
	for _, one := range named {
		if one.Stdio == nil {
			return nil, invalid("only MCP servers on stdio can be named here; add one that has a URL to Reef's config.toml, under [[mcp.servers]]")
		}
		server := &reefv1.Server{Name: one.Stdio.Name, Argv: append([]string{one.Stdio.Command}, one.Stdio.Args...), Env: map[string]string{}}
		for _, variable := range one.Stdio.Env {
			server.Env[variable.Name] = variable.Value
		}
		servers = append(servers, server)
	}
	return servers, nil
}
