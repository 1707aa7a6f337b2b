package email

import (
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/reef/reef/proto/manifest"
)

func canonical(name string) string { return manifest.Addresses.Canonical(name) }

// within reports whether a domain is parent, or is below it.
func within(domain, parent string) bool {
	return domain == parent || strings.Contains(parent, ".") && strings.HasSuffix(domain, "."+parent)
}

// related reports whether two domains are one organisation's.
func related(a, b string) bool {
	organisation, err := publicsuffix.EffectiveTLDPlusOne(a)
	return a == b || err == nil && within(b, organisation)
}
