//go:build goolm

package main

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// ear picks out what is addressed to a user.
type ear struct {
	me id.UserID
	// typed matches the user's id, but not the start of a longer one.
	typed *regexp.Regexp
}

func newEar(me id.UserID) ear {
	return ear{me, regexp.MustCompile(regexp.QuoteMeta(me.String()) + `([.:]?(?:[^\w.:-]|$))`)}
}

// hear gives a message's words without the user's name, and whether it names the user.
func (e ear) hear(content *event.MessageEventContent) (text string, addressed bool) {
	text = words(content)
	p, named := e.findPill(content)
	switch link := "[" + p.label + "](" + p.href + ")"; {
	case named && strings.Contains(text, link):
		text = strings.ReplaceAll(text, link, "")
	case e.typed.MatchString(text):
		text, named = e.typed.ReplaceAllString(text, "$1"), true
	case named:
		text = p.cutFrom(text)
	}
	if named {
		text = strings.TrimLeft(text, ":, ")
	}
	return strings.TrimSpace(text), named || content.Mentions.Has(e.me)
}

// pill is a link to a user, with the text that precedes it.
type pill struct{ before, href, label string }

// findPill gives the first link to the user. Anyone can send the HTML, so it is only scanned:
// a renderer can be led to recurse for ever, or to make megabytes of it.
func (e ear) findPill(content *event.MessageEventContent) (p pill, found bool) {
	if content.Format != event.FormatHTML {
		return p, false
	}
	var text strings.Builder
	for tokens := html.NewTokenizer(strings.NewReader(content.FormattedBody)); tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case token.Type == html.TextToken:
			text.WriteString(token.Data)
		case token.Type == html.StartTagToken && token.Data == "a":
			p = pill{before: text.String(), href: e.ownLink(token)}
		case token.Type == html.EndTagToken && token.Data == "a" && p.href != "":
			p.label = text.String()[len(p.before):]
			return p, true
		}
	}
	return pill{}, false
}

// ownLink gives a link's address, if that is the user's.
func (e ear) ownLink(link html.Token) string {
	for _, attribute := range link.Attr {
		if attribute.Key != "href" {
			continue
		}
		if uri, err := id.ParseMatrixURIOrMatrixToURL(attribute.Val); err == nil && uri.UserID() == e.me {
			return attribute.Val
		}
	}
	return ""
}

// cutFrom takes the pill's label out of the plain text, where the same word may also come earlier.
func (p pill) cutFrom(text string) string {
	earlier := strings.Count(p.before, p.label)
	parts := strings.SplitN(text, p.label, earlier+2)
	if p.label == "" || len(parts) < earlier+2 {
		return text
	}
	return strings.TrimSuffix(strings.Join(parts[:earlier+1], p.label), "@") + parts[earlier+1]
}
