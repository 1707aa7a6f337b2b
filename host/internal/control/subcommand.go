package control

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

// RunSubcommand gives this process's terminal to a service's command, and serves it until it exits.
// If the command fails it has said why, and the error is an [exec.ExitError].
func (s *Service) RunSubcommand(ctx context.Context, name string, args ...string) error {
	p := s.catalog().WithCommand(name)
	if p == nil {
		return fmt.Errorf("no usable plugin provides the %s command; see `host plugins list`", name)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	access, err := s.plugins.AdmitCommand(p)
	if err != nil {
		return err
	}
	defer access.Revoke()

	cmd := exec.CommandContext(ctx, p.Program(), slices.Concat(p.Exec[1:], []string{"command", name}, args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), reefv1.EnvControl+"="+access.Socket, reefv1.EnvToken+"="+access.Token,
		"REEF_HOME="+s.at.Home, "REEF_AGENT_ID="+s.at.ID(), "REEF_HOST_PROGRAM="+self)
	// It gets a moment to restore the terminal.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	return cmd.Run()
}
