package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

func inEveryMode(t *testing.T, test func(m *machine)) {
	inBothModes(t, test)
	t.Run("unconfined", func(t *testing.T) {
		m := newMachine(t)
		m.runner.opts.Unconfined = true
		test(m)
	})
}

// sleepers returns a script that leaves two children running, one in a session of its own, and a
// function that counts them. Their process ids would mean nothing outside a namespace.
func sleepers() (script string, count func() int) {
	seconds := fmt.Sprintf("600.%d", rand.Uint32())
	script = fmt.Sprintf(`sh -c 'touch a; exec sleep %s' & (setsid sh -c 'trap "" TERM HUP; touch b; exec sleep %[1]s' &)
		until [ -e a ] && [ -e b ]; do sleep 0.01; done; echo started; echo $TMPDIR >ready; `, seconds)
	return script, func() (n int) {
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if line, _ := os.ReadFile(file); string(line) == "sleep\x00"+seconds+"\x00" {
				n++
			}
		}
		return n
	}
}

func TestProcessTreeEndsWithTheCommand(t *testing.T) {
	inEveryMode(t, func(m *machine) {
		script, count := sleepers()
		m.succeeds(script)
		if n := count(); n != 0 {
			m.Errorf("%d children are left", n)
		}
	})
}

func TestProcessTreeEndsAtTheTimeLimit(t *testing.T) {
	inEveryMode(t, func(m *machine) {
		script, count := sleepers()
		// A busy machine may need longer to get the script going.
		for m.command.Timeout = 200 * time.Millisecond; ; m.command.Timeout *= 2 {
			result, output := m.run(script + "wait")
			if !result.TimedOut || count() != 0 {
				m.Fatalf("%+v, with %d children left", result, count())
			}
			if output == "started\n" {
				return
			}
		}
	})
}

func (m *machine) checkCancel() {
	script, count := sleepers()
	ctx, cancel := context.WithCancelCause(m.Context())
	stop := errors.New("emergency stop")
	var output strings.Builder
	c := m.command
	c.Script, c.Output = script+"wait", &output
	ended := make(chan error)
	go func() {
		_, err := m.runner.Run(ctx, c)
		ended <- err
	}()
	testkit.Await(m, "the children run", func() bool { return count() == 2 && m.read("my project/ready") != "" })
	cancel(stop)
	if err := <-ended; !errors.Is(err, stop) || count() != 0 {
		m.Errorf("got %v, with %d children left", err, count())
	}
}

func (m *machine) checkKilledHost() {
	script, count := sleepers()
	host := m.host(script + "wait")
	testkit.Must(m, host.Start())
	testkit.Await(m, "the children run", func() bool { return count() == 2 && m.read("my project/ready") != "" })
	testkit.Must(m, host.Process.Kill())
	_ = host.Wait()
	testkit.Await(m, "the children are gone", func() bool { return count() == 0 })
}

func TestProcessTreeEndsOnCancel(t *testing.T) { inEveryMode(t, (*machine).checkCancel) }

func TestProcessTreeEndsWithTheHost(t *testing.T) {
	inEveryMode(t, func(m *machine) {
		m.checkKilledHost()
		testkit.Await(m, "TMPDIR is gone", func() bool { return resolve(strings.TrimSpace(m.read("my project/ready"))) == "" })
	})
}

func TestProcessOrphansAreReaped(t *testing.T) {
	inEveryMode(t, func(m *machine) {
		m.succeeds(`pid=$(sleep 0.02 >/dev/null & echo $!); while [ -e /proc/$pid ]; do sleep 0.01; done`)
	})
}

func TestProcessStreamsAndStatus(t *testing.T) {
	inEveryMode(t, func(m *machine) {
		if result, output := m.run("cat; echo 1; echo 2 >&2; echo 3; exit 7"); result.ExitCode != 7 || output != "1\n2\n3\n" {
			m.Errorf("got %+v, %q", result, output)
		}
		if result, _ := m.run("kill -TERM $$"); result.ExitCode != 143 {
			m.Errorf("got %+v", result)
		}
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				var output strings.Builder
				c := m.command
				c.Script, c.Output = "head -c 5000000 /dev/zero", &output
				if _, err := m.runner.Run(m.Context(), c); err != nil || output.Len() != 5_000_000 {
					m.Errorf("got %d bytes, %v", output.Len(), err)
				}
			})
		}
		group.Wait()
	})
}

func TestProcessEnvironment(t *testing.T) {
	inEveryMode(t, func(m *machine) {
		m.Setenv("OPENAI_API_KEY", "SECRET")
		m.Setenv("HTTPS_PROXY", "http://proxy.test")
		m.Setenv("TZ", "Asia/Tokyo")
		m.Setenv("PATH", ".:/usr/bin::bin:/bin")
		m.command.Env = []string{"EXTRA=two words", "PAGER=mine"}
		env := m.succeeds("env")
		contains(m, env, "TZ=Asia/Tokyo\n", "PATH=/usr/bin:/bin\n", "EXTRA=two words\n", "PAGER=mine\n", "HOME="+m.home)
		if strings.Contains(env, "SECRET") || strings.Contains(env, "proxy.test") {
			m.Errorf("too much is in:\n%s", env)
		}
		m.command.Network = true
		contains(m, m.succeeds("env"), "proxy.test")
	})
}

func TestBadCommands(t *testing.T) {
	m := newMachine(t)
	testkit.Must(t, os.Symlink(m.home, m.path("link")))
	for wanted, spoil := range map[string]func(*Command){
		"write it to a file":  func(c *Command) { c.Script = strings.Repeat("x", maxScript+1) },
		"NUL":                 func(c *Command) { c.Script = "a\x00" },
		"isn't NAME=value":    func(c *Command) { c.Env = []string{"SECRET"} },
		"no folder":           func(c *Command) { c.Dir += "/missing" },
		"outside the folders": func(c *Command) { c.Dir = m.home },
		"absolute":            func(c *Command) { c.Hidden = []string{".ssh"} },
		"is now a link":       func(c *Command) { c.Roots = []string{m.path("link")} },
	} {
		c := m.command
		spoil(&c)
		_, err := m.runner.Run(t.Context(), c)
		contains(t, fmt.Sprint(err), wanted)
	}
	m.succeeds("#" + strings.Repeat("x", maxScript-1))
}
