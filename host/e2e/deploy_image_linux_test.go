package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/reef/reef/internal/testkit"
)

// No registry is asked. The base has what the Containerfile's packages would bring, and the libraries of a host built with -race.
// Its make and go only hand over the programs that the other tests use.
const importImages = `
	mkdir -p base/bin base/etc base/tmp programs/plugins
	cp "$(command -v busybox)" "$(command -v catatonit)" "$(command -v git)" base/bin
	for name in $(busybox --list); do [ -e base/bin/$name ] || ln -s busybox base/bin/$name; done
	ldd base/bin/git base/bin/catatonit "$BIN/host" 2>/dev/null | grep -o '/[^ :]*\.so[^ :]*' | sort -u | xargs cp -L --parents -t base
	echo root:x:0:0::/:/bin/sh >base/etc/passwd
	printf '#!/bin/sh\n' >base/bin/go
	printf '#!/bin/sh\ncp -R /programs /out; echo "$3" >/out/asked\n' >base/bin/make
	chmod 755 base/bin/go base/bin/make
	chmod 1777 base/tmp
	tar c -C base . | podman import -q --change 'ENV PATH=/usr/local/bin:/bin' - localhost/base

	cp "$BIN/host" "$ENTRYPOINT" programs
	cp -R "$BIN/plugins/reef-core" "$BIN/plugins/acp" programs/plugins
	"$BIN/plugins/reef-core" manifests programs/plugins
	chmod -R a+rX programs

	mkdir context
	touch context/go.mod context/go.sum
	podman build -q --network none --pull=never --layers=false --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 -f "$CONTAINERFILE" -t localhost/reef \
		-v "$PWD/programs:/programs:ro" --build-arg GO_IMAGE=localhost/base --build-arg BASE_IMAGE=localhost/base --build-arg PACKAGES= context`

// imageStore is a Podman store of its own, which holds the image.
type imageStore struct {
	*fixture
	env []string
}

func newImageStore(t *testing.T) *imageStore {
	testkit.Need(t, "podman", "runc", "busybox", "catatonit", "git")
	f := newFixture(t, "")
	run, err := os.MkdirTemp("", "reef-podman") // Podman refuses a long path for this.
	f.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(run) })
	f.write(f.home+"/containers.conf", fmt.Sprintf(`[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "%s/tmp"
`, run))
	f.write(f.home+"/storage.conf", fmt.Sprintf("[storage]\ndriver = 'vfs'\ngraphroot = '%s/images'\nrunroot = '%s/run'\n", f.home, run))
	containerfile, err := filepath.Abs(deployDir + "/Containerfile")
	f.must(err)
	s := &imageStore{f, append(os.Environ(), "CONTAINERS_CONF="+f.home+"/containers.conf", "CONTAINERS_STORAGE_CONF="+f.home+"/storage.conf",
		"BIN="+bin, "ENTRYPOINT="+f.deployProgram("entrypoint"), "CONTAINERFILE="+containerfile)}
	t.Cleanup(func() { _, _ = s.try("podman", "rm", "--all", "--force", "--time", "0") })
	s.run("sh", "-ec", importImages)
	return s
}

func (s *imageStore) try(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.home, s.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *imageStore) run(program string, args ...string) string {
	s.Helper()
	out, err := s.try(program, args...)
	if err != nil {
		log, _ := s.try("podman", "logs", "agent")
		s.Fatalf("%s %q: %v\n%s\n%s", program, args, err, out, log)
	}
	return out
}

// start runs the image as strictly as the chart does, and gives the log once it serves.
func (s *imageStore) start(config string) (log string) {
	s.Helper()
	s.run("podman", "run", "--detach", "--replace", "--name", "agent", "--network", "none", "--http-proxy=false",
		"--read-only", "--cap-drop", "all", "--security-opt", "no-new-privileges",
		"-v", "home:/home/dev", "-v", "workspace:/workspace", "-v", s.deployProgram("rehearse")+":/rehearse:ro",
		"-e", "GORACE=atexit_sleep_ms=0",
		"-e", "OPENCLAW_CONFIG_JSON="+config, "-e", "REEF_PROVIDER=custom:http://127.0.0.1:11500/v1", "-e", "REEF_MODEL=scripted", "localhost/reef")
	testkit.Eventually(func() bool {
		log = s.run("podman", "logs", "agent")
		return strings.Contains(log, "Running acp") && strings.Contains(log, "Running gateway")
	})
	return log
}

func (s *imageStore) shell(script string) string {
	s.Helper()
	return s.run("podman", "exec", "agent", "sh", "-ec", script)
}

func TestImageAnswersAnACPTurn(t *testing.T) {
	s := newImageStore(t)
	const spritzExample = `{"gateway":{"mode":"local","bind":"lan","auth":{"mode":"token"}}`
	log := s.start(spritzExample + `,"acp":{"trusted_peers":["127.0.0.0/8"]}}`)
	s.matches(log, `Running gateway http://(0\.0\.0\.0|\[::\]):8080`)
	s.matches(log, `Running acp ws://(0\.0\.0\.0|\[::\]):2529/`)
	s.matches(s.shell(`id -u; wget -qO- 127.0.0.2:2529/healthz 127.0.0.2:2529/.well-known/spritz-acp; wget -qO- --header 'Host: reef.ns.svc' 127.0.0.2:8080/health`),
		`(?s)^1000\n.*"loadSession":true.*"status":"ok"`)
	for plugin := range strings.FieldsSeq(s.matches(s.shell("cat /usr/local/lib/reef/asked"), `^PLUGINS=(chat .*)`)[1]) {
		_, err := os.Stat("../../plugins/" + plugin)
		s.must(err)
	}
	// A question would be refused, and the output missing.
	s.matches(s.shell(`git init -q; echo 'from the workspace' >note; /rehearse 'cat note' 'git status --short'`),
		`from the workspace\s+\[end_turn\]\s+\?\? note\s+\[end_turn\]`)

	// The policy can't read a script, so this is up to the kernel.
	s.shell(`host config set autonomy.auto_approve shell
		printf '%s\n' 'cat /home/dev/.reef/gateway.token' 'cat /proc/[0-9]*/environ | grep -c GATEWAY_TOKEN' 'echo done' >peek.sh`)
	token := strings.TrimSpace(s.shell("cat ~/.reef/gateway.token"))
	s.matches(s.shell("/rehearse 'sh peek.sh'"), `(?s)gateway.token.*(Permission denied|No such file).*\n0\ndone`)

	s.shell("(sleep 0.1 &); sleep 0.3")
	if processes := s.shell("ps -o stat,args"); strings.Contains(processes, "\nZ") || strings.Count(processes, "entrypoint") != 1 {
		t.Errorf("a zombie, or the entry point, is left:\n%s", processes)
	}

	s.shell("/rehearse 'touch begun; sleep 1; touch drained' >/dev/null 2>&1 & until test -e begun; do sleep 0.02; done")
	s.run("podman", "stop", "--time", "45", "agent")
	s.matches(s.run("podman", "inspect", "--format", "{{.State.ExitCode}}", "agent"), `^0\n`)
	if log := s.run("podman", "logs", "agent"); strings.Contains(log, token) || strings.Contains(log, "DATA RACE") {
		t.Errorf("the log has the token, or a race:\n%s", log)
	}

	s.start(spritzPreset(s.fixture)) // Its trusted peers are others.
	out, err := s.try("podman", "exec", "agent", "/rehearse", "echo unseen")
	if s.matches(out, "401"); err == nil {
		t.Errorf("a peer that is no longer trusted got:\n%s", out)
	}
	s.matches(s.shell("ls; /rehearse -token "+token+" 'echo again'"), `(?s)drained.*again.*end_turn`)
}

func spritzPreset(f *fixture) string {
	text, err := os.ReadFile(deployDir + "/spritz-values.yaml")
	f.must(err)
	var values struct {
		API struct {
			Presets []struct {
				Env []struct{ Name, Value string }
			}
		}
	}
	f.must(yaml.Unmarshal(text, &values))
	config := values.API.Presets[0].Env[0]
	f.matches(config.Name, "^OPENCLAW_CONFIG_JSON$")
	return config.Value
}
