package terminal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// The size of a terminal that no page has shown yet.
const firstCols, firstRows = 80, 24

// process is a program on a pseudo-terminal.
type process struct {
	pty  *os.File
	cmd  *exec.Cmd
	life context.Context
	stop context.CancelFunc
}

func startProcess(life context.Context, place bench.Place, program bench.Program) (_ *process, err error) {
	master, slave, err := openPty()
	if err != nil {
		return nil, bench.Refuse(http.StatusServiceUnavailable, "start_failed", "no pseudo-terminal could be opened: %v", err)
	}
	defer slave.Close()
	p := &process{pty: master}
	p.life, p.stop = context.WithCancel(life)
	defer func() {
		if err != nil {
			p.stop()
			_ = master.Close()
		}
	}()
	program.Env = slices.Concat([]string{"TERM=xterm-256color", "COLORTERM=truecolor"}, locale(place), program.Env)
	if p.cmd, err = place.Command(p.life, program); err != nil {
		return nil, err
	}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = slave, slave, slave
	if err := errors.Join(p.resize(firstCols, firstRows), p.cmd.Start()); err != nil {
		return nil, bench.Refuse(http.StatusConflict, "start_failed", "it didn't start: %v", err)
	}
	return p, nil
}

// locale tells programs that the screen takes UTF-8, unless they inherit a locale from the server. It leaves their language alone.
func locale(place bench.Place) []string {
	switch here := place.ThisMachine(); {
	case here && cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")) != "":
		return nil
	case here && runtime.GOOS == "darwin":
		return []string{"LC_CTYPE=en_US.UTF-8"}
	}
	return []string{"LC_CTYPE=C.UTF-8"}
}

// openPty gives a master that the runtime polls. The library's blocks, which takes a thread and can't be interrupted.
func openPty() (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, slave.Close())
	}
	_ = unix.SetNonblock(fd, true) // It is open.
	return os.NewFile(uintptr(fd), blocking.Name()), slave, nil
}

func (p *process) resize(cols, rows int) error {
	return pty.Setsize(p.pty, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)})
}

// wait passes on all output, and says how the program ended. What it left in the background ends with it.
func (p *process) wait(output io.Writer) (outcome string) {
	defer p.stop()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(output, p.pty) // It ends with EIO once nothing has the other side open.
	}()
	err := p.cmd.Wait()
	switch {
	case p.life.Err() != nil:
		outcome = "Ended"
	case err != nil:
		outcome = "Ended with " + err.Error()
	default:
		outcome = "Finished"
	}
	if p.life.Err() == nil {
		_ = p.cmd.Cancel() // There may be nothing left to end.
	}
	_ = p.pty.SetReadDeadline(time.Now().Add(time.Second)) // A daemon may keep it open for good.
	<-drained
	_ = p.pty.Close()
	return outcome
}
