package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// scratch returns a folder that holds list/f, read/f, write/f and outside/f, and a grant to match.
func scratch(t *testing.T) (string, Grant) {
	_, noLandlock := Mechanism()
	_, noPerl := exec.LookPath("perl")
	if err := errors.Join(noLandlock, noPerl); err != nil {
		testkit.Unavailable(t, err)
	}
	dir := t.TempDir()
	for _, name := range []string{"list", "read", "write", "outside"} {
		testkit.Must(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name, "f"), []byte("text"), 0o600))
	}
	return dir, Grant{
		List:  []string{dir + "/list"},
		Read:  []string{"/usr", "/bin", "/lib", "/lib64", dir + "/read", dir + "/missing"},
		Write: []string{dir + "/write", os.DevNull},
	}
}

// check runs each script, and compares whether it succeeded. One that must fail is also run unconfined.
func check(t *testing.T, dir string, grant Grant, scripts map[string]bool) {
	t.Helper()
	run := func(script string, grant *Grant) bool {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
		process, err := Start(cmd, grant)
		testkit.Must(t, err)
		return process.Wait() == nil
	}
	for script, allowed := range scripts {
		if run(script, &grant) != allowed {
			t.Errorf("%s: allowed should be %v", script, allowed)
		} else if !allowed && !run(script, nil) {
			t.Errorf("%s fails even unconfined", script)
		}
	}
}

func TestFiles(t *testing.T) {
	dir, grant := scratch(t)
	check(t, dir, grant, map[string]bool{
		"ls list": true, "cat read/f": true, "echo x >write/new && mkdir write/d && rm write/new": true,
		"cat list/f": false, "echo x >read/f": false, "mkdir read/d": false,
		"cat outside/f": false, "ls outside": false, "echo x >outside/new": false,
		"ln -sf ../outside/f write/link; cat write/link": false, "ln outside/f write/hard": false,
	})
	// The host keeps its own rights.
	testkit.Must(t, os.WriteFile(dir+"/outside/f", nil, 0o600))
}

func TestSockets(t *testing.T) {
	dir, grant := scratch(t)
	connect := func(network, address string) string {
		listener, err := net.Listen(network, address)
		testkit.Must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		class := map[string]string{"tcp": "INET", "unix": "UNIX"}[network]
		return fmt.Sprintf(`perl -MIO::Socket -e 'IO::Socket::%s->new(shift) or die' '%s'`, class, listener.Addr())
	}
	const pair = `perl -MSocket -e 'socketpair(A, B, AF_UNIX, TYPE, 0) or die'`
	stream, datagram := strings.Replace(pair, "TYPE", "SOCK_STREAM", 1), strings.Replace(pair, "TYPE", "SOCK_DGRAM", 1)
	tcp, inside, outside := connect("tcp", "127.0.0.1:0"), connect("unix", dir+"/write/s"), connect("unix", dir+"/outside/s")

	check(t, dir, grant, map[string]bool{tcp: false, inside: true, outside: LandlockVersion() < 9, datagram: true})
	grant.Network, grant.Sockets = true, []string{dir + "/outside/s"}
	check(t, dir, grant, map[string]bool{tcp: true, outside: true})
	grant.NoUnixSockets = true
	check(t, dir, grant, map[string]bool{tcp: true, inside: false, stream: true, datagram: false})
}

func TestOtherProcesses(t *testing.T) {
	dir, grant := scratch(t)
	other, err := Start(exec.Command("sleep", "600"), nil)
	testkit.Must(t, err)
	grant.Read = append(grant.Read, "/proc")
	check(t, dir, grant, map[string]bool{
		"cat /proc/self/environ":                         true,
		fmt.Sprintf("cat /proc/%d/environ", other.Pid()): false,
		fmt.Sprintf("kill -0 %d", other.Pid()):           LandlockVersion() < 6,
	})
	other.Kill()
	if other.Wait() == nil {
		t.Error("it wasn't killed")
	}
}
