// Command reef-restapi serves Control, CoPaw's API and ZeroClaw's API on the gateway, and describes them in OpenAPI.
package main

import (
	"context"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

func main() {
	huma.NewError, huma.DefaultArrayNullable = misfit, false
	sdk.Main(plugin())
}

const (
	version = "0.1.0"

	// The largest requests. A message can bring files.
	maxBodyKB    = 2 << 10
	maxMessageKB = 32 << 10
)

// bareRoots are the routes that CoPaw's manual names without /api. They are served in both places.
var bareRoots = []string{"/providers", "/envs", "/skills", "/cron/jobs", "/chats"}

const processPath = "/agent/process"

func plugin() sdk.Plugin {
	s := &server{}
	return sdk.Plugin{
		Name:        "restapi",
		Kind:        manifest.Service,
		Version:     version,
		Description: "Serves the HTTP API",
		// A skill that comes in a request is installed from the plugin's own folder.
		Permissions: manifest.Permissions{Control: append(bridgedNames(), "InstallSkill"), Data: true},
		Routes:      gatewayRoutes(),
		Web:         s,
		Start: func(_ context.Context, env sdk.Env) error {
			s.start(env)
			return nil
		},
	}
}

// gatewayRoutes treats a request as one that manages Reef, unless it only chats or stops something.
func gatewayRoutes() (routes []manifest.Route) {
	managing := []string{"/api/"}
	for _, root := range bareRoots {
		managing = append(managing, root, root+"/")
	}
	for _, path := range managing {
		routes = append(routes, manifest.Route{Path: path, Manages: true, Unmetered: manifest.UnmeteredReads, MaxBodyKB: maxBodyKB})
	}
	for _, path := range outreach() {
		routes = append(routes, manifest.Route{Path: path, Manages: true, MaxBodyKB: maxBodyKB})
	}
	for _, path := range []string{bridgePath + "Send", processPath, "/api" + processPath, "/api/console/chat"} {
		routes = append(routes, manifest.Route{Path: path, MaxBodyKB: maxMessageKB})
	}
	for _, path := range []string{bridgePath + "StopTurn", bridgePath + "EngageStop", "/api/console/chat/stop"} {
		routes = append(routes, manifest.Route{Path: path, Unmetered: manifest.UnmeteredAll, MaxBodyKB: maxBodyKB})
	}
	return routes
}

// outreach are the paths where even a GET may call an outside service, and so counts against the rate.
func outreach() []string {
	paths := []string{"/api/doctor", "/api/memory", bridgePath + "SearchMemories"}
	for _, name := range bridgedNames() {
		if strings.HasPrefix(name, "Diagnose") || strings.HasPrefix(name, "Check") {
			paths = append(paths, bridgePath+name)
		}
	}
	return paths
}
