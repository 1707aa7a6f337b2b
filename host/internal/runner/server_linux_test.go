package runner

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/internal/testkit"
)

func TestServerHasItsOwnStreamsAndGrant(t *testing.T) {
	for _, noNamespaces := range []bool{false, true} {
		m := newMachine(t)
		if !confinesAlone() {
			t.Skip("needs Landlock")
		}
		m.runner.noNamespaces.Store(noNamespaces)
		m.write("notes/a", "granted\n")
		m.write("diary", "SECRET")
		stdin, input, err := os.Pipe()
		testkit.Must(t, err)
		output, stdout, err := os.Pipe()
		testkit.Must(t, err)
		_, err = input.WriteString("sent\n")
		testkit.Must(t, err)
		testkit.Must(t, input.Close())

		var stderr strings.Builder
		result, err := m.runner.Serve(t.Context(), Server{
			Argv: []string{"cat", "-", m.path("notes/a"), m.path("diary"), m.path(".reef/config.toml")},
			Home: m.path(".reef/servers/cat"), Read: []string{m.path("notes")}, Hidden: []string{m.path(".reef")},
			Stdin: stdin, Stdout: stdout, Stderr: &stderr,
		})
		testkit.Must(t, err)
		_, _ = stdin.Close(), stdout.Close()
		got, err := io.ReadAll(output)
		testkit.Must(t, err)
		testkit.Must(t, output.Close())
		if string(got) != "sent\ngranted\n" || !strings.Contains(stderr.String(), "diary") || !strings.Contains(result.Note, "`read`") {
			t.Errorf("without namespaces %t: stdout %q, stderr %q, result %+v", noNamespaces, got, &stderr, result)
		}
	}
}

func TestConfineLetsAStandaloneServerReachItsSocket(t *testing.T) {
	testkit.Need(t, "perl")
	inBothModes(t, func(m *machine) {
		listen(m, "unix", m.path("granted"))
		listen(m, "unix", m.path("other"))
		m.write("diary", "SECRET")
		stdin, err := os.Open(os.DevNull)
		testkit.Must(m, err)
		defer stdin.Close()
		stdout, err := os.Create(m.path("output"))
		testkit.Must(m, err)
		defer stdout.Close()

		const script = `print STDERR "$ENV{HOME} ", map({ IO::Socket::UNIX->new($_) ? "yes " : "no " } @ARGV[0, 1]), open(F, $ARGV[2]) ? <F> : "hidden"`
		_, err = m.runner.Serve(m.Context(), Server{
			Argv: []string{"perl", "-MIO::Socket", "-e", script, m.path("granted"), m.path("other"), m.path("diary")},
			Home: m.path(".reef/servers/s"), Hidden: []string{m.path(".reef")}, Network: true, Standalone: true,
			Sockets: []string{m.path("granted"), m.path("missing"), m.path("diary")}, Stdin: stdin, Stdout: stdout,
		})
		testkit.Must(m, err)
		contains(m, m.read("output"), m.path(".reef/servers/s/work")+" yes ")
		contains(m, m.read("output"), " hidden")
		if m.hasNamespaces() || sandbox.LandlockVersion() >= governsSocketFiles {
			contains(m, m.read("output"), "yes no ")
		}
	})
}
