//go:build unix

package runner

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/reef/reef/host/internal/sandbox"
)

const (
	keeperName    = "reef-command"
	complaintsFD  = 3
	stdinFD       = 4
	stdoutFD      = 5
	removeTimeout = 10 * time.Second
)

// canReexec keeps a program that never calls Reexec from starting itself without end.
var canReexec bool

// Reexec must be the first call of main and of TestMain. It returns at once, unless this process
// was started as a command's keeper.
func Reexec() {
	if len(os.Args) != 1 || os.Args[0] != keeperName {
		canReexec = true
		return
	}
	syscall.CloseOnExec(complaintsFD)
	code, err := keep()
	if err != nil {
		fmt.Fprint(os.NewFile(complaintsFD, "complaints"), err)
		code = 1
	}
	syscall.Exit(code) // Under the race detector, os.Exit lingers for a second.
}

// keep runs the job on its stdin until the command exits or stdin closes.
func keep() (int, error) {
	var j job
	if err := gob.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return 0, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		hangUp()
	}()

	// Held open, the parent stays in reach after the file system is swapped.
	parent, err := os.OpenRoot(filepath.Dir(j.Temp))
	if err != nil {
		return 0, err
	}
	if err := os.Mkdir(j.Temp, 0o700); err != nil {
		return 0, err
	}
	defer removeTree(parent, filepath.Base(j.Temp))
	if err := j.isolate(); err != nil {
		return 0, fmt.Errorf("%w: %w", errNamespaces, err)
	}
	if len(j.Argv) == 0 { // A probe ends here.
		return 0, nil
	}
	if err := j.writeFiles(); err != nil {
		return 0, err
	}
	return j.supervise(ctx)
}

func (j *job) supervise(ctx context.Context) (int, error) {
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.Dir, j.Env, os.Stdout, os.Stdout
	if j.Serves {
		syscall.CloseOnExec(stdinFD)
		syscall.CloseOnExec(stdoutFD)
		cmd.Stdin, cmd.Stdout = os.NewFile(stdinFD, "stdin"), os.NewFile(stdoutFD, "stdout")
	}
	if j.Stdin != "" {
		input, err := os.Open(filepath.Join(j.Temp, j.Stdin))
		if err != nil {
			return 0, err
		}
		defer input.Close()
		cmd.Stdin = input
	}
	if j.Remove == nil { // What a container engine leaves running is its own.
		if err := adoptOrphans(); err != nil {
			return 0, err
		}
		defer killOrphans()
	}
	process, err := sandbox.Start(cmd, j.Grant)
	if err != nil {
		return 0, err
	}
	go reapOrphans(process)
	context.AfterFunc(ctx, process.Kill)
	_ = process.Wait()
	if j.Remove != nil && !cmd.ProcessState.Exited() {
		j.removeContainer()
	}
	return exitCode(cmd.ProcessState), nil
}

func (j *job) removeContainer() {
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, j.Remove[0], j.Remove[1:]...)
	cmd.Env = j.Env
	_ = cmd.Run() // It fails if the container was never made.
}
