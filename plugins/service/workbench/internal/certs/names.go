package certs

import (
	"crypto/x509"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
)

// localNetworks are permitted whole, so that the authority outlives a new address from DHCP or a VPN. None is on the internet.
const localNetworks = "127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 ::1/128 fc00::/7"

// ownNames are the names and addresses by which this machine may be reached now.
func ownNames(publicHost string) []string {
	host, _ := os.Hostname() // Without it, the others remain.
	names := []string{"localhost", "127.0.0.1", "::1", publicHost, strings.ToLower(host)}
	if !strings.Contains(host, ".") {
		names = append(names, strings.ToLower(host)+".local")
	}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			names = append(names, network.IP.String())
		}
	}
	valid := regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
	names = slices.DeleteFunc(names, func(name string) bool { return net.ParseIP(name) == nil && !valid.MatchString(name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// constrain limits an authority to some names, and to local networks.
func constrain(ca *x509.Certificate, names []string) {
	ca.PermittedDNSDomainsCritical = true
	for cidr := range strings.FieldsSeq(localNetworks) {
		_, network, _ := net.ParseCIDR(cidr) // They are valid.
		ca.PermittedIPRanges = append(ca.PermittedIPRanges, network)
	}
	for _, name := range names {
		switch ip := net.ParseIP(name); {
		case ip == nil:
			ca.PermittedDNSDomains = append(ca.PermittedDNSDomains, name)
			// A name permits all below it, and a machine may be called "dev".
			if !slices.ContainsFunc(names, func(other string) bool { return strings.HasSuffix(other, "."+name) }) {
				ca.ExcludedDNSDomains = append(ca.ExcludedDNSDomains, "."+name)
			}
		case permitsAddress(ca, ip):
		case ip.To4() != nil:
			ca.PermittedIPRanges = append(ca.PermittedIPRanges, &net.IPNet{IP: ip.To4(), Mask: net.CIDRMask(32, 32)})
		default: // A machine's IPv6 addresses change within its network.
			ca.PermittedIPRanges = append(ca.PermittedIPRanges, &net.IPNet{IP: ip.Mask(net.CIDRMask(64, 128)), Mask: net.CIDRMask(64, 128)})
		}
	}
}

func permitsAddress(ca *x509.Certificate, ip net.IP) bool {
	return slices.ContainsFunc(ca.PermittedIPRanges, func(network *net.IPNet) bool { return network.Contains(ip) })
}

// permits matters because one name beyond the constraints would spoil a certificate for all of its names.
func (a *authority) permits(name string) bool {
	if ip := net.ParseIP(name); ip != nil {
		return permitsAddress(a.Leaf, ip)
	}
	return slices.Contains(a.Leaf.PermittedDNSDomains, name)
}
