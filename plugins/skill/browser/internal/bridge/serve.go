package bridge

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// sandbox is the confined end.
type sandbox struct {
	session *yamux.Session
	// chromium is the owner's choice of program, if any.
	chromium string
	headed   bool
	// proxy is the address that leads to the plugin.
	proxy func() (string, error)
}

// Serve is the confined end, until the plugin hangs up. Its arguments are -headed, and the path of Chromium.
func Serve(args []string) error {
	s := &sandbox{}
	flags := flag.NewFlagSet(Argument, flag.ContinueOnError)
	flags.BoolVar(&s.headed, "headed", false, "show the browser's window")
	err := flags.Parse(args)
	if err != nil {
		return err
	}
	s.chromium, s.proxy = flags.Arg(0), sync.OnceValues(s.listen)
	if s.session, err = yamux.Server(duplex{os.Stdin, os.Stdout}, muxConfig()); err != nil {
		return err
	}
	for {
		stream, err := s.session.Accept()
		if err != nil {
			return nil //nolint:nilerr // The plugin has gone.
		}
		go s.serve(stream)
	}
}

type duplex struct {
	io.ReadCloser
	io.Writer
}

func (s *sandbox) listen() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if stream, err := s.session.Open(); err == nil {
				go splice(conn, stream)
			}
		}
	}()
	return listener.Addr().String(), nil
}

// splice copies both ways until one side ends.
func splice(a, b io.ReadWriteCloser) {
	go func() {
		_, _ = io.Copy(b, a)
		_ = b.Close()
	}()
	_, _ = io.Copy(a, b)
	_ = a.Close()
}

func (s *sandbox) serve(stream net.Conn) {
	defer stream.Close()
	var job Job
	if gob.NewDecoder(unbuffered{stream}).Decode(&job) != nil {
		return
	}
	answer := func(outcome Outcome, err error) {
		if missing, ok := errors.AsType[*exec.Error](err); ok {
			outcome.Failure, outcome.Missing = missing.Name, true
		} else if err != nil {
			outcome.Failure = err.Error()
		}
		_ = gob.NewEncoder(stream).Encode(outcome) // If the plugin has stopped waiting, nobody is left to tell.
	}
	if len(job.Argv) == 0 {
		s.browse(stream, answer)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, stream)
		cancel()
	}()
	answer(s.run(ctx, job))
}

func (s *sandbox) run(ctx context.Context, job Job) (outcome Outcome, err error) {
	cmd := exec.CommandContext(ctx, job.Argv[0], job.Argv[1:]...)
	if cmd.Err != nil {
		return outcome, cmd.Err
	}
	if job.Browses {
		lent, err := s.lendChromium()
		if err != nil {
			return outcome, err
		}
		job.Env = append(job.Env, lent...)
	}
	var stdout bytes.Buffer
	var stderr lastWords
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), job.Env...), bytes.NewReader(job.Stdin), &stdout, &stderr
	cmd.WaitDelay = time.Second // What it leaves running may keep its pipes.
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if outcome.Stdout = stdout.Bytes(); job.Collect != "" {
		outcome.File, _ = os.ReadFile(job.Collect) // The caller sees that there is none.
		_ = os.Remove(job.Collect)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w%s", job.Argv[0], err, &stderr)
	}
	return outcome, err
}

// lastWords keeps the end of what a program complains of.
type lastWords struct{ text []byte }

func (w *lastWords) Write(data []byte) (int, error) {
	const most = 600
	w.text = append(w.text, data...)
	w.text = w.text[max(0, len(w.text)-most):]
	return len(data), nil
}

// String continues a sentence.
func (w *lastWords) String() string {
	if said := strings.Join(strings.Fields(string(w.text)), " "); said != "" {
		return " (" + said + ")"
	}
	return ""
}
