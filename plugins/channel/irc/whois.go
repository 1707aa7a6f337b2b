package irc

import (
	"context"
	"strings"

	"github.com/reef/reef/sdk/chatapi"
)

// locate gives the nick that a sender has now. While they are away, the host keeps their messages.
func (s *session) locate(ctx context.Context, sender string, nicks *nickBook) (string, error) {
	nick, _, masked := strings.Cut(sender, "!")
	candidates := []string{nick}
	switch {
	case !isNick(nick):
		return "", s.service.Fail(chatapi.NotFound, "has no such recipient", sender)
	case !masked && !s.caps[capAccount]:
		return "", s.service.Fail(chatapi.Refused, "has no accounts, and anyone can take a nick: write the recipient as nick!user@host, and set trust_hosts", sender)
	case !masked:
		if last := nicks.use(ctx, sender); !same(last, nick) {
			candidates = []string{last, nick}
		}
	}
	for _, candidate := range candidates {
		mask, account, err := s.whois(ctx, candidate)
		if err != nil {
			return "", err
		}
		if same(mask, sender) || same(account, sender) {
			return candidate, nil
		}
	}
	return "", s.service.Fail(chatapi.Unreachable, "can't find the recipient, who is offline or has another nick", sender)
}

// whois gives nothing for a nick that nobody has.
func (s *session) whois(ctx context.Context, nick string) (mask, account string, err error) {
	replies, err := s.ask(ctx, command("WHOIS", nick))
	for _, m := range replies {
		switch {
		case !same(param(m, 1), nick):
		case m.Command == rplWhoisUser:
			mask = param(m, 1) + "!" + param(m, 2) + "@" + param(m, 3)
		case m.Command == rplWhoisAccount:
			account = param(m, 2)
		}
	}
	return mask, account, err
}
