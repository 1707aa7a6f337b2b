package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/registry"
)

func TestTheConfigKnowsEveryFirstPartyTool(t *testing.T) {
	known := config.FirstPartyTools()
	built := registry.Discover([]registry.Source{{Dir: filepath.Join(bin, "plugins"), Bundled: true}}, "").ToolNames()
	if len(built) == 0 {
		t.Fatal("the build has no tools")
	}
	for _, name := range built {
		if !slices.Contains(known, name) {
			t.Errorf("config.FirstPartyTools lacks %s", name)
		}
	}
	for _, name := range known {
		if !slices.Contains(built, name) && os.Getenv("REEF_TEST_BIN") == "" { // That may be a part of the plugins.
			t.Errorf("config.FirstPartyTools names %s, which no plugin has", name)
		}
	}
}
