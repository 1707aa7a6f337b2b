package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/reef/reef/proto/reefv1"
)

const usage = `Usage: host acp

Serves an editor through the Agent Client Protocol, on stdin and stdout.
Give this command to the editor as that of a custom agent.`

func runStdio(ctx context.Context, control reefv1.ControlClient, args []string) error {
	if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
		fmt.Println(usage)
		return nil
	} else if len(args) > 0 {
		return fmt.Errorf("acp takes no arguments; leave out %q", args[0])
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	serve(ctx, &agent{control: control}, lines{bufio.NewReader(os.Stdin), os.Stdout})
	return nil
}

// lines is the transport with one message a line.
type lines struct {
	in  *bufio.Reader
	out io.Writer
}

func (l lines) read() (message []byte, err error) {
	for {
		piece, err := l.in.ReadSlice('\n')
		message = append(message, piece[:min(len(piece), maxMessage+1-len(message))]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if len(message) == 0 {
			return nil, err
		}
		return message, nil
	}
}

func (l lines) write(message []byte) error {
	_, err := l.out.Write(append(message, '\n'))
	return err
}
