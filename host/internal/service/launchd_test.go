package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

func TestALaunchAgentFromInstallToUninstall(t *testing.T) {
	m := newMachine(t)
	m.standIn("launchctl", `read -r now 2>/dev/null <"$state"
		case $1 in
		print) [ "$now" ] || exit 113; printf 'job = {\n\tstate = running\n\tendpoints = {\n\t\tstate = active\n'
			[ "$now" = up ] || : >"$state";;
		bootstrap) echo up >"$state";;
		bootout) echo draining >"$state"; exit 36;;
		esac`)
	s, ctx := m.find("launchd"), t.Context()
	_, err := s.Install(ctx, Definition{Command: plain.Command, Socket: "127.0.0.1:8"})
	says(t, err, "--socket is for systemd")
	_, err = s.Install(ctx, plain)
	testkit.Must(t, err)
	testkit.Must(t, s.Start(ctx))
	state, err := s.State(ctx)
	testkit.Must(t, err)
	testkit.Equal(t, state.GetInstalled() && state.GetRunning(), true)

	testkit.Must(t, s.Start(ctx))
	testkit.Must(t, s.Restart(ctx))
	testkit.Must(t, s.Uninstall(ctx))
	bootstrap, target := "launchctl bootstrap gui/"+uid()+" ~/Library/LaunchAgents/reef.plist", " gui/"+uid()+"/reef"
	m.called(bootstrap, "launchctl kickstart"+target, "launchctl bootout"+target, bootstrap, "launchctl bootout"+target)
	testkit.Equal(t, exists(state.GetPath()), false)
}

// element is any of a property list's.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (dict element) get(key string) element {
	for i := 0; i+1 < len(dict.Children); i += 2 {
		if dict.Children[i].XMLName.Local == "key" && dict.Children[i].Text == key {
			return dict.Children[i+1]
		}
	}
	return element{}
}

func TestThePropertyListRunsItsCommandWithTheSavedVariables(t *testing.T) {
	home := filepath.Join(t.TempDir(), awkward)
	testkit.Must(t, os.Mkdir(home, 0o700))
	contents, err := (&launchd{label: "reef", home: home}).render(Definition{
		Command: []string{"/bin/sh", "-c", `printf '%s|%s' "$0" "$SAVED"`, awkward}, Env: []string{"PATH=" + home},
	})
	testkit.Must(t, err)
	var plist element
	testkit.Must(t, xml.Unmarshal([]byte(contents[0]), &plist))
	job := plist.Children[0]
	testkit.Equal(t, job.get("Label").Text, "reef")
	testkit.Equal(t, job.get("EnvironmentVariables").get("PATH").Text, home)
	testkit.Equal(t, job.get("StandardErrorPath").Text, home+"/logs/service.log")
	testkit.Equal(t, job.get("ExitTimeOut").Text, "45")
	testkit.Equal(t, job.get("KeepAlive").XMLName.Local, "true")

	var argv []string
	for _, arg := range job.get("ProgramArguments").Children {
		argv = append(argv, arg.Text)
	}
	run := func() string {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = []string{}
		out, err := cmd.Output()
		testkit.Must(t, err)
		return string(out)
	}
	testkit.Equal(t, run(), awkward+"|")
	t.Setenv("SAVED", awkward+"`id`")
	testkit.Must(t, Save(home, []string{"SAVED"}))
	testkit.Equal(t, run(), awkward+"|"+awkward+"`id`")
	testkit.Equal(t, strings.Contains(contents[0], "`id`"), false)
}
