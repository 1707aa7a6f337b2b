package irc

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/styled"
)

const (
	// attemptTime ends a slow message's attempt well before the host would give it up.
	attemptTime = 40 * time.Second
	// recheck is how long a nick is taken to stay with its holder.
	recheck = 3 * time.Second
)

// progress is how far a message has got.
type progress struct {
	lines int
	// doubted says that the next line may have arrived, and reported that the host knows of a doubt.
	doubted, reported bool
}

// Deliver sends a message line by line. Another try goes on after the last line that the server took.
func (b *bot) Deliver(ctx context.Context, message *reefv1.Outbound) (string, error) {
	if len(message.GetAttachments()) > 0 {
		return "", b.service.Fail(chatapi.Refused, "has no files", "")
	}
	address := message.GetAddress()
	if address.GetChat() == "" && strings.Contains(address.GetUser(), "!") && !b.settings.TrustHosts {
		return "", b.service.Fail(chatapi.Refused, "can't prove who has a nick!user@host: name their account, or set trust_hosts", address.GetUser())
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTime)
	defer cancel()
	s, err := b.shared(ctx)
	if err != nil {
		return "", err
	}
	if !b.sending.take(ctx) {
		return "", b.paced()
	}
	defer b.sending.release()
	to, key := fold(cmp.Or(nameOf(address.GetChat()), address.GetUser())), message.GetIdempotencyKey()
	lines, p := linesOf(message, to), b.sent[key]
	n, err := b.say(ctx, s, to, lines[min(p.lines, len(lines)):])
	err = p.advance(n, err)
	if err == nil || chatapi.Final(err) || key == "" {
		delete(b.sent, key)
	} else {
		b.sent[key] = p
	}
	return key, err
}

// advance notes an attempt. A line in doubt is sent once more at most. The host is told of one doubt only,
// since at the second it would give up the lines that are still to come.
func (p *progress) advance(taken int, err error) error {
	p.lines, p.doubted = p.lines+taken, p.doubted && taken == 0
	if !chatapi.Is(err, chatapi.Interrupted) {
		return err
	}
	if p.doubted {
		p.lines++
	}
	p.doubted = !p.doubted
	if p.reported {
		return chatapi.Unsent(err)
	}
	p.reported = true
	return err
}

// linesOf cuts a message alike on each try, whatever the nicks are by then.
func linesOf(message *reefv1.Outbound, to string) []string {
	if !isChannel(to) {
		return layOut(styled.Of(message), roomFor(maxNick))
	}
	return layOut(styled.Of(message), roomFor(len(to)))
}

// say returns how many lines the server took.
func (b *bot) say(ctx context.Context, s *session, to string, lines []string) (n int, err error) {
	var target string
	var checked time.Time
	for n, line := range lines {
		if b.pace.Wait(ctx) != nil {
			return n, b.paced()
		}
		if time.Since(checked) > recheck {
			if target, err = b.reach(ctx, s, to); err != nil {
				return n, chatapi.Unsent(err)
			}
			checked = time.Now()
		}
		if err := s.privmsg(ctx, target, line); err != nil {
			return n, err
		}
	}
	return len(lines), nil
}

func (b *bot) reach(ctx context.Context, s *session, to string) (target string, err error) {
	if isChannel(to) {
		return to, s.join(ctx, to)
	}
	return s.locate(ctx, to, b.nicks)
}

// privmsg counts a line as taken if the server gets past it without an error.
func (s *session) privmsg(ctx context.Context, target, line string) error {
	replies, err := s.ask(ctx, command("PRIVMSG", target, line))
	refusal, found := firstError(replies)
	if !found {
		return err
	}
	kind := chatapi.Refused
	switch refusal.Command {
	case rplTryAgain, errTargetTooFast, errTargChange:
		kind = chatapi.RateLimited
	case errTargUModeG: // They are being asked to accept the bot.
		kind = chatapi.Unreachable
	case errNoSuchNick:
		if !isChannel(target) { // They have just left.
			kind = chatapi.Unreachable
		}
	}
	return s.service.Fail(kind, "refused a message to "+target, lastParam(refusal))
}

func (b *bot) paced() error {
	return b.service.Fail(chatapi.RateLimited, "takes only so many lines a minute; the rest will follow", "")
}
