package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// withACPClients gives a way to run Node where npm has installed other people's clients. docs/acp.md says how.
func withACPClients(t *testing.T, config string) (f *fixture, node func(args ...string) string) {
	folder := testkit.Folder(t, "REEF_TEST_ACP_CLIENTS", "the folder in which npm installed acpx and the TypeScript SDK")
	program, err := exec.LookPath(filepath.Join(folder, "node", "bin", "node"))
	if err != nil {
		program = "node"
	}
	f = newFixture(t, config, shell("touch made")...)
	return f, func(args ...string) string {
		f.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = folder, environment(f.home)
		out, err := cmd.CombinedOutput()
		if err != nil {
			f.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
}

func TestACPWithAcpx(t *testing.T) {
	f, node := withACPClients(t, acpPriced)
	project := filepath.Join(f.home, "project")
	f.must(os.Mkdir(project, 0o700))
	out := node("node_modules/.bin/acpx", "--cwd", project, "--agent", "host acp", "--approve-all", "--timeout", "60", "--format", "json", "exec", "make it")
	f.matches(out, `(?s)session/request_permission.*Run this command.*"optionId":"once".*"stopReason":"end_turn"`)
	_, err := os.Stat(filepath.Join(project, "made"))
	f.must(err)
}

func TestACPWithTheTypeScriptSDK(t *testing.T) {
	t.Parallel()
	driver, err := os.ReadFile("testdata/acp/client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	for _, transport := range []string{"stdio", "socket"} {
		t.Run(transport, func(t *testing.T) {
			f, node := withACPClients(t, acpConfig)
			args := []string{"--input-type=module", "--eval", string(driver), f.workspace}
			if transport == "socket" {
				args = append(args, f.daemon().acpURL(), acpToken)
			}
			f.matches(node(args...), `(?s)^tool_call shell touch made\nasked Run this command.*\ntool_call_update completed\n`+
				`.*stopped end_turn\nlisted make it\nuser_message_chunk make it\n.*agent_message_chunk done\nloaded\n$`)
			f.has("made", true)
		})
	}
}
