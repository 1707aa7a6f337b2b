package e2e

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

// descendants lists the living processes below pid.
func descendants(pid string) (all []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	f := newFixture(t, "autonomy.allowed_commands = ['*']", calls("file_read", "path", "SOUL.md"),
		calls("shell", "command", "sleep 600 & setsid sleep 600 & touch started; wait"))
	host := f.command("agent", "-m", "go")
	f.must(host.Start())
	if !testkit.Eventually(func() bool { _, err := os.Stat(filepath.Join(f.workspace, "started")); return err == nil }) {
		t.Fatal("the command never started")
	}
	family := descendants(strconv.Itoa(host.Process.Pid))
	// The provider, the memory, two skills, the shell and its two children.
	if len(family) < 7 {
		t.Fatalf("only %d processes were found", len(family))
	}
	f.must(host.Process.Kill())
	_ = host.Wait()
	if !testkit.Eventually(func() bool { return !slices.ContainsFunc(family, alive) }) {
		t.Errorf("still running: %v", slices.DeleteFunc(family, func(pid string) bool { return !alive(pid) }))
	}
}

func TestPluginEndsIfItsLaunchIsAbandoned(t *testing.T) {
	t.Parallel()
	plugin := exec.CommandContext(t.Context(), filepath.Join(bin, "plugins", "reef-core"), "clock")
	plugin.Env = []string{reefv1.Handshake.MagicCookieKey + "=" + reefv1.Handshake.MagicCookieValue, "PLUGIN_UNIX_SOCKET_DIR=" + t.TempDir()}
	host, child, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	plugin.Stdout, plugin.Stderr = child, child
	if err := errors.Join(plugin.Start(), child.Close()); err != nil {
		t.Fatal(err)
	}
	handshake, err := bufio.NewReader(host).ReadString('\n')
	if err := errors.Join(err, host.Close()); err != nil || !strings.Contains(handshake, "|unix|") {
		t.Fatalf("got %q, %v", handshake, err)
	}
	if !testkit.Eventually(func() bool { return !alive(strconv.Itoa(plugin.Process.Pid)) }) {
		t.Fatal("it runs on")
	}
	_ = plugin.Wait()
}
