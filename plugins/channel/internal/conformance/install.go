package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// install lays out the host, the core plugins and the test binary as a bundled plugin. It returns the host's path.
func install(t *testing.T, plugin sdk.Plugin) string {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	testkit.Must(t, err)
	self, err := os.Executable()
	testkit.Must(t, err)
	// The packages' tests share one build, which Go leaves alone while it is current.
	built, dir := filepath.Join(strings.TrimSpace(string(module)), "bin", "conformance"), t.TempDir()
	testkit.Must(t, os.MkdirAll(built, 0o750))
	lock := flock.New(filepath.Join(built, "lock"))
	testkit.Must(t, lock.Lock())
	defer lock.Close()
	build := exec.Command("sh", "-ec", `CGO_ENABLED=0 go build -C ../.. -buildvcs=false -tags=grpcnotrace -ldflags='-s -w' -o "$PWD/" ./host ./plugins/core
		mkdir -p "$1/plugins/$2"
		cp host "$1"
		cp core "$1/plugins/reef-core"
		cp "$3" "$1/plugins/$2/plugin"
		./core manifests "$1/plugins"`, "sh", dir, plugin.Name, self)
	build.Dir = built
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the host: %v\n%s", err, out)
	}
	text, err := plugin.Manifest("plugin")
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "plugins", plugin.Name, manifest.FileName), text, 0o600))
	return filepath.Join(dir, "host")
}

// Describe gives a plugin's manifest.
func Describe(t testing.TB, plugin sdk.Plugin) (m manifest.Manifest) {
	text, err := plugin.Manifest("plugin")
	testkit.Must(t, err)
	testkit.Must(t, toml.Unmarshal(text, &m))
	return m
}
