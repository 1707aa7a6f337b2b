//go:build goolm

package main

import (
	"context"
	"html"
	"strings"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/format"

	"github.com/reef/reef/proto/reefv1"
)

const keepTabs = -1

func textContent(m *reefv1.Outbound) *event.MessageEventContent {
	// An empty list of previews asks apps to fetch none.
	content := &event.MessageEventContent{MsgType: event.MsgText, Body: m.GetText(), BeeperLinkPreviews: []*event.BeeperLinkPreview{}}
	if m.GetSilent() {
		content.MsgType = event.MsgNotice
	}
	switch {
	case m.GetPlain():
	case strings.Contains(m.GetText(), "<"):
		content.Format, content.FormattedBody = event.FormatHTML, keepLines(m.GetText())
		parser := *format.TextHTMLParser
		parser.TabsToSpaces = keepTabs
		content.Body = parser.Parse(content.FormattedBody, format.NewContext(context.Background()))
	default:
		content.Body = html.UnescapeString(m.GetText())
	}
	return content
}

// keepLines spells out the line breaks and indents of the host's HTML, which Matrix keeps only inside pre.
func keepLines(text string) string {
	var out strings.Builder
	for text != "" {
		prose, _, more := strings.Cut(text, "<pre>")
		text = text[len(prose):]
		if more { // A block begins and ends its lines by itself.
			prose = strings.TrimRight(prose, "\n")
		}
		for i, line := range strings.Split(prose, "\n") {
			if i > 0 {
				words := strings.TrimLeft(line, " ")
				line = "<br>" + strings.Repeat("\u00a0", len(line)-len(words)) + words
			}
			out.WriteString(line)
		}
		code, rest, closed := strings.Cut(text, "</pre>")
		if out.WriteString(code); closed {
			out.WriteString("</pre>")
		}
		text = strings.TrimLeft(rest, "\n")
	}
	return out.String()
}

func words(content *event.MessageEventContent) string {
	switch {
	case content.MsgType.IsMedia():
		return content.GetCaption()
	case content.MsgType == event.MsgLocation:
		return "[Location " + content.GeoURI + "] " + content.Body
	case content.MsgType == event.MsgEmote:
		return "* " + content.Body
	}
	return content.Body
}
