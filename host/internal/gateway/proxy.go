package gateway

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
)

// vouchedFor is the id of the user whom a trusted proxy has signed in.
func (c *call) vouchedFor() (id string, err error) {
	rules, header := c.config.Gateway.Auth.TrustedProxy, c.r.Header
	blank := func(name string) bool {
		return len(header.Values(name)) != 1 || strings.TrimSpace(header.Get(name)) == ""
	}
	switch user := strings.TrimSpace(header.Get(rules.UserHeader)); {
	case !c.config.Gateway.TrustsProxy(c.peer()):
		return "", refuse(http.StatusUnauthorized, "trusted_proxy_untrusted_source: %s isn't in gateway.trusted_proxies; come through the proxy, or send a token", c.peer())
	case c.fromThisMachine() && !rules.AllowLoopback: // A command that the model runs could write the header.
		return "", refuse(http.StatusUnauthorized, "trusted_proxy_untrusted_source: a proxy on this machine needs gateway.auth.trusted_proxy.allow_loopback")
	case blank(rules.UserHeader) || slices.ContainsFunc(rules.RequiredHeaders, blank):
		return "", refuse(http.StatusUnauthorized, "trusted_proxy_user_missing: the proxy must set each header of gateway.auth.trusted_proxy, once")
	case len(rules.AllowUsers) > 0 && !slices.Contains(rules.AllowUsers, user):
		return "", refuse(http.StatusForbidden, "trusted_proxy_user_not_allowed: %q isn't in gateway.auth.trusted_proxy.allow_users", user)
	default:
		return config.TrustedProxyMode + ":" + user, nil
	}
}

// peer is the other end of the connection, whatever any header says.
func (c *call) peer() netip.Addr {
	peer, _ := netip.ParseAddrPort(c.r.RemoteAddr) // The listener is TCP.
	return peer.Addr().Unmap().WithZone("")
}

func (c *call) fromThisMachine() bool {
	own, _ := c.r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return c.peer().IsLoopback() || c.peer() == own.AddrPort().Addr().Unmap().WithZone("")
}
