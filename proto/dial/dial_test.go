package dial

import (
	"net/netip"
	"strings"
	"testing"
)

func TestOnlyPublicAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "93.184.215.14 2606:2800::1 ::ffff:93.184.215.14",
		false: "127.0.0.1 ::1 0.0.0.0 :: 10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 fd00::1 fe80::1%eth0 ::ffff:10.0.0.1 64:ff9b::a00:1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want public = %v", address, want)
			}
		}
	}
}

func TestIsLoopback(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "LocalHost": true, "127.0.0.2": true, "::1": true, "::ffff:127.0.0.1": true,
		"": false, "0.0.0.0": false, "localhost.test": false, "127.0.0.1.test": false,
	} {
		if IsLoopback(host) != want {
			t.Errorf("%q: got %t", host, !want)
		}
	}
}
