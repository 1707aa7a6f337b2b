package main

import (
	"context"
	"slices"

	"github.com/coder/acp-go-sdk"
	"google.golang.org/protobuf/proto"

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

// use gives the session its servers, and ends any others that it had.
func (s *session) use(servers []*reefv1.Server) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.release != nil && !slices.EqualFunc(s.servers, servers, func(a, b *reefv1.Server) bool { return proto.Equal(a, b) }) {
		s.release()
	}
	s.servers = servers
	return s
}

// keep has the host leave servers running between turns, while the session is open. It precedes each message,
// since a daemon may have come or gone. If it fails, they end with the turn.
func (s *session) keep(servers []*reefv1.Server) {
	if len(servers) == 0 {
		return
	}
	ctx, release := context.WithCancel(s.life)
	if stream, err := s.control.Send(ctx, &reefv1.SendRequest{Session: s.id, Servers: servers}); err == nil {
		_, _ = stream.Recv()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.release != nil {
		s.release()
	}
	s.release = release
}
