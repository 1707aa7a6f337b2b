package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// awkward has each character that means something to systemd, XML or a shell.
const awkward = `50% of "it" $HOME ${X} <a&b> [é]* \ 'q'`

// machine is a user whose PATH holds only stand-ins for the service manager's programs.
type machine struct {
	*testing.T
	user, bin string
}

func newMachine(t *testing.T) *machine {
	m := &machine{T: t, user: t.TempDir(), bin: t.TempDir()}
	t.Setenv("HOME", m.user)
	t.Setenv("PATH", m.bin)
	t.Setenv("XDG_CONFIG_HOME", "")
	return m
}

// standIn makes a program that notes its arguments and runs a script, with $state a file of its own.
func (m *machine) standIn(name, script string) {
	text := "#!/bin/sh\necho \"${0##*/} $*\" >>\"$HOME/calls\"\nstate=$HOME/state\n" + script
	testkit.Must(m.T, os.WriteFile(filepath.Join(m.bin, name), []byte(text), 0o700))
}

func (m *machine) withSystemd() {
	m.standIn("systemctl", `read -r now 2>/dev/null <"$state"
		case "$*" in
		*show*) echo "ActiveState=${now:-inactive}"; echo SubState=sub;;
		*start*) echo active >"$state";;
		*stop*) echo inactive >"$state";;
		esac`)
	m.standIn("loginctl", "")
}

// called checks the calls since the last check, apart from queries.
func (m *machine) called(want ...string) {
	m.Helper()
	text, _ := os.ReadFile(filepath.Join(m.user, "calls"))
	testkit.Must(m.T, os.WriteFile(filepath.Join(m.user, "calls"), nil, 0o600))
	var got []string
	for line := range strings.Lines(strings.ReplaceAll(string(text), m.user, "~")) {
		if !strings.Contains(line, " show") && !strings.Contains(line, " print ") {
			got = append(got, strings.TrimSpace(line))
		}
	}
	testkit.Equal(m.T, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func (m *machine) find(init string) *Service {
	s, err := Find("", filepath.Join(m.user, ".reef"), init, false)
	testkit.Must(m.T, err)
	return s
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
