package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
)

const (
	// stopTimeout is longer than the daemon takes to drain.
	stopTimeout = 45 * time.Second
	runByHand   = "run `host daemon` under a supervisor of your own"
)

// Definition is what a service runs. It is written to a file that others may read, so it holds no secret.
type Definition struct {
	Command []string
	// Env holds NAME=value pairs.
	Env []string
	// Socket is the IP address and port that systemd is to listen on for the gateway, if any.
	Socket string
	// Privileged says that the daemon's children may gain rights, as podman's and sudo do.
	Privileged bool
}

// manager is what differs between systemd and launchd.
type manager interface {
	// paths are all the files that a service may have, the main one first.
	paths() []string
	// render gives their contents, with "" for one that isn't needed.
	render(Definition) ([]string, error)
	// state fails if the manager can't be reached.
	state(context.Context) (running bool, detail string, err error)
	enable(context.Context) (notes []string, err error)
	// remove has the manager forget the service, around the deletion of its files.
	remove(ctx context.Context, deleteFiles func() error) error
	start(context.Context) error
	stop(context.Context) error
	restart(context.Context) error
	logs(ctx context.Context, lines int, follow bool) *exec.Cmd
}

// Service is one home's daemon, or one of its commands, as a service manager knows it.
type Service struct{ manager manager }

// Find chooses the manager that init names, or for "" and "auto" this system's. The service need not be installed.
// It runs a command, or for "" the daemon.
func Find(command, home, init string, system bool) (*Service, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, errors.New("there is no home folder for the service's files; set HOME")
	}
	name, auto := nameOf(home, userHome), init == "" || init == "auto"
	if command != "" {
		name += "-" + command
	}
	switch {
	case runtime.GOOS == "windows":
		return nil, errors.New("there is no Windows service yet; have Task Scheduler run `host daemon`, as docs/install.md shows")
	case init == "launchd" || auto && runtime.GOOS == "darwin":
		if system {
			return nil, errors.New("--system is for systemd; launchd runs Reef as an agent of your user")
		}
		return &Service{&launchd{label: name, command: command, home: home, dir: filepath.Join(userHome, "Library", "LaunchAgents")}}, nil
	case init == "systemd" || auto:
		if system && os.Geteuid() != 0 {
			return nil, errors.New("--system is for root; leave it out, and your own service starts at boot too")
		}
		return &Service{&systemd{name: name, command: command, home: home, dir: unitDir(userHome, system), system: system}}, nil
	case init == "openrc":
		return nil, errors.New("there is no OpenRC service yet; run `host daemon` under supervise-daemon, as docs/service.md shows")
	}
	return nil, fmt.Errorf("--service-init must be auto, systemd or launchd, not %q", init)
}

// nameOf gives each home a service of its own.
func nameOf(home, userHome string) string {
	resolve := func(path string) string {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
		return path
	}
	if home = resolve(home); home == resolve(filepath.Join(userHome, ".reef")) {
		return "reef"
	}
	words := strings.FieldsFunc(filepath.Base(home), func(r rune) bool { return r > unicode.MaxASCII || !unicode.In(r, unicode.Letter, unicode.Digit) })
	return fmt.Sprintf("%.40s-%.4x", strings.Join(append([]string{"reef"}, words...), "-"), sha256.Sum256([]byte(home)))
}

// State asks the manager.
func (s *Service) State(ctx context.Context) (state *reefv1.ServiceState, err error) {
	state = &reefv1.ServiceState{Path: s.manager.paths()[0]}
	state.Installed = exists(state.GetPath())
	state.Running, state.Detail, err = s.manager.state(ctx)
	return state, err
}

// Install writes the service's files, and has it start with the machine. One that runs is restarted if they change.
func (s *Service) Install(ctx context.Context, d Definition) (notes []string, err error) {
	for _, word := range slices.Concat(d.Command, d.Env) {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return nil, fmt.Errorf("a service's file can't hold %q; rename it without control characters", word)
		}
	}
	contents, err := s.manager.render(d)
	if err != nil {
		return nil, err
	}
	before, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	replacing := before.GetInstalled() && s.differs(contents)
	if replacing {
		if err := s.Uninstall(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.write(contents); err != nil {
		return nil, err
	}
	if notes, err = s.manager.enable(ctx); err == nil && replacing && before.GetRunning() {
		err = s.manager.start(ctx)
	}
	return notes, err
}

func (s *Service) differs(contents []string) bool {
	for i, path := range s.manager.paths() {
		if old, _ := os.ReadFile(path); string(old) != contents[i] {
			return true
		}
	}
	return false
}

func (s *Service) write(contents []string) error {
	for i, path := range s.manager.paths() {
		if contents[i] == "" {
			continue
		}
		//nolint:gosec // systemd warns of a unit that only its owner can read.
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), system.WriteFile(path, []byte(contents[i]), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// Uninstall stops the service and deletes its files. The home stays as it is.
func (s *Service) Uninstall(ctx context.Context) error {
	if err := s.manager.stop(ctx); err != nil {
		return err
	}
	return s.manager.remove(ctx, func() error {
		for _, path := range s.manager.paths() {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

// Start does nothing if the service runs. Under systemd it returns once the daemon is ready.
func (s *Service) Start(ctx context.Context) error { return s.manager.start(ctx) }

// Stop returns once the daemon has drained.
func (s *Service) Stop(ctx context.Context) error { return s.manager.stop(ctx) }

// Restart also starts a service that is stopped.
func (s *Service) Restart(ctx context.Context) error { return s.manager.restart(ctx) }

// Logs is the command that prints the last lines of the service's log.
func (s *Service) Logs(ctx context.Context, lines int, follow bool) *exec.Cmd {
	return s.manager.logs(ctx, lines, follow)
}

// Unprivileged reports whether the service was installed without [Definition.Privileged], where that makes a difference.
func (s *Service) Unprivileged() bool {
	text, _ := os.ReadFile(s.manager.paths()[0])
	return strings.Contains(string(text), noNewPrivileges)
}

// output gives a program's output, or its complaint as the error.
func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		complaint := strings.Join(strings.Fields(string(exit.Stderr)), " ")
		if complaint == "" {
			complaint = exit.Error()
		}
		return "", fmt.Errorf("%s: %s", cmd.Args[0], clip.Line(complaint, 300))
	}
	return string(out), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
