package dial

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// tunnel makes TCP connections through a proxy.
type tunnel struct {
	proxy *url.URL
	Dialer
}

// Dial is for [proxy.Dialer], whose callers prefer DialContext.
func (t tunnel) Dial(network, address string) (net.Conn, error) {
	return t.DialContext(context.Background(), network, address)
}

func (t tunnel) socks(ctx context.Context, address string) (net.Conn, error) {
	dialer, err := proxy.FromURL(t.proxy, t)
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}

func (t tunnel) connect(ctx context.Context, address string) (net.Conn, error) {
	secure, port := t.proxy.Scheme == "https", "80"
	if secure {
		port = "443"
	}
	raw, err := t.DialContext(ctx, "tcp", net.JoinHostPort(t.proxy.Hostname(), cmp.Or(t.proxy.Port(), port)))
	if err != nil {
		return nil, err
	}
	conn := raw
	if secure {
		conn = tls.Client(raw, &tls.Config{ServerName: t.proxy.Hostname()})
	}
	keep := context.AfterFunc(ctx, func() { _ = raw.Close() })
	err = t.ask(conn, address)
	if !keep() || err != nil {
		_ = raw.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return conn, nil
}

func (t tunnel) ask(conn net.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user := t.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(bytewise{conn}, 64<<10)), request) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && response.StatusCode/100 != 2 {
		return fmt.Errorf("the proxy answered %d", response.StatusCode)
	}
	return err
}

// bytewise keeps a buffer from taking what the far end says first.
type bytewise struct{ io.Reader }

func (b bytewise) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(1, len(p))]) }
