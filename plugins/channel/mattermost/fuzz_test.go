package mattermost

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzDefuse(f *testing.F) {
	f.Add("@all &#64;here &commat;&#99;hannel")
	alert := regexp.MustCompile(`(^|\s)@(all|here|channel)($|\s)`)
	f.Fuzz(func(t *testing.T, text string) {
		visible := strings.NewReplacer("\u200b", "").Replace
		if got := defuse(text); alert.MatchString(got) || utf8.ValidString(text) && visible(got) != visible(text) {
			t.Fatalf("got %q", got)
		}
	})
}
