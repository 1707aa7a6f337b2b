package irc

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircmsg"
)

// maxName leaves room on a line for some text.
const maxName = 200

// idPattern is an account or a nick!user@host, without wildcards.
const idPattern = `[^\s,!@*?$%#&]+(![^\s@]+@[^\s*?]+)?`

// fold lowers only ASCII, the one thing that all servers treat alike.
func fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

func same(a, b string) bool { return fold(a) == fold(b) }

// isWord reports whether a text can only be read as one parameter that names one thing.
func isWord(text string) bool {
	return text != "" && len(text) <= maxName && text[0] != ':' && utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == ',' || unicode.IsControl(r) })
}

func isChannel(name string) bool { return isWord(name) && strings.ContainsAny(name[:1], "#&+!") }

// isNick rules out what a server would take for a mask or a channel.
func isNick(name string) bool {
	return isWord(name) && !isChannel(name) && !strings.ContainsAny(name, "!@*?$%#&")
}

// listed gives the settings' name for a channel, which a server that folds more than ASCII may spell otherwise.
func (n *network) listed(channel string) (name string, found bool) {
	if _, found := n.channels[fold(channel)]; found {
		return fold(channel), true
	}
	rfc1459 := strings.NewReplacer("[", "{", "]", "}", `\`, "|", "~", "^")
	for name := range n.channels {
		if strings.EqualFold(rfc1459.Replace(name), rfc1459.Replace(channel)) {
			return name, true
		}
	}
	return "", false
}

// accountOf is empty unless the sender is logged in. An account without a letter could pass for another, as a phone number's spellings do.
func accountOf(m ircmsg.Message) string {
	if account := tag(m, "account"); isNick(account) && strings.ContainsFunc(account, unicode.IsLetter) {
		return fold(account)
	}
	return ""
}

// A chat's id can't have a slash, which is common in hosts' cloaks.
func chatOf(name string) string {
	return strings.NewReplacer("%", "%25", "/", "%2F").Replace(fold(name))
}
func nameOf(chat string) string { return strings.NewReplacer("%25", "%", "%2F", "/").Replace(chat) }

func tag(m ircmsg.Message, name string) string {
	_, value := m.GetTag(name)
	return value
}

func param(m ircmsg.Message, i int) string {
	if i < 0 || i >= len(m.Params) {
		return ""
	}
	return m.Params[i]
}

func lastParam(m ircmsg.Message) string { return param(m, len(m.Params)-1) }

func command(name string, params ...string) ircmsg.Message {
	return ircmsg.MakeMessage(nil, "", name, params...)
}
