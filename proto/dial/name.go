package dial

import (
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"
)

var lookup = sync.OnceValue(func() *idna.Profile { return idna.New(idna.MapForLookup(), idna.StrictDomainName(false)) })

// Canonical spells a URL's host name as a resolver would see it: in small ASCII letters, without a final dot.
// It returns "" for what is no name or address.
func Canonical(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String()
	}
	host, err := lookup().ToASCII(host)
	if err != nil || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return ""
	}
	return strings.TrimRight(host, ".")
}

// IsLoopback reports whether a host, without a port, is this machine by its very spelling.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// IsLocal reports whether a [Canonical] host is, by its name alone, not on the public internet.
func IsLocal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !IsPublic(address)
	}
	i := strings.LastIndex(host, ".")
	last := host[i+1:]
	// A last label that is a number makes an IPv4 address in one of its odd spellings, such as 0x7f.1.
	numeric := strings.HasPrefix(last, "0x") || strings.Trim(last, "0123456789") == ""
	return i < 0 || numeric || slices.Contains([]string{"localhost", "localdomain", "local", "internal", "arpa", "lan", "home", "corp"}, last)
}
