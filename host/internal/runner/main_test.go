package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

// hostVariable makes the test binary a host that runs one command, for tests that kill or confine the host.
const hostVariable = "REEF_TEST_HOST"

type hostOrder struct {
	Options      Options
	Command      Command
	NoNamespaces bool
}

func TestMain(m *testing.M) {
	Reexec()
	text := os.Getenv(hostVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	var order hostOrder
	if err := json.Unmarshal([]byte(text), &order); err != nil {
		panic(err)
	}
	r := New(order.Options)
	r.engines = []string{"podman"}
	r.noNamespaces.Store(order.NoNamespaces)
	order.Command.Output = os.Stdout
	result, err := r.Run(context.Background(), order.Command)
	mechanism, gaps := r.Confinement(context.Background())
	fmt.Printf("exit %d, error %v, mechanism %q, gaps %q\n", result.ExitCode, err, mechanism, gaps)
}

// A machine is a user's home folder, with a project and Reef's home in it.
type machine struct {
	testing.TB
	runner        *Runner
	home, project string
	// command is what run starts from.
	command Command
}

func newMachine(t testing.TB) *machine {
	// The name is short, to leave room for those of sockets.
	base, err := os.MkdirTemp("", "reef")
	testkit.Must(t, err)
	base = resolve(base)
	t.Cleanup(func() {
		parent, err := os.OpenRoot(filepath.Dir(base))
		testkit.Must(t, err)
		defer parent.Close()
		removeTree(parent, filepath.Base(base))
	})
	m := &machine{TB: t, home: filepath.Join(base, "home")}
	m.project = m.path("my project")
	testkit.Must(t, os.MkdirAll(m.project, 0o700))
	// The real user's toolchains stay in use.
	t.Setenv("RUSTUP_HOME", inHome("RUSTUP_HOME", ".rustup"))
	t.Setenv("PYENV_ROOT", inHome("PYENV_ROOT", ".pyenv"))
	for name := range strings.FieldsSeq("CARGO_HOME GOPATH GOMODCACHE GOCACHE GOENV XDG_CONFIG_HOME GIT_CONFIG_GLOBAL npm_config_cache NPM_CONFIG_USERCONFIG") {
		t.Setenv(name, "")
		testkit.Must(t, os.Unsetenv(name))
	}
	t.Setenv("HOME", m.home)
	m.write(".reef/config.toml", "SECRET")
	m.runner = New(Options{CacheDir: m.path(".reef/cache")})
	m.command = Command{Dir: m.project, Roots: []string{m.project}, Hidden: []string{m.path(".reef")}, Timeout: 3 * time.Minute}
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.home, name) }

func (m *machine) write(name, content string) {
	m.Helper()
	testkit.Must(m, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	testkit.Must(m, os.WriteFile(m.path(name), []byte(content), 0o700))
}

func (m *machine) read(name string) string {
	content, _ := os.ReadFile(m.path(name))
	return string(content)
}

func (m *machine) run(script string) (Result, string) {
	m.Helper()
	var output strings.Builder
	c := m.command
	c.Script, c.Output = script, &output
	result, err := m.runner.Run(m.Context(), c)
	if err != nil {
		m.Fatalf("%s: %v", script, err)
	}
	return result, output.String()
}

func (m *machine) succeeds(script string) string {
	m.Helper()
	result, output := m.run(script)
	if result != (Result{}) {
		m.Fatalf("%s: %+v\n%s", script, result, output)
	}
	return output
}

// fails also checks that nothing marked SECRET came out.
func (m *machine) fails(script string) Result {
	m.Helper()
	result, output := m.run(script)
	if result.ExitCode == 0 || result.ExitCode == 127 || strings.Contains(output, "SECRET") {
		m.Errorf("%s wasn't refused: %+v\n%s", script, result, output)
	}
	return result
}

// host returns a separate host process for script.
func (m *machine) host(script string) *exec.Cmd {
	order := hostOrder{m.runner.opts, m.command, m.runner.noNamespaces.Load()}
	order.Command.Script = script
	text, err := json.Marshal(order)
	testkit.Must(m, err)
	self, err := os.Executable()
	testkit.Must(m, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), hostVariable+"="+string(text), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
