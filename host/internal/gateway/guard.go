package gateway

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/proto/dial"
)

// checkBind holds an open listener to a permission that has been withdrawn since.
func (c *call) checkBind() error {
	if c.bound.Addr().IsLoopback() || c.config.Gateway.AllowPublicBind {
		return nil
	}
	return refuse(http.StatusForbidden, "gateway.allow_public_bind has been turned off; turn it on again, or set gateway.host to 127.0.0.1")
}

// checkHost stops a web page that has pointed its own name at this machine. No page can do that with an address.
func (c *call) checkHost() error {
	name, settings := domain.Of(c.r.Host), c.config.Gateway
	listed := slices.ContainsFunc(settings.AllowedHosts, func(pattern string) bool { return domain.Match(pattern, name) })
	_, err := netip.ParseAddr(name)
	if name != "" && (err == nil || listed || dial.IsLoopback(name) || strings.EqualFold(name, settings.Host) || name == domain.Of(c.Host.TunnelURL())) {
		return nil
	}
	return refuse(http.StatusForbidden, "the gateway doesn't answer to the name %q; add it to gateway.allowed_hosts", name)
}

// checkOrigin stops the web pages of other sites, and lets those that are listed read the answer.
func (c *call) checkOrigin() error {
	origin := c.r.Header.Get("Origin")
	if slices.Contains(c.config.Gateway.AllowedOrigins, strings.ToLower(origin)) {
		c.w.Header().Set("Access-Control-Allow-Origin", origin)
		c.w.Header().Set("Access-Control-Expose-Headers", "*")
		c.w.Header().Set("Vary", "Origin")
		return nil
	}
	// Behind a proxy, the page knows the gateway by another name. No other site can set that header: its preflight would be refused here.
	outer, _, _ := strings.Cut(cmp.Or(c.r.Header.Get("X-Forwarded-Host"), c.r.Host), ",")
	if page, err := url.Parse(origin); origin == "" || err == nil && page.Host != "" && (strings.EqualFold(page.Host, c.r.Host) || strings.EqualFold(page.Host, outer)) {
		return nil
	}
	return refuse(http.StatusForbidden, "pages from %q may not call the gateway; add that to gateway.allowed_origins", origin)
}

// answerPreflight reports whether the request was a browser's question, from an origin that has passed.
func (c *call) answerPreflight() bool {
	method := c.r.Header.Get("Access-Control-Request-Method")
	if c.r.Method != http.MethodOptions || method == "" {
		return false
	}
	c.w.Header().Set("Access-Control-Allow-Methods", method)
	c.w.Header().Set("Access-Control-Allow-Headers", c.r.Header.Get("Access-Control-Request-Headers"))
	c.w.WriteHeader(http.StatusNoContent)
	return true
}

// local reports whether a program on this machine made the request of its own accord: no proxy passed it on, and no foreign page caused it.
func (c *call) local() bool {
	header := c.r.Header
	proxied := slices.ContainsFunc([]string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"},
		func(name string) bool { return header.Get(name) != "" })
	// A link or an image sends no Origin.
	lured := header.Get("Origin") == "" && strings.HasSuffix(header.Get("Sec-Fetch-Site"), "-site")
	return !proxied && !lured && dial.IsLoopback(domain.Of(c.r.Host)) && !exposed(c.config, c.bound.Addr()) && c.Host.TunnelURL() == ""
}

// address is the caller's. Of X-Forwarded-For only the last entry counts: the proxy added that one, and the caller wrote the others.
func (c *call) address() netip.Addr {
	if c.config.Gateway.TrustForwardedHeaders {
		chain := cmp.Or(strings.Join(c.r.Header.Values("X-Forwarded-For"), ","), c.r.Header.Get("X-Real-IP"))
		if address, err := netip.ParseAddr(strings.TrimSpace(chain[strings.LastIndex(chain, ",")+1:])); err == nil {
			return address.Unmap().WithZone("")
		}
	}
	return c.peer()
}

// network stands for a caller without a token. With IPv6, one machine has a whole /64 to choose from.
func (c *call) network() string {
	address := c.address()
	prefix, _ := address.Prefix(min(64, address.BitLen()))
	return prefix.String()
}
