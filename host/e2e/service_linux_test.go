package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

// standIns are the only programs on a PATH, so that no test reaches the machine's own.
type standIns struct {
	*fixture
	dir string
	// env is added to each command's.
	env []string
}

func (f *fixture) standIns() *standIns {
	return &standIns{fixture: f, dir: filepath.Join(f.home, "stand ins")}
}

func (s *standIns) add(name, script string) {
	path := filepath.Join(s.dir, name)
	s.write(path, "#!/bin/sh\n"+script)
	s.must(os.Chmod(path, 0o700))
}

// systemd notes its calls in ~/calls.
func (s *standIns) systemd() *standIns {
	const note = `echo "${0##*/} $*" >>"$HOME/calls"` + "\n"
	s.add("systemctl", note+`read -r now 2>/dev/null <"$HOME/state"
		case "$*" in
		*show*) echo "ActiveState=${now:-inactive} SubState=dead";;
		*start*) echo active >"$HOME/state";;
		*stop*) echo inactive >"$HOME/state";;
		esac`)
	s.add("loginctl", note)
	s.add("journalctl", `echo "journalctl $*"`)
	return s
}

func (s *standIns) command(args ...string) *exec.Cmd {
	cmd := s.fixture.command(args...)
	cmd.Env = slices.Concat(cmd.Env, []string{"PATH=" + s.dir}, s.env)
	return cmd
}

// run checks how a command ends, and what it prints.
func (s *standIns) run(succeeds bool, pattern string, args ...string) []string {
	s.Helper()
	out, err := s.command(args...).CombinedOutput()
	if (err == nil) != succeeds {
		s.Fatalf("host %q: %v\n%s", args, err, out)
	}
	return s.matches(string(out), pattern)
}

func (s *standIns) read(path string) string {
	s.Helper()
	text, err := os.ReadFile(path)
	s.must(err)
	return string(text)
}

// start is launch for a command that is ready to run.
func (s *standIns) start(cmd *exec.Cmd) *daemon {
	d := &daemon{fixture: s.fixture, cmd: cmd, wait: sync.OnceValue(cmd.Wait)}
	cmd.Stdout, cmd.Stderr = d, d
	s.must(cmd.Start())
	s.Cleanup(func() {
		if d.kill(); s.Failed() || strings.Contains(d.log(), "DATA RACE") {
			s.Errorf("the daemon's log:\n%s", d.log())
		}
	})
	return d
}

func TestServiceCommands(t *testing.T) {
	s := newFixture(t, "").standIns()
	s.run(false, "this machine has no systemd; run `host daemon`", "service", "install")
	s.run(false, "no OpenRC service", "service", "--service-init", "openrc", "install")
	s.systemd()
	s.run(true, "is not installed", "service", "status")
	s.run(false, "run `host service install`", "service", "start")

	d := s.daemon()
	unit := s.run(true, `installed as (.*/\.config/systemd/user/reef\.service), and is not running.*\nnote: it wasn't started, since a daemon`, "service", "install")[1]
	s.matches(s.read(unit), `(?m)^ExecStart=".*/host" "daemon" "--config-dir" ".*/\.reef"\n(.*\n)*Environment="PATH=.*/stand ins"$`)
	s.run(false, `isn't this service is running for this home \(process \d+\); stop that one`, "service", "start")
	d.stop()
	s.run(true, "is running", "service", "install")
	s.run(true, "is not running", "service", "stop")
	s.run(true, `"running": true`, "service", "start", "--json")
	s.run(true, "journalctl --user-unit=reef.service --no-pager --lines=5 --follow", "service", "logs", "-fn", "5")

	s.host("config", "set", "runtime.kind", "docker")
	s.run(true, "too strict for containers", "service", "status")
	s.run(true, `is running, from .*\n$`, "service", "install", "--socket")
	s.matches(s.read(strings.Replace(unit, ".service", ".socket", 1)), "ListenStream=127.0.0.1:42617")
	s.run(true, `is running, from .*\n$`, "service", "status")

	other := filepath.Join(s.home, "50% work")
	s.run(true, `/reef-50-work-[0-9a-f]{8}\.service`, "service", "install", "--config-dir", other)

	s.write(filepath.Join(s.home, ".reef", "config.toml"), "broken = ")
	s.run(true, "is not running", "service", "stop")
	s.run(true, "is not installed", "service", "uninstall")
	s.run(true, "is not installed", "service", "uninstall")
}

func TestAServiceThatWouldLackAVariableIsNotInstalled(t *testing.T) {
	s := newFixture(t, "").standIns().systemd()
	s.write(filepath.Join(s.home, ".reef", "config.toml"), "default_provider = 'openrouter'\n[envs]\nA = '${MINE} $${LITERAL}'\n")
	s.env = []string{"OPENROUTER_API_KEY=sk-or-0123456789", "MINE=mine-0123456789", "LITERAL=x", "OPENAI_API_KEY=sk-unused-0123456789"}
	s.run(false, `\Aerror: Reef reads MINE and OPENROUTER_API_KEY from this shell.*--save-env.*\n\z`, "service", "install")
	s.run(true, "is not installed", "service", "status")

	unit := s.run(true, `running, from (.*\.service)`, "service", "install", "--save-env")[1]
	file := s.matches(s.read(unit), `EnvironmentFile=-(.*)`)[1]
	s.matches(s.read(file), `\AMINE="mine-0123456789"\nOPENROUTER_API_KEY="sk-or-0123456789"\n\z`)
	if strings.Contains(s.read(unit), "0123456789") {
		t.Errorf("a secret is in the unit:\n%s", s.read(unit))
	}
	s.run(true, "is running", "service", "install")
}

// notifications is systemd's end of the notify protocol. It returns what waits for a message.
func (s *standIns) notifications() (await func(prefix string)) {
	dir, err := os.MkdirTemp("", "reef") // A test's own folder is often too long for a socket's path.
	s.must(err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	conn, err := net.ListenPacket("unixgram", filepath.Join(dir, "notify"))
	s.must(err)
	s.Cleanup(func() { _ = conn.Close() })
	s.env = append(s.env, "NOTIFY_SOCKET="+conn.LocalAddr().String())
	s.must(conn.SetDeadline(time.Now().Add(patience)))
	messages := make(chan string, 1<<14) // A full socket would hold the daemon up.
	go func() {
		defer close(messages)
		buffer := make([]byte, 4096)
		for n, _, err := conn.ReadFrom(buffer); err == nil; n, _, err = conn.ReadFrom(buffer) {
			messages <- string(buffer[:n])
		}
	}()
	return func(prefix string) {
		s.Helper()
		for message := range messages {
			if strings.HasPrefix(message, prefix) {
				return
			}
		}
		s.Fatalf("systemd was never told %s", prefix)
	}
}

func TestTheDaemonUnderSystemd(t *testing.T) {
	s := newFixture(t, "gateway.port = 0", says("Hello.")).standIns()
	activate := testkit.Program(t, "systemd-socket-activate")
	await := s.notifications()
	s.env = append(s.env, "WATCHDOG_USEC=60000")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	s.must(err)
	socket, err := listener.File()
	s.must(err)
	info, err := socket.Stat()
	s.must(err)

	// It takes the socket as it would from systemd, and starts the daemon at the first connection.
	cmd := s.command()
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/bin/sh", []string{"sh", "-c", `LISTEN_PID=$$ LISTEN_FDS=1 exec "$@"`, "sh", activate}, []*os.File{socket}
	for _, pair := range cmd.Env {
		cmd.Args = append(cmd.Args, "--setenv="+pair)
	}
	cmd.Args = append(cmd.Args, filepath.Join(bin, "host"), "daemon")
	d := s.start(cmd)
	_, _ = socket.Close(), listener.Close()
	healthy := func() {
		response, err := (&http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}).Get(fmt.Sprintf("http://%s/health", listener.Addr()))
		s.must(err)
		defer response.Body.Close()
		s.matches(response.Status, "200")
	}
	healthy()
	await("READY=1")
	await("WATCHDOG=1")
	await("WATCHDOG=1")

	s.matches(s.host("agent", "-m", "hi"), "Hello.")
	children := descendants(strconv.Itoa(cmd.Process.Pid))
	for _, pid := range children {
		files, _ := filepath.Glob("/proc/" + pid + "/fd/*")
		variables, _ := os.ReadFile("/proc/" + pid + "/environ")
		if strings.Contains(string(variables), "NOTIFY_SOCKET") || slices.ContainsFunc(files, func(file string) bool {
			held, _ := os.Stat(file)
			return os.SameFile(held, info)
		}) {
			t.Errorf("process %s has inherited one of systemd's sockets", pid)
		}
	}
	if len(children) == 0 {
		t.Error("the turn didn't go through the daemon")
	}

	s.host("config", "set", "gateway.host", "localhost") // The gateway restarts, on the same socket.
	s.must(cmd.Process.Signal(syscall.SIGHUP))
	await("RELOADING=1")
	await("READY=1")
	d.logs("The gateway moves")
	healthy()
	d.stop()
	await("STOPPING=1")
}
