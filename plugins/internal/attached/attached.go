// Package attached has the host run a program, confined, and gives its stdin and stdout as a stream of bytes.
package attached

import (
	"bytes"
	"context"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Program lasts until it exits, or the context of [Start] ends. One goroutine may read while another writes.
type Program struct {
	stream reefv1.Host_AttachClient
	unread []byte
}

// Start doesn't wait for the program. If the host can't run it, the first read says why.
func Start(ctx context.Context, host sdk.HostClient, server *reefv1.Server) (*Program, error) {
	stream, err := host.Attach(ctx)
	if err != nil {
		return nil, err
	}
	_ = stream.Send(&reefv1.AttachInput{Server: server}) // Recv says why it failed.
	return &Program{stream: stream}, nil
}

// AwaitApproval is for a client's server, whose start the host may refuse, or put to the owner first.
func (p *Program) AwaitApproval() error {
	_, err := p.stream.Recv()
	return err
}

// Read fails with the reason for the program's end, which is io.EOF for a success of one that Finishes.
func (p *Program) Read(buffer []byte) (int, error) {
	for len(p.unread) == 0 {
		out, err := p.stream.Recv()
		if err != nil {
			return 0, err
		}
		p.unread = out.GetStdout()
	}
	n := copy(buffer, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// Write never fails: only a read learns why a stream has ended, and that is the error to show.
func (p *Program) Write(data []byte) (int, error) {
	_ = p.stream.Send(&reefv1.AttachInput{Stdin: bytes.Clone(data)})
	return len(data), nil
}

// Close leaves the program to end with its context.
func (p *Program) Close() error { return nil }
