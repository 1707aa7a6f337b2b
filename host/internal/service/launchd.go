package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>StandardErrorPath</key><string>%s</string>
	<key>ExitTimeOut</key><integer>%.0f</integer>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
</dict>
</plist>
`

// readEnvFile runs a command with the variables of the file in $0, since launchd can't read one.
const readEnvFile = `set -a; [ ! -f "$0" ] || . "$0"; exec "$@"`

// launchd manages an agent of the user through launchctl.
type launchd struct {
	label, home string
	// command is empty for the daemon.
	command string
	// dir holds the property lists.
	dir string
}

func (l *launchd) paths() []string { return []string{filepath.Join(l.dir, l.label+".plist")} }
func (l *launchd) logFile() string {
	return filepath.Join(l.home, "logs", cmp.Or(l.command, "service")+".log")
}
func (l *launchd) domain() string { return "gui/" + uid() }
func (l *launchd) target() string { return l.domain() + "/" + l.label }

func (l *launchd) render(d Definition) ([]string, error) {
	if d.Socket != "" {
		return nil, errors.New("--socket is for systemd; leave it out")
	}
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	var arguments, variables strings.Builder
	for _, arg := range slices.Concat([]string{"/bin/sh", "-c", readEnvFile, EnvFile(l.home)}, d.Command) {
		fmt.Fprintf(&arguments, "\t\t<string>%s</string>\n", escape(arg))
	}
	for _, pair := range d.Env {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&variables, "\t\t<key>%s</key><string>%s</string>\n", name, escape(value))
	}
	return []string{fmt.Sprintf(plistFormat, l.label, &arguments, &variables, escape(l.logFile()), stopTimeout.Seconds())}, nil
}

func launchctl(ctx context.Context, args ...string) error {
	_, err := output(exec.CommandContext(ctx, "launchctl", args...))
	return err
}

func (l *launchd) loaded(ctx context.Context) bool { return launchctl(ctx, "print", l.target()) == nil }

func (l *launchd) state(ctx context.Context) (running bool, detail string, err error) {
	printed, err := output(exec.CommandContext(ctx, "launchctl", "print", l.target()))
	if errors.Is(err, exec.ErrNotFound) {
		return false, "", errors.New("this machine has no launchd; leave out --service-init")
	}
	for line := range strings.Lines(printed) {
		if state, found := strings.CutPrefix(strings.TrimSpace(line), "state = "); found {
			return state == "running", state, nil
		}
	}
	return false, "not loaded", nil
}

// enable has little to do: launchd loads what is in the folder at each login.
func (l *launchd) enable(context.Context) ([]string, error) {
	return nil, os.MkdirAll(filepath.Dir(l.logFile()), 0o700)
}

func (l *launchd) remove(_ context.Context, deleteFiles func() error) error { return deleteFiles() }

func (l *launchd) start(ctx context.Context) error {
	if l.loaded(ctx) {
		return launchctl(ctx, "kickstart", l.target())
	}
	_ = os.Rename(l.logFile(), l.logFile()+".1") // Nothing else bounds it.
	if err := launchctl(ctx, "bootstrap", l.domain(), l.paths()[0]); err != nil {
		return fmt.Errorf("the service didn't start (%w); launchd needs you logged in at this Mac's screen", err)
	}
	return nil
}

// stop unloads the agent, which launchd would otherwise start again. bootout doesn't wait for that.
func (l *launchd) stop(ctx context.Context) error {
	if !l.loaded(ctx) {
		return nil
	}
	refusal := launchctl(ctx, "bootout", l.target()) // It may also fail because the daemon is still draining.
	for deadline := time.Now().Add(stopTimeout + 5*time.Second); l.loaded(ctx); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.Join(errors.New("the service hasn't stopped; see `host service logs`"), refusal)
		}
	}
	return ctx.Err()
}

func (l *launchd) restart(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	return l.start(ctx)
}

func (l *launchd) logs(ctx context.Context, lines int, follow bool) *exec.Cmd {
	args := []string{"-n", strconv.Itoa(lines)}
	if follow {
		args = append(args, "-F")
	}
	return exec.CommandContext(ctx, "tail", append(args, l.logFile())...)
}
