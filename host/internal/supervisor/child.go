package supervisor

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/proto/system"
)

// settle is how long a process that seems to be dying has to do so, and to have its last output read.
const settle = time.Second

// child is go-plugin's runner for a confined process.
type child struct {
	life    context.Context
	name    string
	spawned chan<- struct{}
	cmd     *exec.Cmd
	grant   *sandbox.Grant
	// socketDir is its own folder, which go-plugin made.
	socketDir string

	process          *sandbox.Process
	outPipe, errPipe *os.File
	// drained is closed when go-plugin has read both pipes to their end.
	drained chan struct{}
	stderr  crashLine
}

func (c *child) Start(context.Context) error {
	outRead, outWrite, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outWrite.Close()
	errRead, errWrite, err := os.Pipe()
	if err != nil {
		return errors.Join(err, outRead.Close())
	}
	defer errWrite.Close()

	c.cmd.Stdout, c.cmd.Stderr = outWrite, errWrite
	if c.process, err = sandbox.Start(c.cmd, c.grant); err != nil {
		return errors.Join(err, outRead.Close(), errRead.Close())
	}
	c.outPipe, c.errPipe, c.drained = outRead, errRead, make(chan struct{})
	close(c.spawned)
	context.AfterFunc(c.life, c.process.Kill)
	return nil
}

// Wait hides the exit status, or go-plugin would log each stop that the supervisor asked for as an error.
func (c *child) Wait(context.Context) error {
	close(c.drained)
	<-c.process.Done()
	return errors.Join(c.outPipe.Close(), c.errPipe.Close())
}

func (c *child) Kill(context.Context) error {
	c.process.Kill()
	return nil
}

func (c *child) ID() string {
	if c.process == nil {
		return ""
	}
	return strconv.Itoa(c.process.Pid())
}

func (c *child) Name() string                    { return c.name }
func (c *child) Stdout() io.ReadCloser           { return c.outPipe }
func (c *child) Stderr() io.ReadCloser           { return c.errPipe }
func (c *child) Diagnose(context.Context) string { return "" }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, system.CheckPluginAddress(network, address, c.socketDir)
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// end kills the process, if there is one, and waits for it.
func (c *child) end() {
	if c.process != nil {
		c.process.Kill()
	}
	_ = os.RemoveAll(c.socketDir)
	if c.process != nil {
		<-c.process.Done()
	}
}

// explain says why a launch failed: in the plugin's own words if it died, which go-plugin's error lacks.
func (c *child) explain(err error) string {
	answer, answered := status.FromError(err)
	if c.process == nil || answered && answer.Code() != codes.Unavailable {
		return answer.Message()
	}
	select {
	case <-c.process.Done():
		if c.cmd.ProcessState.Exited() {
			return c.lastWords()
		}
	case <-time.After(settle):
	}
	return clip.Line(answer.Message(), 200)
}

// lastWords describes how the ended process ended.
func (c *child) lastWords() string {
	select {
	case <-c.drained:
	case <-time.After(settle):
	}
	if line := c.stderr.String(); line != "" {
		return c.cmd.ProcessState.String() + ": " + line
	}
	return c.cmd.ProcessState.String()
}

// crashLine keeps the line of stderr that best explains a crash: Go's panic message, or else the last one.
// go-plugin writes to it a line at a time.
type crashLine struct {
	log      hclog.Logger
	mu       sync.Mutex
	line     string
	panicked bool
}

func (c *crashLine) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line := strings.TrimSpace(string(p)); line != "" && line[0] != '{' { // '{' starts a log record, which go-plugin logs.
		if !c.log.IsDebug() { // At that level it logs these too.
			c.log.Info(line)
		}
		if !c.panicked {
			c.line, c.panicked = line, strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
		}
	}
	return len(p), nil
}

func (c *crashLine) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return clip.Line(c.line, 200)
}
