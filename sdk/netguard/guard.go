//go:build !wasm

// Package netguard is for a process plugin that fetches addresses which a model or a stranger chose.
// It holds them to the owner's lists of domains and to the host's policy, and keeps them out of the local network.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// MaxRedirects is how many redirects a request follows.
const MaxRedirects = 10

const refusal = "which no web tool may reach"

// Guard judges addresses and connects to them.
type Guard struct {
	// Router may be replaced before the first request, as a test does to give it a resolver.
	Router dial.Router

	table            string
	allowed, blocked domains
	once             sync.Once
	transport        http.RoundTripper
}

// New takes the allowed_domains and blocked_domains of a config table. An entry covers its subdomains,
// "*" covers every public host, and with no entry nothing is allowed. A block outranks an allowance.
func New(table string, allowed, blocked []string) (*Guard, error) {
	g := &Guard{Router: dial.Public(refusal), table: table}
	var err error
	if g.allowed, err = parseDomains(table+".allowed_domains", allowed); err != nil {
		return nil, err
	}
	if g.blocked, err = parseDomains(table+".blocked_domains", blocked); err != nil {
		return nil, err
	}
	return g, nil
}

// CheckHost judges a host by its name alone. What it resolves to is judged when it is connected to.
func (g *Guard) CheckHost(name string) error {
	switch host := dial.Canonical(name); {
	case host == "":
		return fmt.Errorf("%q is not a host's name", name)
	case dial.IsLocal(host):
		return fmt.Errorf("%s is a private address, %s", host, refusal)
	case g.blocked.cover(host):
		return fmt.Errorf("%s is in %s.blocked_domains", host, g.table)
	case len(g.allowed) == 0:
		return fmt.Errorf("%[1]s.allowed_domains is empty, which allows nothing; the owner can run `host config set %[1]s.allowed_domains '[%[2]q]'`", g.table, host)
	case !g.allowed.cover(host):
		return fmt.Errorf("%s is not in %s.allowed_domains, to which the owner can add it", host, g.table)
	}
	return nil
}

// Check parses an http or https URL and judges its host as [Guard.CheckHost] does. The result spells the host as it was judged.
func (g *Guard) Check(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("an address must be a valid http or https URL")
	}
	if err := g.CheckHost(u.Hostname()); err != nil {
		return nil, err
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(dial.Canonical(u.Hostname()), u.Port()), ":")
	return u, nil
}

// Clear is [Guard.Check] and then the host's policy, for an address that wasn't an [sdk.URL] argument.
// The context is the tool's, and the plugin's permissions must name ClearUrl.
func (g *Guard) Clear(ctx context.Context, host sdk.HostClient, address string) (*url.URL, error) {
	u, err := g.Check(address)
	if err != nil {
		return nil, err
	}
	if _, err := host.ClearUrl(ctx, &reefv1.UrlRequest{Url: u.String()}); err != nil {
		return nil, errors.New(sdk.ErrorText(err))
	}
	return u, nil
}

// Dial makes a checked TCP connection, as [dial.Router.Dial] does. It doesn't ask the host.
func (g *Guard) Dial(ctx context.Context, scheme, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if err := g.CheckHost(host); err != nil {
		return nil, err
	}
	return g.Router.Dial(ctx, scheme, address)
}

// RoundTrip makes one checked request. It follows no redirect, and doesn't ask the host.
func (g *Guard) RoundTrip(request *http.Request) (*http.Response, error) {
	u, err := g.Check(request.URL.String())
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	g.once.Do(func() {
		g.transport = g.Router.Transport(&http.Transport{
			ForceAttemptHTTP2: true, TLSHandshakeTimeout: dial.Timeout, MaxResponseHeaderBytes: 256 << 10,
			MaxIdleConns: 32, IdleConnTimeout: 30 * time.Second,
		})
	})
	request = request.WithContext(request.Context())
	if request.Host == request.URL.Host {
		request.Host = u.Host
	}
	request.URL = u
	return g.transport.RoundTrip(request)
}

// Client serves one call, whose context it takes. It follows redirects, each once [Guard.Clear] has passed it.
func (g *Guard) Client(ctx context.Context, host sdk.HostClient) *http.Client {
	jar, _ := cookiejar.New(nil) // It never fails. Some sites redirect until their cookie comes back.
	return &http.Client{Transport: g, Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > MaxRedirects {
			return fmt.Errorf("it was redirected more than %d times", MaxRedirects)
		}
		next.Header.Del("Referer")
		if _, err := g.Clear(ctx, host, next.URL.String()); err != nil {
			return fmt.Errorf("its redirect wasn't followed: %w", err)
		}
		return nil
	}}
}
