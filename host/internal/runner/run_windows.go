package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reef/reef/host/internal/sandbox"
)

const (
	// System is what the model is told of this machine.
	System = "windows; a command is one line for cmd.exe"
	// POSIX says that commands are run by a shell whose lines the policy can read.
	POSIX      = false
	hasSandbox = false
	// maxScript is just under what cmd.exe takes.
	maxScript = 8000

	systemPath    = `C:\Windows\System32`
	userVariables = `USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA ComSpec PATHEXT SystemDrive SystemRoot windir
		ProgramData ProgramFiles ProgramFiles(x86) OS PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS`
	tempVariables = "TMP TEMP"

	// Nothing is lent to a command that can reach everything.
	programFolders, settingFolders = "", ""
)

// Reexec returns at once: a job object does a keeper's work.
func Reexec() {}

// refusal says why this system can't run a command.
func (r *Runner) refusal(c Command) error {
	switch {
	case r.opts.Container != nil:
		return errors.New(`on Windows Reef can't run commands in containers; set [runtime] kind = "native", or run Reef under WSL`)
	case c.server == nil && strings.ContainsAny(strings.TrimSpace(c.Script), "\r\n"):
		return errors.New("cmd.exe would run only the first line: join the commands with &&, or write them to a .cmd file and run that")
	}
	return nil
}

// shell starts a server without one, since its script is quoted for bash.
func shell(c Command) []string {
	if c.server != nil {
		return c.server.Argv
	}
	return []string{filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"), strings.TrimSpace(c.Script)}
}

// run runs j in a job object, and returns the command's exit code.
func (j *job) run(ctx context.Context, output io.Writer) (int, error) {
	if err := os.Mkdir(j.Temp, 0o700); err != nil {
		return 0, err
	}
	defer os.RemoveAll(j.Temp)
	out, waitForOutput, err := capture(output)
	if err != nil {
		return 0, err
	}
	defer waitForOutput()
	cmd := j.command(out)
	process, err := sandbox.Start(cmd, nil)
	if j.Serves && errors.Is(err, exec.ErrNotFound) {
		return NotFound, nil
	} else if err != nil {
		return 0, fmt.Errorf("can't start the command: %w", err)
	}
	defer context.AfterFunc(ctx, process.Kill)()
	if process.Wait() != nil && ctx.Err() != nil {
		return 0, errStopped
	}
	return exitCode(cmd.ProcessState), nil
}

func (j *job) command(out *os.File) *exec.Cmd {
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = j.Dir, out, out
	// Otherwise a git.cmd that the agent wrote into the working folder would answer to "git".
	cmd.Env = append(slices.Clone(j.Env), "NoDefaultCurrentDirectoryInExePath=1")
	if j.Serves {
		cmd.Stdin, cmd.Stdout = j.pipes[0], j.pipes[1]
	} else { // cmd.exe doesn't read the quoting that Go would add. With /s it takes all that is between the outer quotes.
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + j.Argv[1] + `"`}
	}
	return cmd
}

func nativeConfinement(error) (string, []string) {
	return "none", []string{"Reef has no sandbox for Windows, and can't read the lines of cmd.exe. So it asks before each command, " +
		"which can then reach every file and host that you can. Run Reef under WSL to close this gap."}
}

func confinesAlone() bool    { return false }
func probeNamespaces() error { return errNamespaces }
func (*job) enforce(bool)    {}
