package service

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

var plain = Definition{Command: []string{"/bin/true", "daemon"}}

func TestAUserServiceFromInstallToUninstall(t *testing.T) {
	m := newMachine(t)
	m.withSystemd()
	s, ctx := m.find("systemd"), t.Context()
	install := func(d Definition) {
		notes, err := s.Install(ctx, d)
		testkit.Must(t, err)
		testkit.Equal(t, len(notes), 0)
	}
	const ctl = "systemctl --user "
	linger := "loginctl --no-ask-password enable-linger " + uid()

	install(plain)
	testkit.Must(t, s.Start(ctx))
	m.called(ctl+"daemon-reload", ctl+"enable reef.service", linger, ctl+"start reef.service")
	state, err := s.State(ctx)
	testkit.Must(t, err)
	testkit.Equal(t, state.GetInstalled() && state.GetRunning(), true)
	testkit.Equal(t, state.GetPath(), filepath.Join(m.user, ".config/systemd/user/reef.service"))

	m.standIn("loginctl", "echo Linger=yes")
	install(plain) // Nothing changes, so nothing stops.
	m.called(ctl+"daemon-reload", ctl+"enable reef.service")

	install(Definition{Command: plain.Command, Socket: "127.0.0.1:8"})
	m.called(ctl+"stop reef.service", ctl+"disable reef.service", ctl+"reset-failed reef.service", ctl+"daemon-reload",
		ctl+"daemon-reload", ctl+"enable reef.service reef.socket", ctl+"start reef.service")

	testkit.Must(t, s.Restart(ctx))
	testkit.Must(t, s.Uninstall(ctx))
	m.called(ctl+"restart reef.service", ctl+"stop reef.service reef.socket", ctl+"disable reef.service reef.socket",
		ctl+"reset-failed reef.service", ctl+"daemon-reload")
	left, err := os.ReadDir(filepath.Dir(state.GetPath()))
	testkit.Must(t, err)
	testkit.Equal(t, len(left), 0)
}

func TestRefusedLingeringIsANote(t *testing.T) {
	m := newMachine(t)
	m.withSystemd()
	m.standIn("loginctl", "echo Access denied >&2; exit 1")
	notes, err := m.find("systemd").Install(t.Context(), plain)
	testkit.Must(t, err)
	testkit.Equal(t, strings.Join(notes, "|"), "the service runs only while you are logged in (loginctl: Access denied); `"+lingerFix()+"` makes it start at boot")
}

func TestNothingIsWrittenWhereItCannotWork(t *testing.T) {
	m := newMachine(t)
	install := func(command ...string) error {
		_, err := m.find("systemd").Install(t.Context(), Definition{Command: command})
		return err
	}
	says(t, install("/bin/true"), "this machine has no systemd; run `host daemon`")
	m.standIn("systemctl", "echo Failed to connect to bus >&2; exit 1")
	says(t, install("/bin/true"), "systemd doesn't answer (systemctl: Failed to connect to bus)")
	m.withSystemd()
	says(t, install("/bin/true", "a\nExecStartPre=/bin/false"), "control characters")
	says(t, install("/it's/host"), "a quote or a backslash")
	testkit.Equal(t, exists(filepath.Join(m.user, ".config")), false)

	_, err := Find("", m.user, "openrc", false)
	says(t, err, "supervise-daemon")
	_, err = Find("", m.user, "runit", false)
	says(t, err, "auto, systemd or launchd")
}

func TestEachHomeHasAValidNameOfItsOwn(t *testing.T) {
	valid := regexp.MustCompile(`^reef[-a-zA-Z0-9]{9,45}$`)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.String().Draw(t, "name")
		a, b := nameOf("/absent/a/"+name, "/absent"), nameOf("/absent/b/"+name, "/absent")
		if a == b || !valid.MatchString(a) {
			t.Fatalf("%q and %q", a, b)
		}
	})
}

// systemd-analyze loads the units as systemd would, and at the debug level prints what it understood.
func TestSystemdReadsTheUnitsAsTheyAreMeant(t *testing.T) {
	analyze := testkit.Program(t, "systemd-analyze")
	for name, kind := range map[string]struct{ system, privileged bool }{"user": {}, "system": {system: true}, "privileged": {privileged: true}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			program, home := filepath.Join(dir, "100% of $it", "host"), filepath.Join(dir, awkward)
			testkit.Must(t, os.Mkdir(filepath.Dir(program), 0o700))
			testkit.Must(t, os.WriteFile(program, nil, 0o700))
			manager := &systemd{name: nameOf(home, dir), home: home, dir: dir, system: kind.system}
			contents, err := manager.render(Definition{
				Command: []string{program, "daemon", "--config-dir", home}, Env: []string{"PATH=" + home}, Socket: "[::1]:8", Privileged: kind.privileged,
			})
			testkit.Must(t, err)
			s := &Service{manager}
			testkit.Must(t, s.write(contents))
			testkit.Equal(t, s.Unprivileged(), !kind.privileged)

			verify := func(logLevel string) string {
				scope := map[bool]string{false: "--user", true: "--system"}[kind.system]
				cmd := exec.Command(analyze, append([]string{"verify", scope, "--recursive-errors=no"}, manager.paths()...)...)
				cmd.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "SYSTEMD_UNIT_PATH=" + dir, "SYSTEMD_LOG_LEVEL=" + logLevel}
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				return string(out)
			}
			testkit.Equal(t, verify("warning"), "")
			understood := verify("debug")
			for _, want := range []string{
				"Environment: PATH=" + home + "\n",
				"EnvironmentFile: -" + dir + `/50% of "it" $HOME ${X} <a&b> \[é]\* \\ 'q'/service.env`,
				`daemon --config-dir "` + dir + `/50% of \"it\" \$\$HOME \$\${X} <a&b> [é]* \\ 'q'"`,
				"Type: notify", "KillMode: mixed", "TimeoutStopSec: 45s", "WatchdogSec: 1min", "ListenStream: [::1]:8",
			} {
				if !strings.Contains(understood, want) {
					t.Errorf("systemd didn't read %s in:\n%s", want, contents[0])
				}
			}
		})
	}
}
