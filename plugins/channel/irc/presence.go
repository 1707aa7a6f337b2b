package irc

import (
	"context"
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/sdk/chatapi"
)

// pingsAfterKick is how long the bot stays out, since a prompt return is a common reason for a ban.
const pingsAfterKick = 5

// settle marks the bot as one, and joins the channels that will have it.
func (s *session) settle(ctx context.Context) error {
	for _, warning := range s.warnings {
		s.log.Warn(warning)
	}
	if mode := s.supports["BOT"]; mode != "" {
		if _, err := s.ask(ctx, command("MODE", s.ownNick(), "+"+mode)); err != nil {
			return err
		}
	}
	for name := range s.channels {
		if err := s.join(ctx, name); !s.isAlive() {
			return s.cause()
		} else if err != nil {
			s.log.Warn("A channel can't be joined, and will be tried again", "cause", err)
		}
	}
	return nil
}

// keepAlive pings the server, and asks for what the bot lacks: its own nick, and its channels.
func (s *session) keepAlive() {
	for pause.For(s.alive, s.settings.patience()) == nil {
		var commands []ircmsg.Message
		if !same(s.ownNick(), s.settings.Nickname) {
			commands = append(commands, command("NICK", s.settings.Nickname))
		}
		_, _ = s.ask(s.alive, commands...) // Silence ends the session.
		for name := range s.channels {
			if _, kicked := s.standing(name); time.Since(kicked) > pingsAfterKick*s.settings.patience() {
				_ = s.join(s.alive, name) // The log has the first refusal.
			}
		}
	}
}

// join enters one of the channels in the settings, unless the bot is in it.
func (s *session) join(ctx context.Context, name string) error {
	key, listed := s.channels[name]
	if joined, _ := s.standing(name); joined || !listed {
		return nil
	}
	replies, err := s.ask(ctx, command("JOIN", strings.Fields(name+" "+key)...))
	refusal, found := firstError(replies)
	if !found {
		return err
	}
	kind := chatapi.Refused
	switch refusal.Command {
	case rplTryAgain, errUnavailResource, errTargetTooFast, errChannelIsFull, errThrottle:
		kind = chatapi.Unreachable
	}
	return s.service.Fail(kind, "keeps the bot out of "+name, lastParam(refusal))
}

// track follows the bot's nick, and the channels that it is in.
func (s *session) track(m ircmsg.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch own := same(m.Nick(), s.nick); {
	case m.Command == rplWelcome, m.Command == "NICK" && own:
		s.nick = param(m, 0)
	case m.Command == "JOIN" && own:
		name, _ := s.listed(param(m, 0))
		s.joined[name] = true
	case m.Command == "PART" && own, m.Command == "KICK" && same(param(m, 1), s.nick):
		name, _ := s.listed(param(m, 0))
		s.joined[name], s.kicked[name] = false, time.Now()
		s.log.Warn("The bot was put out of a channel", "channel", param(m, 0))
	}
}

func (s *session) standing(channel string) (joined bool, kicked time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.joined[channel], s.kicked[channel]
}

func (s *session) ownNick() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nick
}
