// Command reef-workbench adds `host workbench`: coding agents and terminals in the browser, for a team.
package main

import (
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

func main() {
	sdk.Main(sdk.Plugin{
		Name:        "workbench",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Serves coding agents and terminals in the browser, for a team",
		Config:      new(settings.Settings),
		ConfigTable: "workbench",
		Permissions: manifest.Permissions{Control: []string{"GetOwnSettings", "ChangeConfig", "ManageService", "OpenTunnel", "SendToChannel"}},
		Commands:    []sdk.Subcommand{{Name: "workbench", Summary: "Serve coding agents and terminals in the browser", Run: workbench}},
	})
}
