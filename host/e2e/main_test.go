// Package e2e tests the built binaries, with a scripted model.
package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/reef/reef/host/internal/runner"
)

var (
	// bin holds the host and its plugins, and extras a third party's plugin.
	bin, extras string
	// noModels answers where the host would look for a local model server.
	noModels *httptest.Server
)

func TestMain(m *testing.M) {
	runner.Reexec()
	dir, err := os.MkdirTemp("", "reef-e2e")
	if err == nil {
		extras = filepath.Join(dir, "extras")
		if bin = os.Getenv("REEF_TEST_BIN"); bin == "" {
			bin = filepath.Join(dir, "bin")
			err = build()
		}
	}
	status := 1
	if err == nil {
		noModels = httptest.NewServer(http.NotFoundHandler())
		status = m.Run()
		noModels.Close()
		closeChromium()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func build() error {
	script := `make -s -j2 -C ../.. build BIN="$1"
		CGO_ENABLED=0 go build -tags=grpcnotrace -o "$2/misfit/misfit" ./misfit
		"$2/misfit/misfit" manifest > "$2/misfit/plugin.toml"`
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		script += "\n" + `go build -tags=grpcnotrace -race -o "$1/host" ..`
	}
	if out, err := exec.Command("sh", "-ec", script, "sh", bin, extras).CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, out)
	}
	return nil
}

// environment is all that a host under test sees.
func environment(home string) []string {
	return []string{
		"HOME=" + home,
		"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"OLLAMA_HOST=" + noModels.URL,
		"LMSTUDIO_BASE_URL=" + noModels.URL,
		"LLAMACPP_BASE_URL=" + noModels.URL,
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"TERM=xterm-256color",
		"TZ=UTC",
	}
}
