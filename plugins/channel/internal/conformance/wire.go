package conformance

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// Wire relays TCP to a real server, so that its connections can be cut.
type Wire struct {
	// Addr is what the bot is to dial.
	Addr *net.TCPAddr

	mu  sync.Mutex
	cut []context.CancelFunc
}

// NewWire lasts until the test ends.
func NewWire(t testing.TB, server string) *Wire {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &Wire{Addr: listener.Addr().(*net.TCPAddr)}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go w.relay(t.Context(), near, server)
		}
	}()
	return w
}

func (w *Wire) relay(ctx context.Context, near net.Conn, server string) {
	defer near.Close()
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	w.mu.Lock()
	w.cut = append(w.cut, cut)
	w.mu.Unlock()
	go func() { _, _ = io.Copy(far, near); cut() }()
	go func() { _, _ = io.Copy(near, far); cut() }()
	<-ctx.Done()
}

// Drop cuts the connections that are open.
func (w *Wire) Drop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cut := range w.cut {
		cut()
	}
	w.cut = nil
}
