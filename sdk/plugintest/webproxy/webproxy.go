// Package webproxy is a small web for tests: a socks5h proxy that serves names such as shop.test from loopback.
// A plugin that refuses private addresses reaches them through it, with no DNS query. It refuses every other name.
package webproxy

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Proxy is a running proxy.
type Proxy struct {
	// URL is socks5h://127.0.0.1:PORT.
	URL string
	// CertFile holds the authority that signs for the names that it serves.
	CertFile string

	tb     testing.TB
	tls    *tls.Config
	mu     sync.Mutex
	routes map[string]backend
	asked  []string
}

// backend is where a name leads: port 443 to secure, and any other to plain.
type backend struct{ plain, secure string }

// Start starts a proxy, which ends with the test.
func Start(tb testing.TB) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Proxy{URL: "socks5h://" + listener.Addr().String(), tb: tb, routes: map[string]backend{}}
	p.tls, p.CertFile = authority(tb)
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() { p.relay(tb.Context(), conn) })
		}
	})
	tb.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return p
}

// Env is the environment that sends a program through the proxy, and has it trust the proxy's sites.
func (p *Proxy) Env() []string {
	return []string{"HTTP_PROXY=" + p.URL, "HTTPS_PROXY=" + p.URL, "SSL_CERT_FILE=" + p.CertFile}
}

// Serve answers http://name and https://name with a handler.
func (p *Proxy) Serve(name string, handler http.Handler) {
	plain, secure := httptest.NewServer(handler), httptest.NewUnstartedServer(handler)
	secure.TLS, secure.Config.ErrorLog = p.tls, log.New(io.Discard, "", 0)
	secure.StartTLS()
	p.tb.Cleanup(plain.Close)
	p.tb.Cleanup(secure.Close)
	p.add(name, backend{plain.Listener.Addr().String(), secure.Listener.Addr().String()})
}

// Route leads every port of a name to HOST:PORT, where the test has a server of its own.
func (p *Proxy) Route(name, address string) { p.add(name, backend{address, address}) }

// Asked lists every HOST:PORT that a connection was asked for, in order, also those that were refused.
func (p *Proxy) Asked() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.asked)
}

func (p *Proxy) add(name string, to backend) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.routes[name] = to
}

func (p *Proxy) find(host, port string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = append(p.asked, net.JoinHostPort(host, port))
	if port == "443" {
		return p.routes[host].secure
	}
	return p.routes[host].plain
}
