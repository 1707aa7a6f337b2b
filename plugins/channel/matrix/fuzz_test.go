package main

import (
	"testing"
	"unicode/utf8"

	"maunium.net/go/mautrix/event"
)

func FuzzHear(f *testing.F) {
	f.Add("> <@ann:x.org> a\n\nReef: é", `<mx-reply>a</mx-reply><a href="https://matrix.to/#/@reef:x.org">Reef</a>: &#xe9`)
	e := newEar("@reef:x.org")
	f.Fuzz(func(t *testing.T, body, formatted string) {
		text, _ := e.hear(&event.MessageEventContent{MsgType: event.MsgText, Body: body, Format: event.FormatHTML, FormattedBody: formatted})
		if utf8.ValidString(body) && utf8.ValidString(formatted) && (len(text) > len(body) || !utf8.ValidString(text)) {
			t.Fatalf("got %q", text)
		}
	})
}
