// Package dial connects to an address that a stranger or a model gave, without being led into the local network.
// The host and the plugins both use it.
package dial

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

// Timeout bounds the making of a connection.
const Timeout = 30 * time.Second

// Resolver finds a host's addresses, as [net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Dialer connects to the very addresses that it has checked.
type Dialer struct {
	Resolver Resolver
	// Admits, usually [IsPublic], must hold for all of a host's addresses. Nil admits any.
	Admits func(netip.Addr) bool
	// Refusal continues the sentence "HOST is a private address, ".
	Refusal string
}

// DialContext makes a TCP connection.
func (d Dialer) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addresses, err := d.Resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	return first(ctx, address, texts(addresses), direct)
}

// first connects to the first of hosts that answers on the address's port.
func first(ctx context.Context, address string, hosts []string, connect func(context.Context, string) (net.Conn, error)) (net.Conn, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		attempt, cancel := context.WithTimeout(ctx, max(Timeout/time.Duration(len(hosts)), 3*time.Second))
		var conn net.Conn
		conn, err = connect(attempt, net.JoinHostPort(host, port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNREACHABLE, "%s can't be reached: %v", address, err)
}

func direct(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func texts(addresses []netip.Addr) []string {
	hosts := make([]string, len(addresses))
	for i, address := range addresses {
		hosts[i] = address.Unmap().String()
	}
	return hosts
}

// Resolve gives a host's addresses, if all are admitted.
func (d Dialer) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		if addresses, err = d.Resolver.LookupNetIP(ctx, "ip", host); err != nil || len(addresses) == 0 {
			return nil, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNREACHABLE, "no address was found for %s", host)
		}
	}
	if d.Admits != nil && slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !d.Admits(ip) }) {
		return nil, d.refuse(host)
	}
	return addresses, nil
}

func (d Dialer) refuse(host string) error {
	return reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED, "%s is a private address, %s", host, d.Refusal)
}

// special are IANA's special-purpose ranges that netip doesn't know, and the IPv6 ones that carry an IPv4 address.
var special = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for prefix := range strings.FieldsSeq(`0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 192.0.2.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/96 64:ff9b::/96 64:ff9b:1::/48 2001::/32 2001:db8::/32 2002::/16 fec0::/10`) {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
})

// IsPublic reports whether an address is on the public internet.
func IsPublic(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(special(), func(p netip.Prefix) bool { return p.Contains(address) })
}
