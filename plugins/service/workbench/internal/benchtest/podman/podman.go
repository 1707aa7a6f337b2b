// Package podman gives a test process a Podman store of its own, with one image and no network.
package podman

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/container"
)

// Image has BusyBox and git, both this machine's.
const Image = "localhost/workbench-test"

const importImage = `mkdir -p base/bin base/etc base/tmp
	cp "$(command -v busybox)" "$(command -v git)" base/bin
	for name in $(busybox --list); do [ -e base/bin/$name ] || ln -s busybox base/bin/$name; done
	ldd base/bin/git base/bin/busybox 2>/dev/null | grep -o '/[^ :]*\.so[^ :]*' | sort -u | xargs cp -L --parents -t base
	echo root:x:0:0::/:/bin/sh >base/etc/passwd
	chmod 1777 base/tmp
	tar c -C base . | podman import -q --change 'ENV PATH=/bin' - ` + Image

var (
	dir       string
	importing sync.Once
	errImport error
)

// Run is for TestMain. No engine and no cluster but the tests' own can be reached by default.
func Run(m *testing.M) int {
	var err error
	if dir, err = os.MkdirTemp("", "reef-podman"); err != nil { // Podman refuses a long path.
		panic(err)
	}
	defer container.Purge(dir) //nolint:errcheck // It only tidies up.
	err = errors.Join(
		os.WriteFile(dir+"/containers.conf", fmt.Appendf(nil, `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "%s/tmp"
[network]
network_config_dir = "%[1]s/networks"
`, dir), 0o600),
		os.WriteFile(dir+"/storage.conf", fmt.Appendf(nil, "[storage]\ndriver = 'vfs'\ngraphroot = '%s/images'\nrunroot = '%[1]s/run'\n", dir), 0o600),
		os.WriteFile(dir+"/config.json", []byte("{}"), 0o600),
		os.Setenv("CONTAINERS_CONF", dir+"/containers.conf"), os.Setenv("CONTAINERS_STORAGE_CONF", dir+"/storage.conf"),
		os.Unsetenv("CONTAINER_HOST"), os.Unsetenv("CONTAINER_CONNECTION"), os.Unsetenv("DOCKER_CONTEXT"), os.Unsetenv("KUBERNETES_SERVICE_HOST"),
		os.Setenv("DOCKER_HOST", "unix://"+dir+"/none"), os.Setenv("DOCKER_CONFIG", dir), os.Setenv("KUBECONFIG", dir+"/none"),
		wrap("docker"), wrap("podman"), os.Setenv("PATH", dir+":"+os.Getenv("PATH")),
	)
	if err != nil {
		panic(err)
	}
	defer func() {
		if _, err := os.Stat(dir + "/images"); err == nil {
			_ = shell("podman rm --all --force --time 0")
		}
	}()
	return m.Run()
}

// wrapper runs an engine's command line with no network: Podman's API would give it a bridge, whatever its config says.
// A file stands in for a network, and Docker runs a container only on one. With $REEF_TEST_NETWORKS they are real, and internal.
const wrapper = `#!/bin/sh
engine='%s'
if [ "$REEF_TEST_NETWORKS" ]; then
	if [ "$1 $2" = "network create" ]; then set -- "$@" --internal; fi
	exec nsenter --net="$REEF_TEST_NETWORKS" "$engine" "$@"
fi
for name; do :; done
case "$*" in
*"network inspect "*) exec cat "$0.$name" ;;
*"network create --opt "*) option="$*"; option="${option##*=}"; echo "${option%%%% *}" >"$0.$name"; exit ;;
"network "* | "--remote network "*) exit 1 ;;
"run "*" --network "*) ;;
"run "*) [ "${0##*/}" = podman ] || exit 1 ;;
esac
for arg; do
	shift
	if [ "$last" = --network ]; then test -e "$0.$arg" || exit 1; arg=none; fi
	set -- "$@" "$arg"; last=$arg
done
exec "$engine" "$@"
`

func wrap(program string) error {
	engine, _ := exec.LookPath(program)
	if engine == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, program), fmt.Appendf(nil, wrapper, engine), 0o700) //nolint:gosec // It is a program.
}

// UseInternalNetworks gives a test that isn't parallel real networks, from which no route leads out.
// They are in a namespace of the test's own, since Podman leaves its firewall rules behind.
func UseInternalNetworks(t testing.TB) {
	t.Helper()
	holder := exec.Command("unshare", "--net", "sh", "-c", "echo; exec sleep 3600")
	ready, err := holder.StdoutPipe()
	if err = errors.Join(err, holder.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		t.Fatal("there is no network namespace: ", err)
	}
	t.Setenv("REEF_TEST_NETWORKS", fmt.Sprintf("/proc/%d/ns/net", holder.Process.Pid))
}

func shell(script string) error {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Need skips a test if Podman is missing, and gives the change for a server whose flags ask for environments on it.
func Need(t testing.TB) func(*app.Options) {
	t.Helper()
	testkit.Need(t, "podman", "runc", "busybox", "git")
	if importing.Do(func() { errImport = shell(importImage) }); errImport != nil {
		t.Fatal(errImport)
	}
	return func(o *app.Options) {
		c := &o.Settings.Containers
		c.DeployTargets, c.Enabled, c.Engine, c.Image = true, true, container.Podman, Image
	}
}

// Serve gives the address of the store's API, which also answers Docker's command line.
func Serve(t testing.TB) string {
	t.Helper()
	socket := filepath.Join(dir, "api.sock")
	cmd := exec.Command("podman", "system", "service", "--time", "0", "unix://"+socket)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	testkit.Await(t, "Podman listens", func() bool { _, err := os.Stat(socket); return err == nil })
	return "unix://" + socket
}

// Shell runs a script in a place, and gives what it prints.
func Shell(t testing.TB, place bench.Place, script string, env ...string) string {
	t.Helper()
	cmd, err := place.Command(context.Background(), bench.Program{Argv: []string{"sh", "-ec", script}, Dir: place.Base(), Env: env})
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}
