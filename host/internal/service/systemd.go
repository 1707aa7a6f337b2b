package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// systemd manages a service through systemctl.
type systemd struct {
	name, home string
	// command is empty for the daemon.
	command string
	// dir holds the units.
	dir    string
	system bool
}

func unitDir(userHome string, system bool) string {
	if system {
		return "/etc/systemd/system"
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "systemd", "user")
	}
	return filepath.Join(userHome, ".config", "systemd", "user")
}

func (s *systemd) serviceUnit() string { return s.name + ".service" }
func (s *systemd) socketUnit() string  { return s.name + ".socket" }

func (s *systemd) paths() []string {
	return []string{filepath.Join(s.dir, s.serviceUnit()), filepath.Join(s.dir, s.socketUnit())}
}

func (s *systemd) systemctl(ctx context.Context, args ...string) (string, error) {
	if s.system {
		return output(exec.CommandContext(ctx, "systemctl", args...))
	}
	cmd := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...)
	if os.Getenv("XDG_RUNTIME_DIR") == "" { // As after su or sudo.
		cmd.Env = append(os.Environ(), "XDG_RUNTIME_DIR=/run/user/"+uid())
	}
	return output(cmd)
}

// onAll applies a verb to the service and, if it has one, to its socket, which would otherwise start it again.
func (s *systemd) onAll(ctx context.Context, verb string) error {
	args := []string{verb, s.serviceUnit()}
	if exists(filepath.Join(s.dir, s.socketUnit())) {
		args = append(args, s.socketUnit())
	}
	_, err := s.systemctl(ctx, args...)
	return err
}

func (s *systemd) state(ctx context.Context) (running bool, detail string, err error) {
	shown, err := s.systemctl(ctx, "show", "--property=ActiveState,SubState", s.serviceUnit())
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return false, "", errors.New("this machine has no systemd; " + runByHand)
	case err != nil:
		return false, "", fmt.Errorf("systemd doesn't answer (%w). Where it doesn't run, as in most containers, %s; after su or sudo, run `%s` first", err, runByHand, lingerFix())
	}
	properties := map[string]string{}
	for line := range strings.FieldsSeq(shown) {
		name, value, _ := strings.Cut(line, "=")
		properties[name] = value
	}
	active := properties["ActiveState"]
	return active == "active" || active == "reloading", fmt.Sprintf("%s (%s)", active, properties["SubState"]), nil
}

func (s *systemd) enable(ctx context.Context) (notes []string, err error) {
	if _, err := s.systemctl(ctx, "daemon-reload"); err != nil {
		return nil, err
	}
	if err := s.onAll(ctx, "enable"); err != nil || s.system {
		return nil, err
	}
	if err := linger(ctx); err != nil {
		notes = append(notes, fmt.Sprintf("the service runs only while you are logged in (%v); `%s` makes it start at boot", err, lingerFix()))
	}
	return notes, nil
}

// linger keeps the user's service manager running without a login. Asking first spares those who may not change it.
func linger(ctx context.Context) error {
	if shown, _ := output(exec.CommandContext(ctx, "loginctl", "show-user", "--property=Linger", uid())); strings.TrimSpace(shown) == "Linger=yes" {
		return nil
	}
	_, err := output(exec.CommandContext(ctx, "loginctl", "--no-ask-password", "enable-linger", uid()))
	return err
}

func lingerFix() string { return "sudo loginctl enable-linger " + uid() }

func uid() string { return strconv.Itoa(os.Getuid()) }

func (s *systemd) remove(ctx context.Context, deleteFiles func() error) error {
	if err := s.onAll(ctx, "disable"); err != nil {
		return err
	}
	if err := deleteFiles(); err != nil {
		return err
	}
	_, _ = s.systemctl(ctx, "reset-failed", s.serviceUnit()) // It fails unless the service had.
	_, err := s.systemctl(ctx, "daemon-reload")
	return err
}

func (s *systemd) start(ctx context.Context) error { return s.launch(ctx, "start") }
func (s *systemd) stop(ctx context.Context) error  { return s.onAll(ctx, "stop") }

// restart leaves the socket open, so that requests wait for the new daemon.
func (s *systemd) restart(ctx context.Context) error { return s.launch(ctx, "restart") }

func (s *systemd) launch(ctx context.Context, verb string) error {
	if _, err := s.systemctl(ctx, verb, s.serviceUnit()); err != nil {
		logs := "host service logs"
		if s.command != "" {
			logs += " --for " + s.command
		}
		return fmt.Errorf("the service didn't start, and `%s` says why (%w)", logs, err)
	}
	return nil
}

func (s *systemd) logs(ctx context.Context, lines int, follow bool) *exec.Cmd {
	unit := "--user-unit="
	if s.system {
		unit = "--unit="
	}
	cmd := exec.CommandContext(ctx, "journalctl", unit+s.serviceUnit(), "--no-pager", "--lines="+strconv.Itoa(lines))
	if follow {
		cmd.Args = append(cmd.Args, "--follow")
	}
	return cmd
}
