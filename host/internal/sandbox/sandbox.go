// Package sandbox starts child processes that the kernel confines, and that die with the host.
package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

// Grant is all that a process may reach. A path covers what lies below it, and a missing one is skipped.
type Grant struct {
	// List are folders whose names may be read, but not their files.
	List []string
	// Read may be read and executed.
	Read []string
	// Write may also be changed, and its sockets may be used.
	Write []string
	// Sockets are Unix sockets that it may connect to.
	Sockets []string
	// Network lets it use sockets other than Unix ones.
	Network bool
	// AbstractSockets lets it connect to those of other processes.
	AbstractSockets bool
	// NoUnixSockets leaves it only connected pairs of them, for kernels that can't limit where it connects.
	NoUnixSockets bool
}

// Process is the leader of a process group of its own, so the terminal's Ctrl-C doesn't reach it.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start starts cmd within grant, where the kernel can enforce one: see [Mechanism]. A nil grant leaves it
// unconfined. The command's standard streams must be files, so that nothing waits on its descendants.
func Start(cmd *exec.Cmd, grant *Grant) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A session of its own also keeps it away from the user's terminal.
	cmd.SysProcAttr.Setsid = true

	lifeline, hold, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer lifeline.Close()
	cmd.ExtraFiles = append(cmd.ExtraFiles, lifeline)
	if err := startConfined(cmd, grant); err != nil {
		_ = hold.Close()
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	err = killOnHangup(lifeline, cmd.Process.Pid)
	go func() {
		p.err = cmd.Wait()
		p.killGroup()
		_ = hold.Close()
		close(p.done)
	}()
	if err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// Pid is the leader's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed once the leader has ended and the rest of its group has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done, and returns what [exec.Cmd.Wait] did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the whole group. It doesn't wait.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		p.killGroup()
	}
}

func (p *Process) killGroup() { _ = syscall.Kill(-p.Pid(), syscall.SIGKILL) }
