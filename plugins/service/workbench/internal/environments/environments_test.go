package environments_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/podman"
	"github.com/reef/reef/plugins/service/workbench/internal/environments"
	"github.com/reef/reef/plugins/service/workbench/internal/projects"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
)

// deployTools names the folder of kube-apiserver, etcd and kubectl.
const deployTools = "REEF_TEST_DEPLOY"

func TestMain(m *testing.M) {
	if dir := os.Getenv(deployTools); dir != "" {
		_ = os.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	}
	podman.Run(m)
}

type object = map[string]any

func gateOn(o *app.Options) { o.Settings.Containers.DeployTargets = true }

func all(s *benchtest.Server) *environments.Environments {
	return s.Bench.Places.(*projects.Projects).Environments
}

func placeOf(t *testing.T, s *benchtest.Server, a *benchtest.Account) bench.Place {
	t.Helper()
	place, err := s.Bench.Places.Place(t.Context(), a.User, "")
	if err != nil {
		t.Fatal(err)
	}
	return place
}

func states(t *testing.T, s *benchtest.Server) (states string) {
	t.Helper()
	records, err := all(s).List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range records {
		states += r.Name + " " + r.Target + " " + r.State + ";"
	}
	return states
}

// useTerminal types in a real terminal, and shows that ending it ends all that it has started.
func useTerminal(t *testing.T, s *benchtest.Server, a *benchtest.Account) {
	t.Helper()
	session := a.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell"})
	conn := a.Dial("/api/sessions/" + session.ID + "/terminal")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_ = conn.Write(ctx, websocket.MessageBinary, []byte("(trap '' HUP; exec env -i sleep 771) & setsid sleep 772; echo $TERM-$(tty | cut -c-8)-$PWD; sleep 773\r"))
	for seen := ""; !strings.Contains(seen, "xterm-256color-/dev/pts-"+session.Dir); {
		_, more, err := conn.Read(ctx)
		if seen += string(more); err != nil {
			t.Fatalf("%v, after %q", err, seen)
		}
	}
	place := placeOf(t, s, a)
	testkit.Equal(t, podman.Shell(t, place, "ls /sys/class/net"), "lo")
	const count = "ps -o args | grep -c '^[s]leep 77' || :"
	testkit.Await(t, "all three sleep", func() bool { return podman.Shell(t, place, count) == "3" })
	all(s).Sweep(time.Now().Add(24 * time.Hour)) // It isn't idle.
	a.Call(http.MethodPost, "/api/sessions/"+session.ID+"/end", nil, nil)
	testkit.Equal(t, podman.Shell(t, place, count), "0")
}

func TestAnEnvironmentsLife(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t, podman.Need(t), func(o *app.Options) {
		c := &o.Settings.Containers
		c.IdleMinutes, c.Setup = 5, "echo ran >>~/setups; cd; mkdir -p .local/bin .own; cp /bin/busybox .local/bin/kimi; cp /bin/busybox .own/kimi; exit 1"
		if os.Getuid() == 0 { // Others may have no control group to limit.
			c.Memory, c.CPUs = "64m", 1.5
		}
	})
	place := placeOf(t, s, s.Ann)
	testkit.Equal(t, podman.Shell(t, place, `echo $HOME $(ls /home) $(grep -E 'CapBnd|NoNewPrivs' /proc/self/status); touch /tmp/kept`),
		"/home/ann-101 ann-101 CapBnd: 0000000000000000 NoNewPrivs: 1")
	if os.Getuid() == 0 {
		testkit.Equal(t, podman.Shell(t, place, `cd /sys/fs/cgroup; cat memory.max cpu.max memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us 2>/dev/null | cut -d' ' -f1 | xargs`), "67108864 150000")
	}
	for first, want := range map[string]string{"~/.own": "/home/ann-101/.own/kimi", "~/.none": "/home/ann-101/.local/bin/kimi"} {
		found, _ := place.Find(t.Context(), "kimi", first)
		testkit.Equal(t, found, want)
	}
	if _, err := place.Find(t.Context(), "codex"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program: %v", err)
	}

	const value = "it's $secret\n`too`"
	cmd, err := place.Command(t.Context(), bench.Program{Argv: []string{"sh", "-c", `printf %s "$KEY$CONTAINER_HOST"; ls /dev/shm`}, Env: []string{"KEY=" + value, "CONTAINER_HOST=!"}})
	if err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.Output(); string(out) != value+"!" || strings.Contains(strings.Join(append(cmd.Args, cmd.Env...), " "), "$secret") {
		t.Errorf("%q printed %q: %v", cmd.Args, out, err)
	}
	useTerminal(t, s, s.Ann)

	all(s).Sweep(time.Now().Add(4 * time.Minute))
	testkit.Equal(t, states(t, s), "reef-ann-101 default running;")
	testkit.Await(t, "it is stopped", func() bool {
		all(s).Sweep(time.Now().Add(6 * time.Minute))
		return states(t, s) == "reef-ann-101 default stopped;"
	})
	testkit.Equal(t, podman.Shell(t, placeOf(t, s, s.Ann), "cat setups; ls /tmp"), "ran\nkept")

	if err := all(s).Remove(t.Context(), "reef-ann-101", false, false); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, podman.Shell(t, placeOf(t, s, s.Ann), "cat setups; ls /tmp; chmod 500 .own"), "ran\nran")
	if err := all(s).Remove(t.Context(), "reef-ann-101", true, false); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(s.Bench.DataDir + "/environments"); len(left) > 0 || states(t, s) != "" {
		t.Errorf("%v is left", left)
	}
}

func TestTargetsTakeOverFromTheFlags(t *testing.T) {
	t.Parallel()
	flags, address := podman.Need(t), podman.Serve(t)
	s := benchtest.Start(t, flags, func(o *app.Options) { o.Settings.Containers.Image = "localhost/Not/an-image" }) // No registry is asked for that.
	shell := bench.Session{Kind: bench.Terminal, Runtime: "shell"}
	testkit.Equal(t, s.Bob.Do(http.MethodPost, "/api/sessions", shell).Code(), "environment_unavailable")

	form := object{"name": "far", "engine": "podman", "image": podman.Image, "host": address, "active": true}
	if _, err := exec.LookPath("docker"); err == nil {
		form["engine"] = "docker"
	}
	var far targets.Target
	var check targets.Check
	s.Ann.Call(http.MethodPost, "/api/deploy-targets", form, &far)
	route := "/api/deploy-targets/" + far.ID
	if s.Ann.Call(http.MethodPost, route+"/check", nil, &check); !check.OK {
		t.Fatal(check.Message)
	}
	useTerminal(t, s, s.Bob)

	s.Ann.Call(http.MethodPut, route, object{"name": "far", "engine": form["engine"], "image": podman.Image}, nil) // The address stays.
	testkit.Equal(t, s.Ann.Do(http.MethodPost, "/api/sessions", shell).Code(), "no_target")
	testkit.Equal(t, s.Bob.Do(http.MethodPost, "/api/projects", object{"name": "a"}).Code(), "no_target")
	testkit.Equal(t, s.Bob.Do(http.MethodPost, "/api/projects", object{"name": "a", "local": true}).Code(), "not_installer")
	testkit.Equal(t, placeOf(t, s, s.Bob).Base(), "/home/bob-202")
	form["host"] = address + "2"
	testkit.Equal(t, s.Ann.Do(http.MethodPut, route, form).Code(), "target_in_use")
	testkit.Equal(t, s.Ann.Do(http.MethodDelete, route, nil).Code(), "target_in_use")

	s.Restart()
	testkit.Equal(t, states(t, s), "reef-ann-101 - absent;reef-bob-202 far stopped;")
	if err := all(s).Remove(t.Context(), "reef-bob-202", false, false); err != nil {
		t.Fatal(err)
	}
	s.Ann.Call(http.MethodDelete, route, nil, nil)
	var left []targets.Target
	if s.Ann.Call(http.MethodGet, "/api/deploy-targets", nil, &left); len(left) != 1 || left[0].ID != "default" || left[0].Flags || left[0].Active {
		t.Errorf("the targets are %+v", left)
	}
}

func TestATargetsSecretsAreWriteOnly(t *testing.T) {
	t.Parallel()
	podman.Need(t)
	s := benchtest.Start(t, gateOn, func(o *app.Options) { o.Settings.Containers.EncryptionKey = strings.Repeat("ab", 32) })
	form := object{"name": "far", "engine": "podman", "image": podman.Image, "host": "unix://" + s.Base + "/hush.sock"}
	var far targets.Target
	s.Ann.Call(http.MethodPost, "/api/deploy-targets", form, &far)
	route := "/api/deploy-targets/" + far.ID
	told := s.Ann.Do(http.MethodPost, route+"/check", nil).Body + s.Ann.Do(http.MethodGet, "/api/deploy-targets", nil).Body
	stored, _ := exec.Command("grep", "-rl", "hush", s.Bench.DataDir).Output()
	if strings.Contains(told, "hush") || len(stored) > 0 || !strings.Contains(told, `"hasHost":true`) || !strings.Contains(told, `"checked":{"ok":false`) {
		t.Errorf("the server told %s, and stored it in %q", told, stored)
	}
	testkit.Equal(t, s.Bob.Do(http.MethodGet, "/api/deploy-targets", nil).Code(), "not_installer")
	for name, value := range (object{"image": "--privileged", "memory": "lots", "cpus": -1, "engine": "lxc", "host": "ssh://a:hush@b", "tls_key": "hush", "name": " "}) {
		answer := s.Ann.Do(http.MethodPut, route, object{"name": "far", "engine": "docker", "image": "a", name: value})
		if answer.Code() != "invalid_target" || strings.Contains(answer.Body, "hush") {
			t.Errorf("%s: %s", name, answer.Body)
		}
	}
	s.Options.Settings.Containers.EncryptionKey = ""
	s.Restart()
	testkit.Equal(t, s.Ann.Do(http.MethodPost, route+"/check", nil).Code(), "secret_unreadable")
	s.Ann.Call(http.MethodPut, route, form, nil)
	s.Ann.Call(http.MethodPost, route+"/check", nil, nil)

	s.Options.Settings.Containers.DeployTargets, s.Options.Settings.Containers.Enabled = false, true
	s.Restart()
	for _, path := range []string{"/api/deploy-targets", "/api/projects", "/api/git-tokens", "/api/project-lifetime"} {
		testkit.Equal(t, s.Ann.Do(http.MethodGet, path, nil).Code()+s.Bob.Do(http.MethodGet, path, nil).Code(), "not_foundnot_found")
	}
	testkit.Equal(t, placeOf(t, s, s.Ann).Base(), s.Base)
}
