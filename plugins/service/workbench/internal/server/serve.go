package server

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// silence is how long a new connection may take to say what it wants.
	silence = 10 * time.Second
	// handshake is the first byte of TLS.
	handshake = 0x16
)

// Serve answers HTTPS, and plain HTTP with a redirect to it, until the context ends. It returns once handlers have had time to.
func Serve(ctx context.Context, listener net.Listener, certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error), handler http.Handler, log *slog.Logger) error {
	secure := &tls.Config{GetCertificate: certificate, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	server := &http.Server{
		Handler: httpsOnly(handler), ReadHeaderTimeout: silence, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		HTTP2:       &http.HTTP2Config{SendPingTimeout: time.Minute},
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelDebug), // Each browser that doesn't trust the certificate yet makes a line.
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(sortConnections(listener, secure)) }()
	select {
	case err := <-ended:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell/4)
	defer cancel()
	_ = server.Shutdown(patience) // Whatever is left is closed.
	_ = server.Close()
	<-ended
	return nil
}

func httpsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS != nil {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Connection", "close")
		http.Redirect(w, r, "https://"+r.Host+r.URL.RequestURI(), http.StatusPermanentRedirect) //nolint:gosec // It is the host that was asked for.
	})
}

// sorter gives out connections once their first byte has shown whether they speak TLS.
type sorter struct {
	net.Listener
	secure *tls.Config
	sorted chan net.Conn
	failed chan error
	closed chan struct{}
	once   sync.Once
}

func sortConnections(listener net.Listener, secure *tls.Config) net.Listener {
	s := &sorter{Listener: listener, secure: secure, sorted: make(chan net.Conn), failed: make(chan error), closed: make(chan struct{})}
	go func() {
		for {
			conn, err := listener.Accept()
			if err == nil {
				go s.sort(conn)
				continue
			}
			select {
			case s.failed <- err: // The server decides whether to go on, and when.
			case <-s.closed:
				return
			}
		}
	}()
	return s
}

func (s *sorter) sort(raw net.Conn) {
	reader := bufio.NewReaderSize(raw, 16)
	_ = raw.SetReadDeadline(time.Now().Add(silence))
	first, err := reader.Peek(1)
	if err != nil {
		_ = raw.Close()
		return
	}
	var conn net.Conn = &peeked{raw, reader}
	if first[0] == handshake {
		conn = tls.Server(conn, s.secure)
	}
	select {
	case s.sorted <- conn: // The server sets its own deadlines.
	case <-s.closed:
		_ = raw.Close()
	}
}

func (s *sorter) Accept() (net.Conn, error) {
	select {
	case conn := <-s.sorted:
		return conn, nil
	case err := <-s.failed:
		return nil, err
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *sorter) Close() error {
	s.once.Do(func() { close(s.closed) })
	return s.Listener.Close()
}

// peeked is a connection whose first bytes have been read ahead.
type peeked struct {
	net.Conn
	reader *bufio.Reader
}

func (p *peeked) Read(into []byte) (int, error) { return p.reader.Read(into) }
