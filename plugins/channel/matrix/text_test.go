//go:build goolm

package main

import (
	"strings"
	"testing"
	"unicode/utf8"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

const own = `<a href="https://matrix.to/#/@reef:x.org">Reef</a>`

func TestHearingOnlyShortensTheBody(t *testing.T) {
	t.Parallel()
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{
		own, "<a href=matrix:u/reef:x.org>", "<a href=https://matrix.to/#/%23%ff:x>", "<a>", "</a>", "<ol start=-1><li>", "Reef", "@reef:x.org", "é", "&#xe9", "<", " ",
	}))
	e := newEar("@reef:x.org")
	rapid.Check(t, func(t *rapid.T) {
		body, html := strings.Join(pieces.Draw(t, "body"), ""), strings.Join(pieces.Draw(t, "html"), "")
		text, _ := e.hear(&event.MessageEventContent{MsgType: event.MsgText, Body: body, Format: event.FormatHTML, FormattedBody: html})
		if len(text) > len(body) || !utf8.ValidString(text) {
			t.Fatalf("got %q", text)
		}
	})
}

func TestHear(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		body, html, want string
		addressed        bool
	}{
		{"Reef: hi", `<a href="https://matrix.to/#/@reef:x.org">Reef</a>: hi`, "hi", true},
		{"Reef /new", `<a href="https://matrix.to/#/%40reef%3Ax.org">Reef</a> /new`, "/new", true},
		{"Reef: hi", `<a href="https://matrix.to/#/@eve:x.org">Reef</a>: hi`, "Reef: hi", false},
		{"**hi**", "<b>hi</b>", "**hi**", false},
		{"deep", strings.Repeat("<b>", 9000), "deep", false},
		{"@reef:x.org, hi", "", "hi", true},
		{"thanks @reef:x.org", "", "thanks", true},
		{"@reef:x.org.uk hi", "", "@reef:x.org.uk hi", false},
		{"@reef:x.org:8448 hi", "", "@reef:x.org:8448 hi", false},
		{"/tmp is full", "", "/tmp is full", false},
		{"/roll 2d6", "", "/roll 2d6", false},
		{"Reefs die, @Reef why?", `Reefs die, ` + own + ` why?`, "Reefs die,  why?", true},
		{"[Reef](https://matrix.to/#/@reef:x.org) hi", own + " hi", "hi", true},
		{"@reef:x.org what is Reef?", own + " what is Reef?", "what is Reef?", true},
		{"R&D: a_b * c", `<a href="matrix:u/reef:x.org">R&amp;D</a>: a_b * c`, "a_b * c", true},
		{"hi", `<a href="matrix:u/reef:x.org"></a>`, "hi", true},
		{"list", `<ol start="-9223372036854775808"><li>a</li></ol>`, "list", false},
		{"Reef y", own + ` <a href="https://matrix.to/#/%23%ff:x">y</a>`, "y", true},
		{"Reef a", own + strings.Repeat(`<ol start=999999999999999999><li>`, 240) + strings.Repeat("a<br>", 10000), "a", true},
	} {
		content := &event.MessageEventContent{MsgType: event.MsgText, Body: c.body, FormattedBody: c.html}
		if c.html != "" {
			content.Format = event.FormatHTML
		}
		if text, addressed := newEar("@reef:x.org").hear(content); text != c.want || addressed != c.addressed {
			t.Errorf("%q: got %q, %v; want %q, %v", c.body, text, addressed, c.want, c.addressed)
		}
	}
}

func TestTextContent(t *testing.T) {
	t.Parallel()
	for html, want := range map[string][2]string{
		"1 &lt; 2\nso":                 {"1 < 2\nso", ""},
		"<b>a</b>\n  b &lt;i&gt;":      {"**a**\n\u00a0\u00a0b <i>", "<b>a</b><br>\u00a0\u00a0b &lt;i&gt;"},
		"a\n<pre>x\n\ty</pre>\n\nb\nc": {"a\n```\nx\n\ty\n```\nb\nc", "a<pre>x\n\ty</pre>b<br>c"},
	} {
		content := textContent(text(nil, html))
		expect(t, html, [2]string{content.Body, content.FormattedBody}, want)
	}
}

func TestAChatIsReadAsItWasWritten(t *testing.T) {
	t.Parallel()
	part := rapid.StringOf(rapid.RuneFrom([]rune("a2CF%/,:@! é")))
	rapid.Check(t, func(t *rapid.T) {
		c := chat{id.RoomID("!" + part.Draw(t, "room")), id.UserID(part.Draw(t, "peer"))}
		if read, err := parseChat(&address{Chat: c.String()}); read != c || err != nil || strings.Contains(c.String(), "/") {
			t.Fatalf("%q is read as %#v, %v", c, read, err)
		}
	})
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	s := settings{Homeserver: " example.org/ ", AccessToken: "t"}
	testkit.Must(t, s.tidy())
	expect(t, "homeserver", s.Homeserver, "https://example.org")
	for key, s := range map[string]settings{
		"homeserver":   {AccessToken: "t"},
		"access_token": {Homeserver: "example.org"},
		"room_id":      {Homeserver: "example.org", AccessToken: "t", RoomID: "general"},
	} {
		if err := s.tidy(); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want an error that names %s", err, key)
		}
	}
}

func TestWhatAnIDLooksLike(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]bool{
		"@ann:example.org": true, "@Ann.B/c:[::1]:8448": true,
		"ann": false, "@ann": false, "ann:example.org": false, "ann@example.org": false, "#room:example.org": false,
	} {
		expect(t, entry, plugin().Terms.CanAdmit(entry), want)
	}
}
