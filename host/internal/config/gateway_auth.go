package config

import (
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/reef/reef/proto/schema"
)

// TrustedProxyMode is the value of gateway.auth.mode under which a proxy says who the caller is.
const TrustedProxyMode = "trusted-proxy"

// GatewayAuth is the [gateway.auth] table.
type GatewayAuth struct {
	Mode         string       `json:"mode" default:"token" enum:"token,trusted-proxy,none" jsonschema:"Who is let in besides those with a token: nobody, users whom a trusted proxy names, or programs on this machine."`
	Token        string       `json:"token" secret:"true" jsonschema:"A token that needs no pairing."`
	TrustedProxy TrustedProxy `json:"trusted_proxy"`
}

// TrustedProxy is the [gateway.auth.trusted_proxy] table.
type TrustedProxy struct {
	UserHeader      string   `json:"user_header" jsonschema:"The header in which the proxy names the user that it has signed in."`
	RequiredHeaders []string `json:"required_headers" jsonschema:"Further headers that the proxy always sets."`
	AllowUsers      []string `json:"allow_users" jsonschema:"The only users to let in. When unset, all whom the proxy names."`
	AllowLoopback   bool     `json:"allow_loopback" jsonschema:"Trust a proxy on this machine, and so every program on it."`
}

// Tokens are those that the config holds, or their hashes.
func (g *Gateway) Tokens() []string {
	if strings.TrimSpace(g.Auth.Token) == "" {
		return g.PairedTokens
	}
	// An entry of 64 hex digits would be taken for a hash, and that is a common form of a token.
	return append(slices.Clip(g.PairedTokens), HashOf(strings.TrimSpace(g.Auth.Token)))
}

// TrustsProxy reports whether trusted_proxies covers an address.
func (g *Gateway) TrustsProxy(peer netip.Addr) bool {
	return slices.ContainsFunc(g.TrustedProxies, func(entry string) bool { return schema.ParseNetwork(entry).Contains(peer) })
}

func (c *Config) finishGatewayAuth(fail func(name, format string, args ...any)) {
	const shortestToken = 16
	g := &c.Gateway
	if g.BasePath = strings.TrimSuffix(path.Clean("/"+strings.TrimSpace(g.BasePath)), "/"); (&url.URL{Path: g.BasePath}).EscapedPath() != g.BasePath || strings.Contains(g.BasePath, ":") {
		fail("gateway.base_path", "must be a plain path such as /reef")
	}
	if route := c.catalog.RouteUnder(g.BasePath); g.BasePath != "" && route != "" {
		c.bar(key{"gateway", "base_path"}, "gateway.base_path hides the route %s; choose a prefix such as /reef", route)
	}
	if !g.RequirePairing && g.Auth.Mode != "none" && c.SourceOf("gateway.auth.mode") != "" {
		fail("gateway.auth.mode", "is %s, but gateway.require_pairing = false lets this machine's programs in unasked; remove one of the two", g.Auth.Mode)
	}
	for _, entry := range g.TrustedProxies {
		if network := schema.ParseNetwork(entry); !network.IsValid() || network.Bits() == 0 {
			fail("gateway.trusted_proxies", "must list the proxies' own addresses, like 10.0.0.7 or 10.0.0.0/24, not %q", entry)
		}
	}
	switch g.Auth.Mode {
	case "none":
		g.RequirePairing = false
	case TrustedProxyMode:
		if len(g.TrustedProxies) == 0 || g.Auth.TrustedProxy.UserHeader == "" {
			fail("gateway.auth.mode", "trusted-proxy needs gateway.trusted_proxies and gateway.auth.trusted_proxy.user_header; set those first")
		}
	}
	for _, token := range append([]string{g.Auth.Token}, g.PairedTokens...) {
		if token != "" && len(strings.TrimSpace(token)) < shortestToken {
			c.report(key{"gateway"}, Warning, "gateway.paired_tokens or gateway.auth.token has a token of under 16 characters, which could be guessed; replace it")
			break
		}
	}
}
