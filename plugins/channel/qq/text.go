package qq

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/channel/internal/lazy"
	"github.com/reef/reef/sdk/chatapi"
)

var (
	// tags finds a mention's id, or a face's description.
	tags = lazy.Regexp(`<@!?(\w+)>|<faceType=\d+,faceId="[^"<]*",ext="([^"<]*)">`)
	// active finds what would ping people, or send a message in the name of whoever taps it.
	active = lazy.Regexp(`(?i)<(?:qqbot-|@|#|emoji:)|@everyone`)
	// hosts finds all that QQ may take for a link, which includes names such as main.py.
	hosts = lazy.Regexp(`(?i)://|(?:[a-z0-9-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3}`)
)

// readable is a message's content without the mentions of some ids, and with its faces as words.
func readable(content string, in scene, unmentioned []string) string {
	text := tags().ReplaceAllStringFunc(content, func(tag string) string {
		switch found := tags().FindStringSubmatch(tag); {
		case found[1] == "":
			return faceName(found[2])
		case slices.Contains(unmentioned, found[1]):
			return ""
		}
		return tag
	})
	if in.guild {
		text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
	}
	return strings.TrimSpace(text)
}

func faceName(description string) string {
	var face struct{ Text string }
	data, _ := base64.StdEncoding.DecodeString(description)
	_ = json.Unmarshal(data, &face) // Stickers have no name.
	return "[" + cmp.Or(face.Text, "sticker") + "]"
}

// inert is text that QQ shows, and doesn't act on.
func inert(text string, in scene) string {
	text = chatapi.BreakLinks(text, "mqqapi:")
	for range 2 { // Two can overlap, as in "<@everyone".
		text = active().ReplaceAllStringFunc(text, func(mark string) string { return mark[:1] + "\u200B" + mark[1:] })
	}
	if in.guild {
		text = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;").Replace(text)
	}
	return text
}

// unlinked has no links, but still says where they led: that may be what an approval is about.
func unlinked(text string) string {
	return hosts().ReplaceAllStringFunc(text, strings.NewReplacer(".", "[.]", ":", "[:]").Replace)
}
