package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

// languageCache names the folder in which scripts/ci-languages.sh leaves what the examples need to build offline.
const languageCache = "REEF_TEST_CACHE"

func lacksLanguage(t *testing.T, what string) {
	t.Helper()
	testkit.Unavailable(t, what+"; install_languages in scripts/ci-languages.sh provides that")
}

// makeDist builds an example with its own Makefile, into a folder with a space in its name.
func makeDist(t *testing.T, example string, env ...string) string {
	t.Helper()
	dist := filepath.Join(t.TempDir(), "the dist")
	cmd := exec.CommandContext(t.Context(), "make", "-C", "../../examples/"+example, "DIST="+dist)
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dist
}

func TestPythonExample(t *testing.T) {
	t.Parallel()
	cache := os.Getenv(languageCache)
	if cache == "" {
		lacksLanguage(t, "it needs the example's Python packages in $"+languageCache)
	}
	dist := makeDist(t, "python-workdays", "VENV="+filepath.Join(cache, "venv"), "PIP_NO_INDEX=1", "PIP_FIND_LINKS="+filepath.Join(cache, "wheels"))
	opts := plugintest.Options{Command: []string{filepath.Join(dist, "workdays.py")}, Config: map[string]any{"weekend": []string{"sun"}}}

	t.Run("serves the model", func(t *testing.T) { workdaysServesModel(t, dist) })
	t.Run("checks the token", func(t *testing.T) { workdaysChecksToken(t, opts) })
	t.Run("conforms", func(t *testing.T) {
		var m manifest.Manifest
		text, err := os.ReadFile(filepath.Join(dist, manifest.FileName))
		if err != nil || toml.Unmarshal(text, &m) != nil {
			t.Fatalf("the manifest can't be read: %v", err)
		}
		week := map[string]any{"first": "2024-02-26", "last": "2024-03-03"}
		plugintest.Tools(t, m, opts, plugintest.ToolCall{Tool: "count_workdays", Args: week, Want: "Working days: 6"})
	})
}

func workdaysServesModel(t *testing.T, dist string) {
	f := newFixture(t, "")
	// Where the kernel confines it, --trust changes nothing.
	f.host("plugins", "install", "--yes", "--trust", dist)
	count := func(first, last string) string {
		f.model.Add(calls("count_workdays", "first", first, "last", last), says("done"))
		f.host("agent", "-m", "count")
		return f.lastMessage()
	}
	f.matches(count("2024-03-01", "2024-03-31"), `Working days: 21\b`)
	f.matches(count("2024-03-01", "Easter"), "last must be a date, written as YYYY-MM-DD")
	f.matches(count("2024-03-02", "2024-03-01"), "give the earlier date as first")
	f.host("config", "set", "plugins.workdays.weekend", "thu,fri")
	f.matches(count("2024-03-01", "2024-03-31"), `Working days: 22\b`)
	f.host("plugins", "verify") // Running it wrote nothing into its folder.
}

func workdaysChecksToken(t *testing.T, opts plugintest.Options) {
	process := plugintest.Start(t, opts)
	health, err := grpc_health_v1.NewHealthClient(process).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "plugin"})
	if health.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("its health is %v: %v", health, err)
	}
	var server peer.Peer
	if _, err := reefv1.NewToolsClient(process).Call(t.Context(), plugintest.Request(t, "count_workdays", nil), grpc.Peer(&server)); err != nil {
		t.Fatal(err)
	}
	for _, token := range []string{"", "wrong"} {
		conn, err := reefv1.Dial(server.Addr.String(), token)
		if err != nil {
			t.Fatal(err)
		}
		_, err = reefv1.NewToolsClient(conn).Call(t.Context(), plugintest.Request(t, "count_workdays", nil))
		if _ = conn.Close(); status.Code(err) != codes.Unauthenticated {
			t.Errorf("a call with the token %q got %v", token, err)
		}
	}
}
