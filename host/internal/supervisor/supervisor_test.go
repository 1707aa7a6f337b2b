package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
	"github.com/reef/reef/sdk"
)

// The test binary is also the plugin. Its first argument says how it behaves.
func TestMain(m *testing.M) {
	if os.Getenv(reefv1.Handshake.MagicCookieKey) == "" {
		goleak.VerifyTestMain(m)
	}
	tool := func(name string, run func() string) sdk.Tool {
		return sdk.NewTool(sdk.ToolInfo{Name: name}, func(context.Context, *sdk.Call, struct{}) (string, error) { return run(), nil })
	}
	p := sdk.Plugin{Name: "test", Tools: []sdk.Tool{
		tool("pid", func() string { return strconv.Itoa(os.Getpid()) }),
		tool("exit", func() string { fmt.Fprintln(os.Stderr, "giving up"); os.Exit(3); return "" }),
		tool("freeze", func() string { _ = syscall.Kill(os.Getpid(), syscall.SIGSTOP); select {} }),
		tool("slow", func() string { time.Sleep(time.Second); return "finished" }),
		tool("noisy", func() string { fmt.Print(strings.Repeat("noise\n", 50_000)); return "quiet" }),
	}}
	switch os.Args[1] {
	case "dies":
		fmt.Fprintln(os.Stderr, "libfoo is missing")
		os.Exit(127)
	case "chatty":
		fmt.Println("Welcome!")
	case "elsewhere":
		fmt.Println("1|1|unix|" + os.Getenv("PLUGIN_UNIX_SOCKET_DIR") + "/../other|grpc")
	case "silent":
		time.Sleep(time.Hour)
	case "unready":
		p.Start = func(context.Context, sdk.Env) error { return errors.New("the port is busy") }
	}
	sdk.Run(p, nil)
}

type fixture struct {
	*testing.T
	*Supervisor
	plugin *registry.Plugin
}

var patient = Timing{Start: time.Minute, Ping: time.Minute, Idle: time.Minute}

func start(t *testing.T, behaviour string, timing Timing) fixture {
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s := New(Options{Log: hclog.NewNullLogger(), Home: t.TempDir(), Timing: timing, Proxy: func(*registry.Plugin) []string { return nil }, Settings: func(*registry.Plugin) (string, error) { return "{}", nil }})
	t.Cleanup(func() { s.Stop(); s.Wait() })
	return fixture{t, s, &registry.Plugin{Dir: filepath.Dir(self), Manifest: manifest.Manifest{Name: "test", Exec: []string{filepath.Base(self), behaviour}}}}
}

// call gives the tool's output, or else the error's text.
func (f fixture) call(tool string) string {
	response, err := reefv1.NewToolsClient(f.Conn(f.plugin)).Call(f.Context(), &reefv1.CallRequest{Tool: tool, Arguments: "{}"})
	if err != nil {
		return err.Error()
	}
	return response.GetOutput()
}

func (f fixture) expect(tool, want string) {
	f.Helper()
	if got := f.call(tool); !strings.HasPrefix(got, want) {
		f.Errorf("%s gave %q, want %q", tool, got, want)
	}
}

func (f fixture) pid() int {
	f.Helper()
	got := f.call("pid")
	pid, err := strconv.Atoi(got)
	if err != nil {
		f.Fatal(got)
	}
	return pid
}

func (f fixture) awaitEnd() {
	for f.Running(f.plugin) {
		time.Sleep(time.Millisecond)
	}
}

func TestOneProcessServesUntilItCrashes(t *testing.T) {
	f := start(t, "fine", patient)
	first := f.pid()
	f.expect("noisy", "quiet")
	if again := f.pid(); again != first {
		t.Errorf("the pid changed from %d to %d", first, again)
	}
	f.expect("exit", "plugin test crashed (exit status 3: giving up)")
	second := f.pid()

	// A death between calls costs no error at all.
	_ = syscall.Kill(second, syscall.SIGKILL)
	f.awaitEnd()
	last := f.pid()
	f.Stop()
	if f.Wait(); syscall.Kill(last, 0) == nil {
		t.Error("the plugin outlived its supervisor")
	}
}

func TestFrozenIsReplacedAndSlowIsNot(t *testing.T) {
	f := start(t, "fine", Timing{Start: time.Minute, Ping: 400 * time.Millisecond, Idle: time.Minute})
	f.expect("freeze", "plugin test stopped responding")
	f.expect("slow", "finished")
}

func TestIdleIsStopped(t *testing.T) {
	f := start(t, "fine", Timing{Start: time.Minute, Ping: time.Minute, Idle: 10 * time.Millisecond})
	first := f.pid()
	if f.awaitEnd(); f.pid() == first {
		t.Error("the same process answered")
	}
}

func TestFailedStartsSayWhy(t *testing.T) {
	for behaviour, want := range map[string]string{
		"dies":      "could not start: exit status 127: libfoo is missing",
		"chatty":    "could not start: Unrecognized remote plugin message: Welcome!",
		"elsewhere": "could not start: it must listen on a Unix socket in PLUGIN_UNIX_SOCKET_DIR",
		"unready":   "could not start: the port is busy",
	} {
		t.Run(behaviour, func(t *testing.T) { start(t, behaviour, patient).expect("pid", "plugin test "+want) })
	}
	t.Run("silent", func(t *testing.T) {
		start(t, "silent", Timing{Start: 50 * time.Millisecond, Ping: time.Minute, Idle: time.Minute}).expect("pid", "plugin test did not start within 50ms")
	})
}

func TestRestartsBackOff(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: 0, 2: firstBackoff, 4: 4 * firstBackoff, 1000: maxBackoff} {
		sl := &slot{failures: failures, failedAt: time.Now().Add(time.Hour)}
		if got := sl.backoff(); failures > 1 && (got-time.Hour).Round(firstBackoff) != want || failures == 1 && got != 0 {
			t.Errorf("after %d failures the wait is %s", failures, got)
		}
	}
}

func TestCallsNeedTheLaunchToken(t *testing.T) {
	f := start(t, "fine", patient)
	f.pid()
	dir, _ := f.runDir.path()
	sockets, _ := filepath.Glob(dir + "/*/*")
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 || len(sockets) != 1 {
		t.Fatalf("the folder is %v (%v), with %v", info, err, sockets)
	}
	conn, err := reefv1.Dial(sockets[0], "guess")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := reefv1.NewToolsClient(conn).Call(t.Context(), &reefv1.CallRequest{Tool: "pid"}); status.Code(err) != codes.Unauthenticated {
		t.Errorf("got %v", err)
	}
}

func TestABoardThatStaysOutlastsIdleness(t *testing.T) {
	f := start(t, "fine", Timing{Start: time.Minute, Ping: time.Minute, Idle: 10 * time.Millisecond})
	driver, board := *f.plugin, f
	driver.Transport = manifest.Transport{Name: "wire", Stays: true}
	board.plugin = driver.ForBoard(manifest.Peripheral{Transport: "wire", Baud: 9600})
	held := board.pid()
	f.pid()
	if f.awaitEnd(); board.pid() != held {
		t.Error("the board's process was stopped with the idle one")
	}
	f.plugin = driver.ForBoard(manifest.Peripheral{Transport: "wire", Baud: 115200})
	if f.pid(); f.Running(board.plugin) {
		t.Error("the process with the old settings keeps the board")
	}
}
