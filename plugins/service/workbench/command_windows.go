package main

import (
	"context"
	"errors"

	"github.com/reef/reef/sdk"
)

// workbench refuses: its terminals, and what keeps one account from another's files, are built on what only Unix has.
func workbench(context.Context, sdk.ControlClient, []string) error {
	return errors.New("the workbench needs Linux or macOS; on Windows, run Reef under WSL")
}
