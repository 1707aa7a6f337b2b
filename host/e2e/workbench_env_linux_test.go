package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The workbench's own tests remove real containers. Here the engine has no socket, so there is only a home.
func TestTheWorkbenchsEnvCommandsWorkWithAndWithoutTheServer(t *testing.T) {
	s := workbenchOwner(t, workbenchApp+"[workbench.containers]\ndeploy_targets_enabled = true\n")
	server := s.command("workbench", "--containers")
	server.Env = append(server.Env, "DOCKER_HOST=unix://"+s.home+"/none")
	d := s.start(server)
	browser, address := s.signInToWorkbench(d)
	response, err := browser.Post(address+"/api/sessions", "application/json", strings.NewReader(`{"kind": "terminal", "runtime": "shell"}`))
	s.must(err)
	defer response.Body.Close()
	s.matches(response.Status, "^503")

	home := filepath.Join(s.home, ".reef", "workbench", "environments", "reef-ann-101")
	s.must(os.MkdirAll(home, 0o700))
	s.run(true, `reef-ann-101 +ann +- +absent +/.*/reef-ann-101\n$`, "workbench", "env", "ls")
	s.run(true, "Its home stays", "workbench", "env", "rm", "reef-ann-101")
	d.kill()
	s.run(false, "environments are off", "workbench", "env", "ls", "--deploy-targets-enabled=false")
	s.run(false, "there is no environment", "workbench", "env", "rm", "../tls", "--purge-data")
	s.run(true, "and its home", "workbench", "env", "rm", "reef-ann-101", "--purge-data")
	if _, err := os.Stat(home); err == nil {
		t.Error("the home is left")
	}
}
