//go:build unix

package runner

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

const (
	// System is what the model is told of this machine.
	System = runtime.GOOS
	// POSIX says that commands are run by a shell whose lines the policy can read.
	POSIX      = true
	hasSandbox = true
	// maxScript is just under what Linux takes in one argument.
	maxScript = 131_000

	systemPath    = "/usr/bin:/bin:/usr/local/bin"
	userVariables = "HOME USER LOGNAME SHELL"
	tempVariables = "TMPDIR"
)

// refusal says why this system can't run a command. Unix can run any.
func (*Runner) refusal(Command) error { return nil }

func shell(c Command) []string {
	if bash := trustedProgram("bash", c.Roots); bash != "" {
		return []string{bash, "--noprofile", "--norc", "-c", "--", c.Script}
	}
	return []string{"/bin/sh", "-c", "--", c.Script}
}

// run hands j to a new keeper, and returns the command's exit code.
func (j *job) run(ctx context.Context, output io.Writer) (int, error) {
	if !canReexec {
		return 0, errors.New("this program didn't call runner.Reexec")
	}
	out, waitForOutput, err := capture(output)
	if err != nil {
		return 0, err
	}
	defer waitForOutput()
	var complaint strings.Builder
	complaints, waitForComplaint, err := capture(&complaint)
	if err != nil {
		return 0, err
	}
	code, err := j.runKeeper(ctx, out, complaints)
	waitForComplaint()
	if errors.Is(err, errStopped) { // A keeper that is let go before it has read its job complains of that.
		return 0, err
	}
	if reason, ok := strings.CutPrefix(complaint.String(), errNamespaces.Error()); ok {
		return 0, fmt.Errorf("%w%s", errNamespaces, reason)
	}
	if complaint.Len() > 0 {
		return 0, fmt.Errorf("can't start the command: %s", &complaint)
	}
	return code, err
}

func (j *job) runKeeper(ctx context.Context, out, complaints *os.File) (int, error) {
	self, err := executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env, cmd.Dir = []string{keeperName}, []string{}, "/"
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = out, out, append([]*os.File{complaints}, j.pipes...)
	cmd.SysProcAttr = j.keeperAttributes()
	leash, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	cmd.Cancel, cmd.WaitDelay = leash.Close, 2*removeTimeout
	if err = cmd.Start(); err == nil {
		if j.finish != nil {
			j.finish()
		}
		_ = gob.NewEncoder(leash).Encode(j) // A keeper that can't read it says so.
		err = cmd.Wait()
	}
	switch {
	case ctx.Err() != nil && err != nil:
		return 0, errStopped
	case cmd.ProcessState != nil:
		return exitCode(cmd.ProcessState), nil
	case j.Namespaces:
		return 0, fmt.Errorf("%w: %w", errNamespaces, err)
	}
	return 0, fmt.Errorf("can't start the command: %w", err)
}
