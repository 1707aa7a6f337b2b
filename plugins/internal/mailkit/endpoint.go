package mailkit

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/sdk/chatapi"
)

// The ways to secure a connection.
const (
	implicitTLS = "tls"
	startTLS    = "starttls"
	inTheClear  = "none"
)

// Patience is how long a server has to connect, to log in, or to answer a short command.
const Patience = 30 * time.Second

// Endpoint is a mail server.
type Endpoint struct {
	chatapi.Service
	Host string
	// protocol begins the keys of its settings.
	protocol       string
	port, security string
}

func (a *Account) endpoint(protocol, host string, port int, security string, wantsTLS bool) (Endpoint, error) {
	e := Endpoint{protocol: protocol, Host: strings.TrimRight(strings.ToLower(strings.TrimSpace(host)), "./"), port: strconv.Itoa(port), security: security}
	if host, port, err := net.SplitHostPort(e.Host); err == nil {
		e.Host, e.port = host, port
	}
	if _, err := strconv.ParseUint(e.port, 10, 16); err != nil || strings.ContainsAny(e.Host, "/@ ") {
		return e, fmt.Errorf("%s_host isn't a server's name: write it like %[1]s.example.com", protocol)
	}
	e.Service = chatapi.Service{Name: "The " + strings.ToUpper(protocol) + " server " + e.Host, Secrets: []string{a.password}}
	local := dial.IsLoopback(e.Host)
	switch {
	case security == inTheClear && !local:
		return e, fmt.Errorf("%s_security = %q would send the password in the clear: it is only for a server on this machine", protocol, security)
	case security != "":
	case !wantsTLS && local:
		e.security = inTheClear
	case e.port != "465" && !wantsTLS, slices.Contains([]string{"25", "143", "587", "2525"}, e.port):
		e.security = startTLS
	default:
		e.security = implicitTLS
	}
	return e, nil
}

func (e Endpoint) tls() *tls.Config { return &tls.Config{ServerName: e.Host} }

// dial gives a connection that ends with the context.
func (e Endpoint) dial(ctx context.Context) (conn net.Conn, err error) {
	dialer := &net.Dialer{Timeout: Patience}
	dial := dialer.DialContext
	if e.security == implicitTLS {
		dial = (&tls.Dialer{NetDialer: dialer, Config: e.tls()}).DialContext
	}
	if conn, err = dial(ctx, "tcp", net.JoinHostPort(e.Host, e.port)); err != nil {
		return nil, e.unreachable(err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

func (e Endpoint) unreachable(err error) error {
	return e.Fail(chatapi.Unreachable, fmt.Sprintf("can't be reached with %s_port = %s and %[1]s_security = %[3]q", e.protocol, e.port, e.security), chatapi.Cause(err))
}

// Lost is the failure of a connection that was made.
func (e Endpoint) Lost(err error) error {
	return e.Fail(chatapi.Unreachable, "broke off", chatapi.Cause(err))
}

func (e Endpoint) refusedLogin(detail string) error {
	return e.Fail(chatapi.Auth, "refused the username or password (most providers want an app password)", detail)
}

// watch closes a connection unless stop is called in time.
func watch(conn net.Conn, limit time.Duration) (stop func() bool) {
	return time.AfterFunc(limit, func() { _ = conn.Close() }).Stop
}
