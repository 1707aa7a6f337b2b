package mattermost

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

func TestWithoutMention(t *testing.T) {
	for text, want := range map[string]string{
		"@reef hi": "hi", "@REEF, hi": "hi", "thanks @reef.": "thanks ", "你好@reef 吗": "你好吗",
		"@reefer hi": "", "@reef.bot hi": "", "@reef:remote hi": "", "ann@reef hi": "", "@all hi": "",
	} {
		if got, named := withoutMention(text, "reef"); named != (want != "") || named && got != want || !named && got != text {
			t.Errorf("%q: got %q, %t", text, got, named)
		}
	}
}

func TestDefuseLeavesOtherWordsAlone(t *testing.T) {
	const text = "@allen ann@here.example @all_users @Override @types/node a && b @ c"
	testkit.Equal(t, defuse(text), text)
}

func TestDefusedTextAlertsNobody(t *testing.T) {
	pieces := []string{"@", "&#64;", "&#x040;", "&commat;", "all", "ALL", "here", "channel", "&#97;", "ll", "a", "_", ".", ":", "-", " ", "\n", "*", "潮"}
	alert := regexp.MustCompile(`(?i)(^|[^\pL\pN])@(all|here|channel)_*($|[^\pL\pN_])`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 50, 300).Draw(t, "pieces"), "")
		if got := defuse(text); alert.MatchString(html.UnescapeString(got)) || strings.ReplaceAll(got, "\u200b", "") != text {
			t.Fatalf("got %q", got)
		}
	})
}
