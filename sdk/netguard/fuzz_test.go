package netguard

import (
	"strings"
	"testing"
)

func FuzzDomains(f *testing.F) {
	f.Add("https://*.Example.com:8443/docs")
	f.Add("[::1]:80")
	f.Fuzz(func(t *testing.T, entry string) {
		if d, err := parseDomains("allowed", []string{entry}); err == nil && !strings.Contains(entry, "*") && d.cover("elsewhere.zq7") && !strings.Contains(strings.ToLower(entry), "7") {
			t.Fatalf("%q covers a host that it doesn't name", d)
		}
	})
}
