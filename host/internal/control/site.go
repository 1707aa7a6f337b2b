package control

import (
	"fmt"
	"os"
	"slices"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

// site is what a bundled memory plugin is told of the agent.
func (c *core) site() *reefv1.Site {
	owner := gate.Caller{Who: policy.AtTerminal}
	return &reefv1.Site{Workspace: c.gate.Rules.Roots()[0], Timezone: c.config.ZoneName(), OwnerScope: owner.MemoryScope(), AgentId: c.config.AgentID}
}

// datasheets resolves the folders that hold them. One in the workspace is made if it is missing,
// or its first file would cost each board its process, whose grant can't grow.
func (c *core) datasheets() (dirs []string, err error) {
	for _, written := range c.config.DatasheetDirs() {
		dir, err := c.gate.PluginFolder(written)
		if err != nil {
			return nil, fmt.Errorf("the datasheets can't be read: %w", err)
		}
		if policy.RootOf(dir, c.gate.Rules.Roots()[:1]) != "" {
			_ = os.MkdirAll(dir, 0o700) // The plugin says what it can't read.
		}
		dirs = append(dirs, dir)
	}
	return slices.Compact(dirs), nil
}
