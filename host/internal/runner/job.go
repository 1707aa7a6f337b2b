package runner

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/proto/system"
)

var (
	errStopped    = errors.New("the command was stopped")
	errNamespaces = errors.New("can't set up namespaces")
)

// killed is the exit code that a shell gives for SIGKILL.
const killed = 128 + int(syscall.SIGKILL)

// A job is all that the host tells a keeper.
type job struct {
	Argv, Env []string
	Dir       string
	// Temp is a folder that the keeper makes, fills with Files, and removes.
	Temp string
	// Files holds contents by name. A name that ends in a slash is a folder.
	Files map[string]string
	// Stdin names one of Files. Without it, the input is empty.
	Stdin string
	// View is what the command may do to each path. It is empty when nothing is confined.
	View view
	// Links maps other names of the paths in View to their real ones.
	Links map[string]string
	Grant *sandbox.Grant
	// Namespaces gives the command a machine of its own that holds only View; Offline, a network too.
	Namespaces, Offline bool
	// Nests leaves its own /proc writable.
	Nests bool
	// Remove is the command that removes a container after its client was killed.
	Remove []string
	// Serves says that the keeper was handed the command's stdin and stdout, and its own output takes only stderr.
	Serves bool

	pipes []*os.File
	// froze is [Result.Froze], which the keeper needn't know.
	froze bool
}

func newJob(dir string) *job {
	parent := resolve(os.TempDir())
	if parent == "" {
		parent = resolve("/tmp")
	}
	// The name is short because the paths of Unix sockets in it are limited to about 100 bytes.
	temp := filepath.Join(parent, "reef-"+strings.ToLower(rand.Text()[:12]))
	return &job{Dir: dir, Temp: temp, Files: map[string]string{}, View: view{}, Links: map[string]string{}}
}

func (j *job) setenv(name, value string) { j.Env = append(j.Env, name+"="+value) }

// freeze makes those of paths that exist read-only, with any root inside them.
func (j *job) freeze(paths []string) {
	j.froze = len(paths) > 0
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		// A link can't be frozen, nor a file that can be changed under another name.
		if resolve(path) != path || !info.IsDir() && system.IdentityOf(path, info).Links > 1 {
			j.froze = false
		}
		for _, inner := range append(j.View.paths(), resolve(path)) {
			if Within(inner, path) && j.View.at(inner) == writable {
				j.View[inner] = readable
			}
		}
	}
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

// capture copies to w what is written to the file that it returns. The function waits for the rest.
func capture(w io.Writer) (*os.File, func(), error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer from.Close()
		_, _ = io.Copy(w, from)
		_, _ = io.Copy(io.Discard, from) // If w failed, the command still mustn't block.
	}()
	return to, func() {
		_ = to.Close()
		// Only a process that got away from its keeper can still hold the pipe.
		_ = from.SetReadDeadline(time.Now().Add(2 * time.Second))
		<-done
	}, nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
