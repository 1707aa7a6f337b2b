package link

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

func inUse(path string) error {
	return fmt.Errorf("%s is in use by another program; if that is a running Reef, `host config set peripherals.enabled false` has its daemon let go", path)
}

type port struct {
	file  io.ReadWriteCloser
	lines *bufio.Reader
}

func (p *port) Send(ctx context.Context, line []byte) error {
	if file, ok := p.file.(*os.File); ok {
		deadline, _ := ctx.Deadline()
		_ = file.SetWriteDeadline(deadline) // Where there are none, a write that can't go on fails at once.
	}
	_, err := p.file.Write(line)
	return err
}

// Receive keeps only the end of a long line, where a reply would be.
func (p *port) Receive() ([]byte, error) {
	var before []byte
	for {
		part, err := p.lines.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			return slices.Concat(before, part), err
		}
		before = bytes.Clone(part)
	}
}

func (p *port) Close() error { return p.file.Close() }
