// Command acp is the service that speaks the Agent Client Protocol: to an editor on stdio, and as a WebSocket server.
package main

import (
	"context"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

const version = "0.1.0"

func main() { sdk.Main(plugin()) }

func plugin() sdk.Plugin {
	s := &server{}
	return sdk.Plugin{
		Name:        "acp",
		Kind:        manifest.Service,
		Version:     version,
		Description: "Serves editors and Spritz through the Agent Client Protocol",
		Permissions: manifest.Permissions{
			Network: true,
			Control: []string{
				"Send", "Follow", "StopTurn", "Answer", "ListApprovals", "AdmitClient", "GetStatus",
				"ListSessions", "ReadSession", "SaveSession", "DeleteSession",
			},
		},
		Config:      &s.settings,
		ConfigTable: "acp",
		Start: func(_ context.Context, env sdk.Env) error {
			s.control = env.Control
			return nil
		},
		Listener: s,
		Commands: []sdk.Subcommand{{Name: "acp", Summary: "Serve an editor through the Agent Client Protocol, on stdin and stdout", Run: runStdio}},
	}
}
