package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// withPodman gives the machine a Podman store of its own, with one image made of busybox.
func withPodman(t *testing.T) *machine {
	testkit.Need(t, "podman", "runc", "busybox", "catatonit")
	m := newMachine(t)
	m.write("containers.conf", fmt.Sprintf(`[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = %q
`, m.path("podman/tmp")))
	m.write("storage.conf", fmt.Sprintf("[storage]\ndriver = 'vfs'\ngraphroot = %q\nrunroot = %q\n", m.path("podman/root"), m.path("podman/run")))
	t.Setenv("CONTAINERS_CONF", m.path("containers.conf"))
	t.Setenv("CONTAINERS_STORAGE_CONF", m.path("storage.conf"))
	m.asUser(`mkdir -p image/bin; cp "$(command -v busybox)" image/bin
		for name in $(busybox --list); do [ -e image/bin/$name ] || ln -s busybox image/bin/$name; done
		tar cf image.tar -C image .; podman import -q image.tar localhost/busybox`)
	m.runner.engines = []string{"podman"}
	m.runner.opts.Container = &Container{Image: "localhost/busybox", Network: "none", MemoryLimitMB: 64, CPULimit: 1, ReadOnlyRootfs: true, MountWorkspace: true}
	return m
}

func TestContainer(t *testing.T) {
	m := withPodman(t)
	const odd = `odd, "root": é`
	m.write(odd+"/f", "odd root")
	m.write("notes.txt", "SECRET")
	m.write("my project/.env", "SECRET")
	m.write("my project/state/key", "SECRET")
	m.write("my project/state/open/f", "inner root")
	m.write(".gitconfig", "[user]\nname = Test")
	t.Setenv("HTTPS_PROXY", "http://SECRET.test")
	m.command.Roots = append(m.command.Roots, m.path(odd), m.project+"/state/open")
	m.command.Hidden = append(m.command.Hidden, m.project+"/.env", m.project+"/state")
	m.command.Env = []string{"TOKEN=it's\ntwo lines", "HOST_HOME=" + m.home}
	result, output := m.run(`pwd; test /workspace -ef . && echo aliased; cat; env; cat state/open/f $HOST_HOME/odd*/f $GIT_CONFIG_GLOBAL; echo nets: $(ls /sys/class/net) .
		cat .env state/key $HOST_HOME/notes.txt $HOST_HOME/my*/.env; echo x >.env; touch /file
		echo made >made; echo kept >~/cache; touch $TMPDIR/f && exit 3`)
	contains(t, output, m.project+"\n", "aliased", "TOKEN=it's\ntwo lines", "inner root", "odd root", `name = "Test"`, "nets: lo .", "/file: Read-only")
	if result.ExitCode != 3 || strings.Contains(output, "SECRET") || m.read("my project/.env") != "SECRET" {
		t.Errorf("%+v\n%s", result, output)
	}
	info, err := os.Stat(m.project + "/made")
	testkit.Must(t, err)
	if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
		t.Errorf("the file belongs to %d", owner)
	}

	m.command.Frozen = []string{m.project + "/made"}
	if result, output := m.run("echo x >made || echo x >/workspace/made || rm made || cat made"); !result.Froze || m.read("my project/made") != "made\n" {
		t.Errorf("%+v\n%s", result, output)
	}

	m.command.ReadOnly, m.command.Frozen = true, nil
	contains(t, m.succeeds("cat ~/cache; ! touch other"), "kept")

	m = &machine{t, m.runner, m.home, m.project, Command{Dir: m.project, Roots: []string{m.project}}}
	noneLeft := func() bool { return !strings.Contains(m.asUser("podman ps --all"), "reef-") }
	m.checkCancel()
	if !noneLeft() {
		t.Error("the container is left after a cancel")
	}
	m.checkKilledHost()
	testkit.Await(t, "the container is gone", noneLeft)
}

func TestContainerArguments(t *testing.T) {
	m := newMachine(t)
	m.write("bin/engine", "#!/bin/sh")
	t.Setenv("PATH", m.path("bin"))
	m.runner.engines = []string{"missing", "engine"}
	box := &Container{Image: "alpine", Network: "bridge", MemoryLimitMB: 512, CPULimit: 1.5, MountWorkspace: true}
	m.runner.opts.Container = box
	m.command.Script, m.command.Env = "echo SECRET", []string{"KEY=SECRET"}
	plan := func() string {
		j, err := m.runner.plan(t.Context(), m.command)
		if err != nil {
			return err.Error()
		}
		return strings.Join(j.Argv, " ")
	}
	contains(t, plan(), "engine run --rm --init", "--network=none", "--memory 512m", "--cpus 1.5", "target=/workspace ")
	if strings.Contains(plan(), "SECRET") {
		t.Error(plan())
	}
	m.command.Network = true
	contains(t, plan(), "--network=bridge")

	box.AllowedWorkspaceRoots = []string{m.path("bin")}
	contains(t, plan(), "allowed_workspace_roots")
	box.AllowedWorkspaceRoots = []string{filepath.Dir(m.project)}
	contains(t, plan(), "--workdir "+m.project, "--tmpfs /tmp:")
	m.runner.engines = []string{"true"}
	box.AllowedWorkspaceRoots, m.command.Roots = nil, []string{"/tmp", m.home}
	contains(t, plan(), "target=/tmp ", "--tmpfs /var/tmp:")
	m.command.Roots = []string{"/"}
	contains(t, plan(), "may not mount /")
	box.MountWorkspace = false
	if strings.Contains(plan(), "/workspace") {
		t.Error(plan())
	}
	m.runner.chosen.Store(nil)
	m.runner.engines = []string{"engine"} // Now it lies in a root.
	contains(t, plan(), "neither docker nor podman")
}

func TestContainerEngineIsOneThatWorks(t *testing.T) {
	m := newMachine(t)
	m.write("bin/down", "#!/bin/sh\nexit 1")
	m.write("bin/bare", "#!/bin/sh\ntest $1 = info")
	m.write("bin/ready", "#!/bin/sh\nexit 0")
	t.Setenv("PATH", m.path("bin"))
	for _, c := range []struct{ engines, mechanism, gap string }{
		{"down ready", "ready", ""},
		{"bare ready", "ready", ""},
		{"down bare", "bare", "`bare pull alpine`"},
		{"down missing", "container", "`down info`"},
	} {
		r := New(Options{Container: &Container{Image: "alpine"}})
		r.engines = strings.Fields(c.engines)
		mechanism, gaps := r.Confinement(t.Context())
		if mechanism != c.mechanism || (len(gaps) == 0) != (c.gap == "") {
			t.Errorf("%s: got %s, %q", c.engines, mechanism, gaps)
		}
		contains(t, strings.Join(gaps, " "), c.gap)
		if j, err := r.plan(t.Context(), m.command); err != nil {
			contains(t, err.Error(), "`down info`")
		} else if j.Argv[0] != m.path("bin/"+c.mechanism) {
			t.Errorf("%s: commands run on %s", c.engines, j.Argv[0])
		}
	}
}
