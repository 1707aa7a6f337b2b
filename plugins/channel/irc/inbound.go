package irc

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ergochat/irc-go/ircfmt"
	"github.com/ergochat/irc-go/ircmsg"

	"github.com/reef/reef/proto/reefv1"
)

// inbound is nil for a PRIVMSG that isn't a person's words to the bot, or in one of its channels.
func (s *session) inbound(m ircmsg.Message) *reefv1.Inbound {
	target, own := param(m, 0), s.ownNick()
	channel, group := s.listed(target)
	from, err := m.NUH()
	switch {
	case err != nil, from.Host == "", !utf8.ValidString(m.Source):
		return nil
	case same(from.Name, own), m.HasTag("bot"), m.HasTag("draft/bot"):
		return nil
	case m.HasTag("batch") && (same(from.Name, "HistServ") || accountOf(m) == fold(s.settings.Nickname)):
		return nil // History has Ergo's notes of joins, and the bot's words under an earlier nick.
	case !group && !isNick(target): // It is to another channel, or to a whole server.
		return nil
	}
	text, ok := readable(from.Name, param(m, 1))
	if !ok {
		s.log.Info("A CTCP request is skipped", "sender", m.Source)
		return nil
	}
	in := &reefv1.Inbound{Id: tag(m, "msgid"), Sender: accountOf(m), SenderName: from.Name, Group: group}
	if in.GetSender() == "" { // A client chooses its nick and its user, and may share its host.
		in.Sender, in.Unproven = fold(m.Source), !s.settings.TrustHosts
	}
	if s.settings.TrustNicks {
		in.SenderHandle = from.Name
	}
	in.Text, in.Mentioned = cutMention(text, own, s.settings.Nickname)
	in.Address = &reefv1.Address{Chat: chatOf(in.GetSender())}
	if group {
		in.Address.Chat = chatOf(channel)
	}
	return in
}

// readable takes out formatting, and reports false for any CTCP but /me.
func readable(nick, text string) (_ string, ok bool) {
	if action, found := strings.CutPrefix(text, "\x01ACTION "); found {
		text = "* " + nick + " " + strings.TrimSuffix(action, "\x01")
	}
	return strings.ToValidUTF8(ircfmt.Strip(text), "\uFFFD"), !strings.HasPrefix(text, "\x01")
}

// cutMention finds a nick anywhere, and removes it where it opens the text, as in "reef: hello".
func cutMention(text string, nicks ...string) (rest string, mentioned bool) {
	outsideNick := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("-_[]{}\\`^|", r)
	}
	first, after, _ := strings.Cut(strings.TrimSpace(text), " ")
	first = strings.TrimRight(strings.TrimPrefix(first, "@"), ":,")
	for _, nick := range nicks {
		if same(first, nick) && after != "" {
			return strings.TrimSpace(after), true
		}
		for word := range strings.FieldsFuncSeq(text, outsideNick) {
			mentioned = mentioned || same(word, nick)
		}
	}
	return text, mentioned
}

// timeOf is by the server's clock, if it gives that.
func timeOf(m ircmsg.Message) time.Time {
	if at, err := time.Parse(time.RFC3339, tag(m, "time")); err == nil {
		return at
	}
	return time.Now()
}
