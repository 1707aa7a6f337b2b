package schema

import (
	"net/netip"
	"slices"
	"strings"
)

const networkFormat = "network"

// ParseNetwork reads a CIDR range, or an IP address as the range of just that one. Other text gives an invalid range, which holds nothing.
func ParseNetwork(text string) netip.Prefix {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
	}
	network, _ := netip.ParsePrefix(text)
	return network.Masked()
}

// fitsFormat checks what the validator takes for a mere note.
func fitsFormat(s *Schema, value any) bool {
	switch value := value.(type) {
	case string:
		return s.Format != networkFormat || ParseNetwork(value).IsValid()
	case []any:
		return s.Items == nil || !slices.ContainsFunc(value, func(item any) bool { return !fitsFormat(s.Items, item) })
	}
	return true
}
