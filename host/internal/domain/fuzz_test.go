package domain

import (
	"strings"
	"testing"
)

// A gate that looked at another host than the one that is dialled would be no gate.
func FuzzOf(f *testing.F) {
	f.Add("ann:pw@Example.COM.:8443/a@b?c")
	f.Add("[::1]:80")
	f.Add("bank.example#@other.example")
	f.Fuzz(func(t *testing.T, address string) {
		host := Of("https://" + address)
		if _, gated := Restricts([]string{"*"}, host); !gated {
			t.Fatalf("%q passes a gate for every host", host)
		}
		if bare := Of(address); bare != "" && host != "" && bare != host && !strings.Contains(address, "://") {
			t.Fatalf("it leads to %q with a scheme, and to %q without", host, bare)
		}
	})
}
