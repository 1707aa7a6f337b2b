// Package sandbox starts child processes that the kernel confines, and that die with the host.
package sandbox

import "os/exec"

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
	kill func()
	done chan struct{}
	err  error
}

// Start starts cmd within grant, where the kernel can enforce one: see [Mechanism]. A nil grant leaves it
// unconfined. The command's standard streams must be files, so that nothing waits on its descendants.
func Start(cmd *exec.Cmd, grant *Grant) (*Process, error) {
	kill, release, err := startGroup(cmd, grant)
	if err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, kill: kill, done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		kill()
		release()
		close(p.done)
	}()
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
		p.kill()
	}
}
