// Command reef-browser holds the skills that use a web browser and the owner's desktop.
package main

import (
	"fmt"
	"os"

	"github.com/reef/reef/plugins/internal/bundle"
	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/sdk"
)

func main() {
	if len(os.Args) < 2 || os.Args[1] != bridge.Argument {
		bundle.Main("reef-browser", map[string]func() sdk.Plugin{"browser": browserPlugin, "screenshot": screenshotPlugin})
	} else if err := bridge.Serve(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
