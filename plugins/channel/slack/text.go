package slack

import (
	"cmp"
	"strings"

	"github.com/reef/reef/plugins/channel/internal/lazy"
)

// Slack has these three entities and no others. In a message's text, a bare "<" opens a mention or a link.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func unescape(text string) string {
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(text)
}

// references finds a mention or a link, and what would be left hanging if it were removed.
var references = lazy.Regexp(`<[^<>]+>[:,]?[ \x{A0}]?`)

// decode gives a message's text as its writer saw it, without mentions of the bot, and reports whether it had one.
func decode(text, self string, name func(user string) string) (_ string, named bool) {
	text = references().ReplaceAllStringFunc(text, func(found string) string {
		inner, after, _ := strings.Cut(found[1:], ">")
		target, label, _ := strings.Cut(inner, "|")
		if target == "@"+self {
			named = true
			return ""
		}
		return spell(target, label, name) + after
	})
	return strings.TrimSpace(unescape(text)), named
}

func spell(target, label string, name func(user string) string) string {
	_, address, _ := strings.Cut(target, ":")
	switch {
	case strings.HasPrefix(target, "@"):
		return "@" + escape(name(target[1:]))
	case strings.HasPrefix(target, "#"):
		return "#" + cmp.Or(label, target[1:])
	case strings.HasPrefix(target, "!"):
		return cmp.Or(label, "@"+target[1:])
	case label == "" || label == target:
		return target
	case label == strings.TrimPrefix(address, "//"): // Slack made the link, out of something like main.py.
		return label
	}
	return label + " (" + target + ")"
}
