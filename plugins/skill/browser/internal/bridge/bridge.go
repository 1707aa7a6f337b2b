// Package bridge works inside a sandbox of the host's. The host runs this same program there, and many streams
// share its stdin and stdout: the programs that the plugin starts, and their connections to the plugin's proxy.
package bridge

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/reef/reef/plugins/internal/attached"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Argument makes the program [Serve].
const Argument = "bridge"

// ErrMissing means that a program isn't installed.
var ErrMissing = errors.New("it isn't installed")

// Job is a program to run.
type Job struct {
	Argv  []string
	Env   []string
	Stdin []byte
	// Collect names a file that it may write in its working folder.
	Collect string
	// Browses gives it a Chromium, in the way that agent-browser expects.
	Browses bool
}

// Outcome is how a job ended.
type Outcome struct {
	Stdout, File []byte
	// Failure is empty after a status of 0.
	Failure string
	Missing bool
}

// Bridge is the plugin's end. As a listener, it accepts the connections that are made to the proxy's port in the sandbox.
type Bridge struct {
	*yamux.Session
	pipe *pipe
}

// Start has the host run the other end as a server, whose Argv are the further arguments of [Serve].
func Start(host sdk.HostClient, server *reefv1.Server) (*Bridge, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	server.Argv, server.Standalone = append([]string{self, Argument}, server.GetArgv()...), true
	program, err := attached.Start(ctx, host, server)
	if err != nil {
		cancel(err)
		return nil, err
	}
	p := &pipe{Program: program, life: ctx, end: cancel}
	session, err := yamux.Client(p, muxConfig())
	return &Bridge{session, p}, err
}

func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	// A pipe says when it breaks, and a timer would also go off after the machine has slept.
	config.EnableKeepAlive, config.StreamOpenTimeout, config.LogOutput = false, 0, io.Discard
	return config
}

// Run runs a job to its end.
func (b *Bridge) Run(ctx context.Context, job Job) (Outcome, error) {
	stream, outcome, err := b.ask(ctx, job)
	if err == nil {
		_ = stream.Close()
	}
	return outcome, err
}

// Chromium starts the browser, and returns its debugging pipe. Closing that ends it.
func (b *Bridge) Chromium(ctx context.Context) (net.Conn, error) {
	stream, outcome, err := b.ask(ctx, Job{Browses: true})
	if err == nil && outcome.Failure != "" {
		_ = stream.Close()
		return nil, errors.New(outcome.Failure)
	}
	return stream, err
}

func (b *Bridge) ask(ctx context.Context, job Job) (stream net.Conn, outcome Outcome, err error) {
	if stream, err = b.Open(); err != nil {
		return nil, outcome, b.broken(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Now()) })()
	if err = gob.NewEncoder(stream).Encode(job); err == nil {
		err = gob.NewDecoder(unbuffered{stream}).Decode(&outcome)
	}
	switch {
	case err != nil:
		err = b.broken(ctx, err)
	case outcome.Missing:
		err = fmt.Errorf("%s: %w", outcome.Failure, ErrMissing)
	default:
		return stream, outcome, nil
	}
	_ = stream.Close()
	return nil, outcome, err
}

func (b *Bridge) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if cause := context.Cause(b.pipe.life); cause != nil {
		err = cause
	}
	return fmt.Errorf("its sandbox failed: %s", sdk.ErrorText(err))
}

// unbuffered keeps gob from reading past its message.
type unbuffered struct{ io.Reader }

func (u unbuffered) ReadByte() (byte, error) {
	var one [1]byte
	_, err := io.ReadFull(u, one[:])
	return one[0], err
}

// pipe is the stdin and stdout of the other end.
type pipe struct {
	*attached.Program
	life context.Context
	end  context.CancelCauseFunc
}

func (p *pipe) Read(buffer []byte) (int, error) {
	n, err := p.Program.Read(buffer)
	if err != nil {
		p.end(err)
	}
	return n, err
}

func (p *pipe) Close() error {
	p.end(net.ErrClosed)
	return nil
}
