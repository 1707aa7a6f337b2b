package slack

import (
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/channel/internal/lazy"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/styled"
)

const maxLabel = 75

type object = chatapi.Object

// richText lays a message out in elements whose text is shown as it is. In mrkdwn, nothing can escape a star or a backtick.
func richText(text styled.Text) object {
	var (
		parts  []object
		inline []styled.Span
		from   int
	)
	prose := func(to int) {
		// A part starts on a line of its own.
		between := text.Plain[from:to]
		from += len(between) - len(strings.TrimLeft(between, "\n"))
		if to = from + len(strings.TrimRight(text.Plain[from:to], "\n")); from < to {
			parts = append(parts, object{"type": "rich_text_section", "elements": runs(text.Plain, from, to, inline)})
		}
	}
	for _, span := range text.Spans {
		if span.Style != styled.Pre {
			inline = append(inline, span)
			continue
		}
		prose(span.From)
		parts = append(parts, object{"type": "rich_text_preformatted", "elements": []object{{"type": "text", "text": text.Plain[span.From:span.To]}}})
		from = span.To
	}
	prose(len(text.Plain))
	return object{"type": "rich_text", "elements": parts}
}

// runs cuts part of a text wherever its style changes.
func runs(plain string, from, to int, spans []styled.Span) (elements []object) {
	names := map[styled.Style]string{styled.Bold: "bold", styled.Italic: "italic", styled.Strike: "strike", styled.Code: "code"}
	for from < to {
		end, style := to, map[string]bool{}
		for _, span := range spans {
			if span.From > from {
				end = min(end, span.From)
				break
			} else if span.To > from {
				end, style[names[span.Style]] = min(end, span.To), true
			}
		}
		elements = append(elements, linked(plain[from:end], style)...)
		from = end
	}
	return elements
}

// links finds an address, without the punctuation or the bracket that follows it.
var links = lazy.Regexp(`https?://(?:[^\s<>"()，。、；！？（）]|\([^\s<>"()]*\))*(?:[\pL\pN/=_#-]|\([^\s<>"()]*\))`)

// linked makes the addresses in a run clickable, which Slack doesn't do in rich text.
func linked(text string, style map[string]bool) (elements []object) {
	add := func(kind, field, value string) {
		element := object{"type": kind, field: value}
		if len(style) > 0 {
			element["style"] = style
		}
		if value != "" {
			elements = append(elements, element)
		}
	}
	for at := links().FindStringIndex(text); at != nil && !style["code"]; at = links().FindStringIndex(text) {
		add("text", "text", text[:at[0]])
		add("link", "url", text[at[0]:at[1]])
		text = text[at[1]:]
	}
	add("text", "text", text)
	return elements
}

func plainText(text string) object { return object{"type": "plain_text", "text": text, "emoji": false} }

func actions(buttons []*reefv1.Button) object {
	var elements []object
	for i, button := range buttons {
		elements = append(elements, object{
			"type": "button", "action_id": strconv.Itoa(i), "text": plainText(clip(button.GetLabel(), maxLabel)), "value": button.GetValue(),
		})
	}
	return object{"type": "actions", "elements": elements}
}

func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
