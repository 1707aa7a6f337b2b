//go:build unix

package system

import (
	"errors"
	"os/exec"
	"syscall"
)

// Alive reports whether a process exists.
func Alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// Detach keeps the terminal's Ctrl-C from a command that is yet to be started.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Terminate asks a started command to end.
func Terminate(cmd *exec.Cmd) error { return cmd.Process.Signal(syscall.SIGTERM) }

// StartGroup starts a command detached, so that the end of its context kills all that it has started too.
// Call release after waiting for it.
func StartGroup(cmd *exec.Cmd) (release func(), err error) {
	Detach(cmd)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return func() {}, cmd.Start()
}
