//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

// startGroup starts cmd as the leader of a group, which is tied to this process until release.
func startGroup(cmd *exec.Cmd, grant *Grant) (kill, release func(), err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A session of its own also keeps it away from the user's terminal.
	cmd.SysProcAttr.Setsid = true

	lifeline, hold, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer lifeline.Close()
	kill, release = func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, func() { _ = hold.Close() }
	cmd.ExtraFiles = append(cmd.ExtraFiles, lifeline)
	if err := startConfined(cmd, grant); err != nil {
		release()
		return nil, nil, err
	}
	if err := killOnHangup(lifeline, cmd.Process.Pid); err != nil {
		kill()
		_ = cmd.Wait()
		release()
		return nil, nil, err
	}
	return kill, release, nil
}
