// Command reef-restapi serves the gateway's routes under /api/.
package main

import (
	"context"
	"net/http"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

func main() { sdk.Main(plugin()) }

// The largest requests. A message can bring files.
const (
	maxBodyKB    = 2 << 10
	maxMessageKB = 32 << 10
)

func plugin() sdk.Plugin {
	mux := http.NewServeMux()
	return sdk.Plugin{
		Name:        "restapi",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Serves the HTTP API",
		Permissions: manifest.Permissions{Control: bridgedNames()},
		Routes: []manifest.Route{
			{Path: "/api/", Manages: true, Unmetered: manifest.UnmeteredReads, MaxBodyKB: maxBodyKB},
			{Path: bridgePath + "Send", MaxBodyKB: maxMessageKB},
			{Path: bridgePath + "StopTurn", Unmetered: manifest.UnmeteredAll, MaxBodyKB: maxBodyKB},
			{Path: bridgePath + "EngageStop", Unmetered: manifest.UnmeteredAll, MaxBodyKB: maxBodyKB},
		},
		Web: mux,
		Start: func(_ context.Context, env sdk.Env) error {
			mux.Handle(bridgePath, bridge{env.Control})
			return nil
		},
	}
}
