package dial

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/reef/reef/proto/reefv1"
)

// Router reaches hosts directly or through the owner's proxy, which may itself be private.
//
//	no proxy, socks5  the name is resolved and checked here, and that very address is connected to
//	http, https       the name is resolved and checked here, and the proxy is given the name
//	socks5h           the proxy alone resolves, so only literal addresses and local names are refused
type Router struct {
	Dialer Dialer
	// Proxy is as in [http.Transport], and may be nil.
	Proxy func(*http.Request) (*url.URL, error)
}

// Public reaches only public addresses, through the environment's proxy. The refusal is as in [Dialer].
func Public(refusal string) Router {
	return Router{Dialer{Resolver: net.DefaultResolver, Admits: IsPublic, Refusal: refusal}, http.ProxyFromEnvironment}
}

// route is the checked way to one host.
type route struct {
	proxy *url.URL
	// hosts are what to connect to, or to ask the proxy for, in order.
	hosts []string
}

// Check says whether a URL's host would be refused, without connecting to it.
func (r Router) Check(ctx context.Context, target *url.URL) error {
	_, err := r.route((&http.Request{URL: target}).WithContext(ctx))
	return err
}

// Dial makes a TCP connection to HOST:PORT. The scheme, http or https, chooses among the owner's proxies.
// Many HTTP proxies tunnel only to port 443, so plain HTTP is better sent by [Router.Transport].
func (r Router) Dial(ctx context.Context, scheme, address string) (net.Conn, error) {
	way, err := r.route((&http.Request{URL: &url.URL{Scheme: scheme, Host: address}}).WithContext(ctx))
	if err != nil {
		return nil, err
	}
	return way.dial(ctx, r.Dialer.Resolver, address)
}

func (r Router) route(request *http.Request) (way route, err error) {
	host := Canonical(request.URL.Hostname())
	if host == "" {
		return way, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED, "%q is not a host's name", request.URL.Hostname())
	}
	_, err = netip.ParseAddr(host)
	named := err != nil
	if named && r.Dialer.Admits != nil && IsLocal(host) {
		return way, r.Dialer.refuse(host)
	}
	if r.Proxy != nil {
		if way.proxy, err = r.Proxy(request); err != nil {
			return way, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED, "the proxy's URL isn't valid") // It may hold a password.
		}
	}
	if named && way.proxy != nil && way.proxy.Scheme == "socks5h" {
		return route{way.proxy, []string{host}}, nil
	}
	addresses, err := r.Dialer.Resolve(request.Context(), host)
	if failure, _ := errors.AsType[*reefv1.Failure](err); way.proxy != nil && failure.GetKind() == reefv1.FailureKind_FAILURE_KIND_UNREACHABLE {
		return way, reefv1.Failf(failure.GetKind(), "no address was found for %s on this machine, and only a socks5h proxy is given a name unchecked", host)
	}
	if way.byHTTP() {
		return route{way.proxy, []string{host}}, err // Such proxies admit by name.
	}
	way.hosts = texts(addresses)
	return way, err
}

func (r route) byHTTP() bool {
	return r.proxy != nil && r.proxy.Scheme != "socks5" && r.proxy.Scheme != "socks5h"
}

// dial takes only the port from the address, which also names the host in an error.
func (r route) dial(ctx context.Context, resolver Resolver, address string) (net.Conn, error) {
	switch toProxy := (Dialer{Resolver: resolver}); {
	case r.proxy == nil:
		return first(ctx, address, r.hosts, direct)
	case r.byHTTP():
		return first(ctx, address, r.hosts, tunnel{r.proxy, toProxy}.connect)
	default:
		return first(ctx, address, r.hosts, tunnel{r.proxy, toProxy}.socks)
	}
}

// Transport checks every request, and sends it by a copy of base, whose dialer and proxy it replaces.
func (r Router) Transport(base *http.Transport) http.RoundTripper {
	t := transport{r, base.Clone(), base.Clone()}
	t.dialling.Proxy = nil
	t.dialling.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return ctx.Value(routeKey{}).(route).dial(ctx, r.Dialer.Resolver, address)
	}
	t.forwarding.Proxy, t.forwarding.DialContext = r.Proxy, Dialer{Resolver: r.Dialer.Resolver}.DialContext
	return t
}

type routeKey struct{}

type transport struct {
	router               Router
	dialling, forwarding *http.Transport
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	way, err := t.router.route(request)
	switch {
	case err != nil:
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	case way.byHTTP():
		return t.forwarding.RoundTrip(request)
	default:
		return t.dialling.RoundTrip(request.WithContext(context.WithValue(request.Context(), routeKey{}, way)))
	}
}
