package proxy

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"
)

// Nowhere is a host to give a browser for the services of its own that it can't be told to leave alone.
const Nowhere = "nowhere.invalid"

// dictionaries is where Chromium fetches those for spelling, which no flag moves or prevents.
const dictionaries = "redirector.gvt1.com"

// Serve is an HTTP proxy until the listener is closed, and then ends its connections.
func (g *Gate) Serve(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	server := &http.Server{
		Handler: http.HandlerFunc(g.relay), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	_ = server.Serve(listener) // It always fails.
	_ = server.Close()
}

// relay fails by hanging up, so that a refusal is never taken for the site's own page.
func (g *Gate) relay(w http.ResponseWriter, r *http.Request) {
	host := r.URL.Hostname()
	if host == Nowhere || host == dictionaries {
		panic(http.ErrAbortHandler)
	}
	address := r.URL.String()
	if r.Method == http.MethodConnect {
		address = "https://" + r.URL.Host
	}
	pass, err := g.admit(r.Context(), address)
	switch {
	case err != nil:
	case r.Method == http.MethodConnect:
		err = g.tunnel(w, r, address)
	default:
		err = g.forward(w, r)
	}
	if err != nil {
		if r.Context().Err() == nil {
			pass.fail(host, err)
		}
		panic(http.ErrAbortHandler)
	}
}

func (g *Gate) forward(w http.ResponseWriter, r *http.Request) (err error) {
	_ = http.NewResponseController(w).EnableFullDuplex() // Otherwise an early answer closes the body, which can cut the answer off.
	(&httputil.ReverseProxy{
		Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery }, // It would be tidied.
		Transport:    g.guard,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
		ErrorLog:     log.New(io.Discard, "", 0),
	}).ServeHTTP(w, r)
	return err
}

// tunnel carries TLS or a WebSocket. Each later request on it is only more bytes, so all of those pass the gate.
func (g *Gate) tunnel(w http.ResponseWriter, r *http.Request, address string) error {
	site, err := g.guard.Dial(r.Context(), "https", r.URL.Host)
	if err != nil {
		return err
	}
	defer site.Close()
	browser, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer browser.Close()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	_, _ = io.WriteString(browser, "HTTP/1.1 200 OK\r\n\r\n") // If it has left, the copies end.
	go func() {
		defer cancel()
		_, _ = io.Copy(browser, site)
	}()
	go func() {
		defer cancel()
		_, _ = io.Copy(writer(func(data []byte) (int, error) {
			pass, err := g.admit(ctx, address)
			if err == nil {
				return site.Write(data)
			}
			if pass != nil {
				pass.fail(r.URL.Hostname(), err)
			}
			return 0, err
		}), buffered.Reader)
	}()
	<-ctx.Done()
	return nil
}

type writer func([]byte) (int, error)

func (w writer) Write(data []byte) (int, error) { return w(data) }
