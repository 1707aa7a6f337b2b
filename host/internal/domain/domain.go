// Package domain matches host names against patterns such as *.example.com.
package domain

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/reef/reef/proto/dial"
)

// CheckPattern refuses what can't be a pattern, which would otherwise silently match nothing.
func CheckPattern(pattern string) error {
	p := strings.ToLower(pattern)
	if p == "" || strings.Trim(p, "abcdefghijklmnopqrstuvwxyz0123456789.-*") != "" || strings.Trim(p, ".") != p ||
		strings.Contains(p, "..") || strings.Contains(p, "**") {
		return fmt.Errorf("%q is not a domain pattern; write it like login.example.com or *.example.com", pattern)
	}
	return nil
}

// Of returns the host that an address leads to, as a resolver would see it. The scheme may be missing,
// as in curl's example.com/page and ssh's user@example.com:path. It returns "" if there is no telling.
func Of(address string) string {
	if !strings.Contains(address, "://") {
		authority, _, _ := strings.Cut(address, "/")
		user := strings.LastIndex(authority, "@") + 1
		if strings.ContainsAny(authority[:user], "?#") { // To curl the host comes before that, and to ssh after.
			return ""
		}
		authority = authority[user:]
		if !strings.HasPrefix(authority, "[") {
			authority, _, _ = strings.Cut(authority, ":")
		}
		address = "//" + authority
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return dial.Canonical(u.Hostname())
}

// Match reports whether a pattern names the host. A * spans dots, and *.example.com names example.com too.
func Match(pattern, host string) bool {
	pattern = strings.ToLower(pattern)
	matched, _ := path.Match(pattern, host)
	return matched || pattern == "*."+host
}

// Restricts returns the first pattern that names the host or a domain above it. A host that couldn't be told falls under any.
func Restricts(patterns []string, host string) (pattern string, ok bool) {
	for _, pattern := range patterns {
		if host == "" || Match(pattern, host) || Match("*."+pattern, host) {
			return pattern, true
		}
	}
	return "", false
}

// Category returns a built-in set of patterns.
func Category(name string) []string {
	switch name {
	case "banking":
		return []string{
			"*.chase.com", "*.bankofamerica.com", "*.wellsfargo.com", "*.fidelity.com", "*.schwab.com",
			"*.venmo.com", "*.paypal.com", "*.robinhood.com", "*.coinbase.com",
		}
	case "medical":
		return []string{"*.mychart.com", "*.epic.com", "*.patient.portal.*", "*.healthrecords.*"}
	case "government":
		return []string{"*.ssa.gov", "*.irs.gov", "*.login.gov", "*.id.me"}
	case "identity_providers":
		return []string{"accounts.google.com", "login.microsoftonline.com", "appleid.apple.com"}
	}
	return nil
}
