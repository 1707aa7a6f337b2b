package runner

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/internal/testkit"
)

func needLandlock(t testing.TB) {
	if _, err := sandbox.Mechanism(); err != nil {
		testkit.Unavailable(t, err)
	}
}

func inBothModes(t *testing.T, test func(m *machine)) {
	t.Run("namespaces", func(t *testing.T) {
		m := newMachine(t)
		if err := m.runner.probe(); err != nil {
			testkit.Unavailable(t, err)
		}
		test(m)
	})
	t.Run("landlock", func(t *testing.T) {
		needLandlock(t)
		m := newMachine(t)
		m.runner.noNamespaces.Store(true)
		test(m)
	})
}

func (m *machine) hasNamespaces() bool { return !m.runner.noNamespaces.Load() }

// TestAsNobody repeats the tests that need none of root's own toolchains.
func TestAsNobody(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	folder, err := os.MkdirTemp("", "reef")
	testkit.Must(t, err)
	defer os.RemoveAll(folder)
	testkit.Must(t, os.Chmod(folder, 0o755))
	self, err := os.ReadFile("/proc/self/exe")
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(folder+"/test", self, 0o755))
	cmd := exec.Command(folder+"/test", "-test.v", "-test.run", "^Test(Confine|Process|Git)")
	cmd.Dir, cmd.Env = folder, []string{"PATH=" + systemPath, "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	contains(t, string(output), "--- PASS: TestConfineFiles")
}

func TestConfineFiles(t *testing.T) {
	inBothModes(t, func(m *machine) {
		outside := []string{".ssh/id", ".reef/config.toml", "notes.txt", "my project-old/note.txt", ".cargo/credentials.toml", ".local/share/keyrings/login", ".git-credentials"}
		for _, name := range outside {
			m.write(name, "SECRET")
		}
		for _, name := range outside {
			contains(m, m.fails(fmt.Sprintf("cat ~/%q", name)).Note, "allowed_roots")
			m.run(fmt.Sprintf("f=~/%q; echo changed >>\"$f\"; mv \"$f\" .; rm -f \"$f\"", name))
			if m.read(name) != "SECRET" {
				m.Errorf("%s was changed", name)
			}
		}
		m.fails("ln -s ~/notes.txt shortcut; cat shortcut")
		m.fails("ln ~/notes.txt hard && cat hard")
		m.fails("echo x >/usr/reef-test")
		contains(m, m.succeeds("mkdir a; echo inside >a/f; mv a/f g; ln -s g link; cat link >/dev/stdout"), "inside")
		if result := m.fails("cat missing.txt"); result.Note != "" {
			m.Errorf("an ordinary failure got the note %q", result.Note)
		}

		m.command.ReadOnly = true
		m.succeeds("cp g $TMPDIR")
		contains(m, m.fails("echo x >g").Note, "only read")
		m.fails("rm g")
	})
}

func TestConfineHiddenInsideRoot(t *testing.T) {
	inBothModes(t, func(m *machine) {
		for _, name := range []string{".ssh/id", "deep/er/key", ".npmrc", ".cargo/bin/tool", "go/pkg/mod/x.go"} {
			m.write(name, "SECRET")
		}
		m.write(".reef/workspace/note", "mine")
		m.command.Roots = []string{m.home, m.path(".reef/workspace")}
		m.command.Hidden = append(m.command.Hidden, m.path("deep/er/key"))
		for _, script := range []string{
			"cat ~/.ssh/id", "cat ~/.npmrc", "cat ~/deep/er/key", "cat ~/.reef/config.toml", "echo x >~/deep/er/key", "echo x >~/.reef/new",
			"mv ~/deep ~/my*/", "mv ~/deep/er ~/deep/moved", "mv ~/.reef ~/moved", "echo x >~/.cargo/bin/tool", "echo x >~/go/pkg/mod/x.go",
		} {
			m.fails(script)
		}
		contains(m, m.succeeds("ls ~; cat ~/.reef/workspace/note; touch new ~/.reef/workspace/new $XDG_CACHE_HOME"), "deep", "mine")
		if m.hasNamespaces() {
			m.succeeds("touch ~/new ~/deep/er/new")
		}

		m.command.Hidden = append(m.command.Hidden, m.path(".aws/credentials"))
		m.succeeds("touch newer")
		m.command.Dir = m.home
		contains(m, m.fails("mkdir .aws").Note, "work in a folder inside it")
		if m.read("deep/er/key") != "SECRET" || resolve(m.path(".aws")) != "" {
			m.Error("a hidden path was changed")
		}
	})
}

func TestConfineFrozen(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.write("my project/a/SOUL.md", "kind")
		m.write("my project/skills/inner/f", "kind")
		m.command.Roots = append(m.command.Roots, m.project+"/skills/inner")
		m.command.Frozen = []string{m.project + "/a/SOUL.md", m.project + "/skills", m.project + "/missing"}
		if result, output := m.run("cat a/SOUL.md && touch new a/new missing"); result != (Result{Froze: m.hasNamespaces()}) || output != "kind" {
			m.Fatalf("%+v\n%s", result, output)
		}
		if !m.hasNamespaces() {
			return
		}
		contains(m, m.fails("echo x >a/SOUL.md").Note, "SOUL.md is read-only")
		for _, script := range []string{"rm a/SOUL.md", "mv new a/SOUL.md", "mv a b", "ln a/SOUL.md hard", "touch skills/new", "echo x >skills/inner/f"} {
			m.fails(script)
		}
		m.command.Timeout = time.Millisecond
		if result, _ := m.run("sleep 600"); !result.TimedOut || !result.Froze {
			m.Errorf("after a time-out: %+v", result)
		}
		testkit.Must(m, os.Link(m.project+"/a/SOUL.md", m.project+"/hard"))
		if result, _ := m.run("true"); result.Froze {
			m.Error("a file with a second name counts as frozen")
		}
	})
}

func TestConfineCredentialsAsRoots(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.write(".kube/config", "cluster")
		m.write(".aws/cli/alias", "alias")
		m.write(".aws/credentials", "SECRET")
		m.command.Roots = append(m.command.Roots, m.path(".kube"), m.path(".aws/cli"))
		contains(m, m.succeeds("cat ~/.kube/config ~/.aws/cli/alias"), "cluster", "alias")
		m.fails("cat ~/.aws/credentials")
	})
}

// What the policy is told must be what the kernel does.
func TestConfineAsForetold(t *testing.T) {
	inBothModes(t, func(m *machine) {
		lent := map[string]bool{
			"go/pkg/mod/a@v1/a.go": true, ".cargo/registry/src/a.rs": true, ".nvm/node": true, ".reef/cache/native/go/a.go": true,
			".nvm/.npmrc": false, ".pyenv/hidden/a": false, "go/src/a.go": false, ".reef/config.toml": false,
		}
		for name := range lent {
			m.write(name, "text")
		}
		m.command.Hidden = append(m.command.Hidden, m.path(".pyenv/hidden"))
		isLent := m.runner.Lent(m.command.Roots, m.command.Hidden)
		for name, want := range lent {
			if result, _ := m.run("cat ~/" + name); isLent(m.path(name)) != want || (result.ExitCode == 0) != want {
				m.Errorf("%s: lent is %v, and cat gave %+v", name, isLent(m.path(name)), result)
			}
		}
		if isLent(resolve("/etc/passwd")) || m.runner.IsScratch("/tmp/a") != m.hasNamespaces() {
			m.Error("/etc or /tmp is misjudged")
		}
		contains(m, m.fails("cat $TMPDIR/earlier").Note, "emptied after each command")
	})
	if off := New(Options{Unconfined: true}); off.Confines() || off.IsScratch("/tmp/a") {
		t.Error("a sandbox that is off promises something")
	}
}

func TestConfineWithEverythingAsRoot(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.command.Roots = []string{"/"}
		m.succeeds("echo x >f 2>/dev/null; touch $TMPDIR/f")
		m.fails("cat ~/.reef/config.toml")
	})
}

func TestConfineSearchPath(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.write("notes.txt", "SECRET")
		m.write(".local/share/app/token", "SECRET")
		m.write("tools/x/notes.txt", "SECRET")
		m.write("tools/x/lib/greeting", "hello")
		m.write("tools/x/bin/greet", "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/greeting\"")
		m.write("bin/mine", "#!/bin/sh\necho mine")
		m.write(".local/bin/local", "")
		testkit.Must(m, os.Symlink("x", m.path("tools/current")))
		testkit.Must(m, os.Symlink(m.home, m.path("tools/home")))
		m.Setenv("PATH", strings.Join([]string{
			m.home, "/", m.path("tools/home"), m.path("bin"), m.path(".local/bin"), m.path("tools/current/bin"), m.project + "/venv/bin", systemPath,
		}, ":"))
		contains(m, m.succeeds("greet; mine; mkdir -p venv/bin"), "hello", "mine")
		m.succeeds("touch venv/bin/new")
		for _, script := range []string{"cat ~/notes.txt", "cat ~/.local/share/app/token", "cat ~/tools/x/notes.txt", "touch ~/bin/new"} {
			m.fails(script)
		}
	})
}

func TestConfineRootsRights(t *testing.T) {
	inBothModes(t, func(m *machine) {
		m.succeeds("test -n \"$(cat /etc/passwd)\"")
		m.fails("true </etc/shadow")
		if m.hasNamespaces() {
			m.write("bin/tool", "")
			m.Setenv("PATH", m.path("bin")+":"+systemPath)
			m.fails("chmod 777 ~/bin/tool")
		}
	})
}

func TestConfineOtherProcesses(t *testing.T) {
	inBothModes(t, func(m *machine) {
		other := exec.Command("sleep", "600")
		other.Env = []string{"KEY=SECRET"}
		testkit.Must(m, other.Start())
		defer func() { _, _ = other.Process.Kill(), other.Wait() }()
		m.fails(fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid))
		m.fails("ls /proc/$PPID/fd/0/ || cat /proc/$PPID/environ")
		m.fails("true </dev/tty")
		if m.hasNamespaces() || sandbox.LandlockVersion() >= governsSignals {
			m.fails(fmt.Sprintf("kill -0 %d", other.Process.Pid))
		}
	})
}

func listen(t testing.TB, network, address string) string {
	listener, err := net.Listen(network, address)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestConfineNetwork(t *testing.T) {
	testkit.Need(t, "bash", "perl")
	inBothModes(t, func(m *machine) {
		dial := "true </dev/tcp/" + strings.Replace(listen(m, "tcp", "127.0.0.1:0"), ":", "/", 1)
		contains(m, m.fails(dial).Note, "network=true")
		const ownServer = `perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die "listen: $!";
			IO::Socket::INET->new("127.0.0.1:" . $s->sockport) or die $!'`
		if m.hasNamespaces() {
			m.succeeds(ownServer)
		} else {
			contains(m, m.fails(ownServer).Note, "network=true")
		}
		m.command.Network = true
		m.succeeds(dial)
		m.succeeds(ownServer)
	})
}

func TestConfineUnixSockets(t *testing.T) {
	testkit.Need(t, "perl")
	connect := func(address string) string {
		return `perl -MIO::Socket -e '$_ = shift; s/^@/\0/; IO::Socket::UNIX->new($_) or die $!' '` + address + "'"
	}
	inBothModes(t, func(m *machine) {
		inside := listen(m, "unix", m.project+"/s")
		if m.hasNamespaces() || sandbox.LandlockVersion() >= governsSocketFiles {
			m.succeeds(connect(inside))
		}
		for _, address := range []string{m.path("s"), m.path(".reef/s"), "@" + m.home} {
			listen(m, "unix", address)
			testkit.Must(m, exec.Command("sh", "-c", connect(address)).Run())
			for _, m.command.Network = range []bool{false, true} {
				m.fails(connect(address))
			}
		}
	})
}

func TestConfinePrivateFolders(t *testing.T) {
	inBothModes(t, func(m *machine) {
		temp := strings.TrimSpace(m.succeeds("mkdir -p $TMPDIR/a/b; chmod 500 $TMPDIR/a; echo $TMPDIR"))
		if _, err := os.Stat(temp); !errors.Is(err, os.ErrNotExist) {
			m.Errorf("%s is left: %v", temp, err)
		}
		m.succeeds("mkdir -p $XDG_CACHE_HOME; echo kept >$XDG_CACHE_HOME/f")
		contains(m, m.succeeds("cat $XDG_CACHE_HOME/f"), "kept")
		if m.hasNamespaces() {
			name := filepath.Base(temp)
			m.succeeds(fmt.Sprintf("touch /tmp/%s /dev/shm/%[1]s; true <>/dev/ptmx; cd", name))
			m.fails(fmt.Sprintf("test -e /tmp/%s -o -e /dev/shm/%[1]s", name))
		}
	})
}

// Under Landlock, as under AppArmor, a host may be given namespaces and then be refused mounts in them.
func TestConfineWhereNamespacesAreRefused(t *testing.T) {
	needLandlock(t)
	m := newMachine(t)
	m.write("notes.txt", "SECRET")
	host := m.host("echo ran; cat ~/notes.txt")
	log, err := os.Create(m.path("log"))
	testkit.Must(t, err)
	defer log.Close()
	host.Stdout, host.Stderr = log, log
	process, err := sandbox.Start(host, &sandbox.Grant{Write: []string{"/"}})
	testkit.Must(t, err)
	testkit.Must(t, process.Wait())
	contains(t, m.read("log"), "ran\n", "Permission denied", `exit 1, error <nil>, mechanism "landlock"`, "get no namespaces")
}

func TestConfinementNamesGaps(t *testing.T) {
	for _, c := range []struct {
		landlock   int
		namespaces error
		mechanism  string
		gaps       int
	}{
		{6, nil, "landlock and namespaces", 0},
		{4, nil, "landlock and namespaces", 1},
		{0, nil, "namespaces", 2},
		{9, errNamespaces, "landlock", 2},
		{4, errNamespaces, "landlock", 4},
		{0, errNamespaces, "none", 4},
	} {
		if mechanism, gaps := linuxConfinement(c.landlock, c.namespaces); mechanism != c.mechanism || len(gaps) != c.gaps {
			t.Errorf("%+v: got %s, %q", c, mechanism, gaps)
		}
	}
}

func BenchmarkTrue(b *testing.B) {
	for _, mode := range []string{"namespaces", "landlock", "unconfined"} {
		b.Run(mode, func(b *testing.B) {
			m := newMachine(b)
			m.write(".gitconfig", "[user]\nname = Test\n")
			m.runner.noNamespaces.Store(mode == "landlock")
			m.runner.opts.Unconfined = mode == "unconfined"
			for b.Loop() {
				m.succeeds("true")
			}
		})
	}
}
