// Command reef-boards holds the board plugins, and the commands that set boards up.
package main

import (
	"github.com/reef/reef/plugins/board/firmware"
	"github.com/reef/reef/plugins/board/native"
	"github.com/reef/reef/plugins/board/probe"
	"github.com/reef/reef/plugins/internal/bundle"
	"github.com/reef/reef/plugins/service/hardware"
	"github.com/reef/reef/sdk"
)

var plugins = map[string]func() sdk.Plugin{
	"board-serial":    firmware.Serial,
	"board-websocket": firmware.WebSocket,
	"board-native":    native.Plugin,
	"board-probe":     probe.Plugin,
	"hardware":        hardware.Plugin,
}

func main() { bundle.Main("reef-boards", plugins) }
