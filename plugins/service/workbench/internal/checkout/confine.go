package checkout

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// Confine refuses an address that is private to this machine or its link, and holds git to those that it has checked.
func (r *Remote) Confine(ctx context.Context) error {
	u, err := url.Parse(r.URL)
	if err != nil {
		return err
	}
	host := u.Hostname()
	_, notLiteral := netip.ParseAddr(host)
	if notLiteral != nil && regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)\.?$`).MatchString(host) { // To curl, 127.1 is an address.
		return fmt.Errorf("%s is neither a name nor an address in its usual form", host)
	}
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: u}); proxy != nil && u.Scheme == "https" {
			return nil // Only the proxy knows the name.
		}
		return err
	}
	var addresses []string
	for _, address := range found {
		if address = address.Unmap(); !address.IsGlobalUnicast() {
			return fmt.Errorf("%s is local to the server, and open to you only while the installer has a token for it", u.Host)
		} else if address.Is6() {
			addresses = append(addresses, "["+address.String()+"]")
		} else {
			addresses = append(addresses, address.String())
		}
	}
	if notLiteral != nil {
		r.pin = host + ":" + cmp.Or(u.Port(), map[string]string{"https": "443", "http": "80"}[u.Scheme]) + ":" + strings.Join(addresses, ",")
	}
	return nil
}
