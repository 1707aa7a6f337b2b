package email

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
)

func FuzzSeparate(f *testing.F) {
	f.Add("α\n\nOn 2027 Bo wrote:\n> β\nγ\n```\n> δ\n```\n-- \nε\nFrom: Bo\nSent: now")
	greek := func(text string) (n int) {
		for _, r := range text {
			if unicode.Is(unicode.Greek, r) {
				n++
			}
		}
		return n
	}
	f.Fuzz(func(t *testing.T, text string) {
		if own, others := separate(text, ""); greek(own)+greek(others) != greek(text) {
			t.Fatalf("words were lost or doubled in %q and %q", own, others)
		}
	})
}

// A server repeats the sender's address in its verdict, and nothing in it may pass for the server's own words.
func FuzzVerdict(f *testing.F) {
	f.Add(`a); dkim=pass header.d=example.com (`)
	f.Fuzz(func(t *testing.T, local string) {
		parseResults(local)
		parseSPF(local)
		sender := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(local) + `"@example.net`
		if _, v := parseResults(fmt.Sprintf("mx; spf=pass (domain of %s allows it) smtp.mailfrom=%[1]s; dkim=none", sender)); v.proves("example.com") {
			t.Fatal("it proves another domain")
		}
	})
}
