package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/proto/dial"
)

// Gateway is the [gateway] table.
type Gateway struct {
	Host            string   `json:"host" default:"127.0.0.1" jsonschema:"The address to listen on."`
	Port            int      `json:"port" default:"42617" min:"0" max:"65535" jsonschema:"0 picks a free one."`
	AllowPublicBind bool     `json:"allow_public_bind" jsonschema:"Let host be an address that other machines can reach."`
	RequirePairing  bool     `json:"require_pairing" default:"true" jsonschema:"If false, programs on this machine need no token."`
	PairedTokens    []string `json:"paired_tokens" secret:"true" jsonschema:"Further tokens, or their SHA-256 in hex."`
	AllowedHosts    []string `json:"allowed_hosts" jsonschema:"Names by which it is reached, apart from localhost, addresses and the tunnel's."`
	AllowedOrigins  []string `json:"allowed_origins" jsonschema:"Web pages that may call it, as scheme://host:port."`
	TrustedProxies  []string `json:"trusted_proxies" jsonschema:"Addresses or CIDRs of the proxies that may name a user."`
	BasePath        string   `json:"base_path" jsonschema:"A prefix that a proxy leaves on each path, such as /reef."`

	Auth GatewayAuth `json:"auth"`

	MaxBodyKB                 int  `json:"max_body_kb" default:"64" min:"1" max:"8192" jsonschema:"The largest request, unless its route takes more."`
	PairRateLimitPerMinute    int  `json:"pair_rate_limit_per_minute" default:"10" min:"0" jsonschema:"Calls of /pair from one address. 0 is no limit."`
	WebhookRateLimitPerMinute int  `json:"webhook_rate_limit_per_minute" default:"60" min:"0" jsonschema:"Calls of any other route by one client. 0 is no limit."`
	RateLimitMaxKeys          int  `json:"rate_limit_max_keys" default:"10000" min:"1" jsonschema:"Clients whose rate is remembered."`
	TrustForwardedHeaders     bool `json:"trust_forwarded_headers" jsonschema:"Take a client's address from the X-Forwarded-For or X-Real-IP of a proxy."`
	IdempotencyTTLSecs        int  `json:"idempotency_ttl_secs" default:"300" min:"1" max:"31536000" jsonschema:"How long an X-Idempotency-Key is remembered."`
	IdempotencyMaxKeys        int  `json:"idempotency_max_keys" default:"10000" min:"1" jsonschema:"New keys that are taken within that time."`
}

// PublicBindError refuses an address other than loopback.
func PublicBindError(address string) error {
	return fmt.Errorf("other machines could reach %s; set gateway.host to 127.0.0.1, or first run `host config set gateway.allow_public_bind true`", address)
}

// checkExposure says why the gateway may not listen on its host. A name is judged only when it is resolved.
func (g *Gateway) checkExposure() error {
	switch address, _ := netip.ParseAddr(g.Host); {
	case !address.IsValid() || address.IsLoopback():
		return nil
	case !g.AllowPublicBind:
		return PublicBindError(g.Host)
	case !g.RequirePairing:
		return fmt.Errorf("on %s, require_pairing = false would let strangers act as you; keep gateway.require_pairing true and gateway.auth.mode other than none, or gateway.host on 127.0.0.1", g.Host)
	}
	return nil
}

// TokenHash is the SHA-256, in hex, of the token for which an entry of paired_tokens stands.
func TokenHash(entry string) string {
	entry = strings.TrimSpace(entry)
	if sum, err := hex.DecodeString(entry); err == nil && len(sum) == sha256.Size {
		return strings.ToLower(entry)
	}
	return HashOf(entry)
}

// HashOf is the SHA-256, in hex, by which a token or a pairing code is kept.
func HashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func (c *Config) finishGateway(fail func(name, format string, args ...any)) {
	c.adoptBareAddress()
	c.finishGatewayAuth(fail)
	g := &c.Gateway
	if g.Host = strings.Trim(g.Host, "[] "); g.Host == "" {
		fail("gateway.host", "must be an address such as 127.0.0.1")
	}
	if err := g.checkExposure(); err != nil {
		c.bar(key{"gateway", "host"}, "the gateway can't listen: %v", err)
	}
	for _, pattern := range g.AllowedHosts {
		if err := domain.CheckPattern(pattern); err != nil {
			fail("gateway.allowed_hosts", "is wrong: %v", err)
		}
	}
	for i, origin := range g.AllowedOrigins {
		g.AllowedOrigins[i] = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if u, err := url.Parse(g.AllowedOrigins[i]); err != nil || g.AllowedOrigins[i] != u.Scheme+"://"+u.Host || u.Host == "" || strings.Contains(origin, "*") {
			fail("gateway.allowed_origins", "must list each origin in full, like https://chat.example.com:8443, not %q", origin)
		}
	}
}

// adoptBareAddress reads HOST and PORT. Shells and other programs set them too, so they
// never displace a choice, never stop the config from loading, and never lead off this machine.
func (c *Config) adoptBareAddress() {
	if name, host := FirstVariable([]string{"HOST"}); dial.IsLoopback(host) && c.SourceOf("gateway.host") == "" {
		c.Gateway.Host, c.overrides["gateway.host"] = host, name
	}
	name, text := FirstVariable([]string{"PORT"})
	if port, err := strconv.ParseUint(text, 10, 16); err == nil && c.SourceOf("gateway.port") == "" {
		c.Gateway.Port, c.overrides["gateway.port"] = int(port), name
	}
}
