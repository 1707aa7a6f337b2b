//go:build !wasm

package netguard

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/reef/reef/proto/dial"
)

// domains are canonical names, each of which covers its subdomains, literal addresses, or "*".
type domains []string

func parseDomains(key string, entries []string) (domains, error) {
	list := make(domains, len(entries))
	for i, entry := range entries {
		if list[i] = domainOf(entry); list[i] == "" {
			return nil, fmt.Errorf(`%s: %q is not a domain; write each entry like "example.com", or "*" for all`, key, entry)
		}
	}
	return list, nil
}

// domainOf takes an entry as people write or paste it, such as https://*.Example.com:8443/docs.
func domainOf(entry string) string {
	entry = strings.TrimSpace(entry)
	if _, err := netip.ParsePrefix(entry); err == nil { // Its length would be taken for a path.
		return ""
	}
	if scheme, rest, ok := strings.Cut(entry, "://"); ok && !strings.ContainsAny(scheme, "./") {
		entry = rest
	}
	entry, _, _ = strings.Cut(entry, "/")
	if entry == "*" {
		return entry
	}
	if _, err := netip.ParseAddr(entry); err == nil {
		return dial.Canonical(entry)
	}
	u, err := url.Parse("//" + strings.TrimPrefix(strings.TrimPrefix(entry, "*."), "."))
	if err != nil {
		return ""
	}
	return dial.Canonical(u.Hostname())
}

func (d domains) cover(host string) bool {
	_, err := netip.ParseAddr(host)
	named := err != nil
	return slices.ContainsFunc(d, func(domain string) bool {
		return domain == "*" || domain == host || named && strings.HasSuffix(host, "."+domain)
	})
}
