package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"github.com/reef/reef/internal/testkit"
)

// daemon is a running `host daemon`.
type daemon struct {
	*fixture
	cmd *exec.Cmd
	// URL is the gateway's.
	URL  string
	wait func() error

	mu     sync.Mutex
	output []byte
}

// daemon starts one on a free port, and waits until it serves. It is killed when the test ends.
func (f *fixture) daemon(args ...string) *daemon {
	f.Helper()
	d := f.launch(append([]string{"daemon", "--port", "0"}, args...)...)
	d.URL = d.logs(`Running gateway (http://\S+)`)[1]
	d.logs(`Ready`)
	return d
}

// launch starts a command that stays, and waits for nothing.
func (f *fixture) launch(args ...string) *daemon {
	f.Helper()
	return f.start(filepath.Join(bin, "host"), args...)
}

func (f *fixture) start(program string, args ...string) *daemon {
	f.Helper()
	d := &daemon{fixture: f, cmd: exec.Command(program, args...)}
	d.cmd.Dir, d.cmd.Env, d.cmd.Stdout, d.cmd.Stderr = f.dir, environment(f.home), d, d
	f.must(d.cmd.Start())
	d.wait = sync.OnceValue(d.cmd.Wait)
	f.Cleanup(func() {
		if d.kill(); f.Failed() || regexp.MustCompile(`DATA RACE|A turn crashed|panic:`).MatchString(d.log()) {
			f.Errorf("the daemon's log:\n%s", d.log())
		}
	})
	return d
}

func (d *daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.output = append(d.output, p...)
	return len(p), nil
}

func (d *daemon) log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return string(d.output)
}

// logs waits for a line of the log, and returns the groups.
func (d *daemon) logs(pattern string) []string {
	d.Helper()
	re := regexp.MustCompile(pattern)
	testkit.Eventually(func() bool { return re.MatchString(d.log()) })
	return d.matches(d.log(), pattern)
}

// kill is kill -9.
func (d *daemon) kill() {
	_ = d.cmd.Process.Kill()
	_ = d.wait()
}

// stop sends SIGTERM, and expects a clean exit.
func (d *daemon) stop() {
	d.Helper()
	d.must(d.cmd.Process.Signal(syscall.SIGTERM))
	d.must(d.wait())
}
