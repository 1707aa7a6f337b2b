package files

import (
	"io/fs"
	"path"
	"strings"
	"testing"
)

// The sieve only saves time: it dismisses nothing that the pattern matches.
func FuzzSieve(f *testing.F) {
	f.Add(`(?i)(ks|σ)+\d{2}[^a-z]`, "\u212aſ12\xff")
	f.Add(`a\x{FFFD}|[é-ü]{2}b`, "éüb")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if m, err := newMatcher(searchArgs{Pattern: pattern}, 1); err == nil && m.pattern.MatchString(text) && !m.sieve.passes([]byte(text), new([]byte)) {
			t.Fatal("a match is dismissed")
		}
	})
}

// The walk enters every folder above a match.
func FuzzGlob(f *testing.F) {
	f.Add("a/{b,c/d}/*.g?", "a/c/d/e.go")
	f.Add(`./\a/**/b`, "a/b/b")
	f.Fuzz(func(t *testing.T, written, name string) {
		const longest = 40 // Matching can take exponential time.
		pattern, err := parseGlob("pattern", written)
		// The library lets a class match a slash, which no shell does.
		if err != nil || len(written) > longest || strings.Contains(written, "[") || !fs.ValidPath(name) || !pattern.matches(name) {
			return
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if !pattern.reachesInto(folder) {
				t.Fatalf("it is missed at %s", folder)
			}
		}
	})
}
