package mattermost

import (
	"strings"

	"github.com/reef/reef/plugins/channel/internal/lazy"
)

var (
	// mentions finds a name, and what would be left hanging if it were removed.
	mentions = lazy.Regexp(`\B@[\w.-]+(?::[\w.-]+)?[:,]? ?`)
	// The server reads mentions after it has decoded entities, so one may stand for the sign or for any letter.
	atSigns  = lazy.Regexp(`(?i)[a-z0-9]?(?:@|&#0*64;|&#x0*40;|&commat;)`)
	everyone = lazy.Regexp(`(?i)^(?:(?:all|channel|here)_*(?:\W|$)|[a-z]{0,6}&)`)
	marks    = lazy.Regexp("[\\\\`*_~\\[\\]<>#|&$:=+.)-]")
)

// withoutMention removes the bot's name, and reports whether it was there.
func withoutMention(text, username string) (_ string, named bool) {
	text = mentions().ReplaceAllStringFunc(text, func(found string) string {
		name := strings.ToLower(strings.TrimRight(found[1:], ":, "))
		// A name may end in a dot, and so may the sentence.
		if rest, ok := strings.CutPrefix(name, username); !ok || strings.Trim(rest, "._-") != "" {
			return found
		}
		named = true
		return ""
	})
	return text, named
}

// defuse puts a space of no width into @all, @channel and @here. No setting of a post keeps them from alerting everyone.
func defuse(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range atSigns().FindAllStringIndex(text, -1) {
		startsWord := text[at[0]] == '@' || text[at[0]] == '&'
		if startsWord && everyone().MatchString(text[at[1]:]) {
			out.WriteString(text[done:at[1]] + "\u200b")
			done = at[1]
		}
	}
	return out.String() + text[done:]
}

// literal shows text as it is. A post is always Markdown.
func literal(text string) string { return marks().ReplaceAllString(text, `\$0`) }
