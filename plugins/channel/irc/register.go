package irc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	"github.com/ergochat/irc-go/ircutils"

	"github.com/reef/reef/sdk/chatapi"
)

const (
	capAccount, capHistory = "account-tag", "draft/chathistory"
	maxNickTries           = 5
)

// spareNick is no longer than the nine characters that every server takes.
func spareNick(nick string) string {
	return fmt.Sprintf("%s_%02d", ircmsg.TruncateUTF8Safe(nick, 6), rand.IntN(100)) //nolint:gosec // It needn't be secret.
}

// greeting is the state of a session that is registering.
type greeting struct {
	*session
	wanted   []string
	taken    int
	loggedIn bool
}

// register returns once the server has said all that it supports, and the bot has logged in.
func (s *session) register() error {
	var hello []ircmsg.Message
	if password := s.settings.ServerPassword; password != "" {
		hello = append(hello, command("PASS", password))
	}
	err := s.write(append(hello, command("CAP", "LS", "302"), command("NICK", s.nick), command("USER", s.settings.Username, "0", "*", "Reef"))...)
	g := &greeting{session: s}
	for err == nil {
		var m ircmsg.Message
		if m, err = s.read(); err != nil {
			break
		} else if m.Command == rplEndOfMOTD || m.Command == errNoMOTD {
			return g.finish()
		}
		err = g.answer(m)
	}
	return err
}

func (g *greeting) answer(m ircmsg.Message) error {
	switch m.Command {
	case "CAP":
		return g.negotiate(m)
	case "AUTHENTICATE":
		return g.authenticate()
	case rplLoggedIn:
		g.loggedIn = true
	case rplSASLSuccess:
		g.loggedIn = true
		return g.write(command("CAP", "END"))
	case errSASLFail, errSASLTooLong, errNickLocked:
		return g.service.Fail(chatapi.Auth, "refused sasl_password", lastParam(m))
	case errPasswdMismatch:
		return g.service.Fail(chatapi.Auth, "refused server_password", lastParam(m))
	case errErroneusNickname:
		return g.service.Fail(chatapi.Auth, "refused nickname", lastParam(m))
	case errNicknameInUse, errNickCollision, errUnavailResource:
		if g.taken++; g.taken == maxNickTries {
			return g.service.Fail(chatapi.Unreachable, "has no free nick like nickname", lastParam(m))
		}
		return g.write(command("NICK", spareNick(g.settings.Nickname)))
	case rplWelcome:
		g.began = timeOf(m)
	case rplISupport:
		for _, token := range m.Params {
			name, value, _ := strings.Cut(token, "=")
			g.supports[name] = value
		}
	}
	return nil
}

func (g *greeting) negotiate(m ircmsg.Message) error {
	listed := strings.Fields(lastParam(m))
	switch param(m, 1) {
	case "LS":
		for _, offer := range listed {
			name, _, _ := strings.Cut(offer, "=")
			if slices.Contains([]string{capAccount, capHistory, "batch", "message-tags", "server-time"}, name) || name == "sasl" && g.settings.SASLPassword != "" {
				g.wanted = append(g.wanted, name)
			}
		}
		if len(m.Params) > 3 { // The list goes on.
			return nil
		} else if len(g.wanted) > 0 {
			return g.write(command("CAP", "REQ", strings.Join(g.wanted, " ")))
		}
	case "ACK":
		for _, name := range listed {
			g.caps[name] = true
		}
		if g.caps["sasl"] {
			return g.write(command("AUTHENTICATE", "PLAIN"))
		}
	case "NAK":
	default:
		return nil
	}
	return g.write(command("CAP", "END"))
}

func (g *greeting) authenticate() error {
	var chunks []ircmsg.Message
	for _, chunk := range ircutils.EncodeSASLResponse([]byte("\x00" + g.settings.Nickname + "\x00" + g.settings.SASLPassword)) {
		chunks = append(chunks, command("AUTHENTICATE", chunk))
	}
	return g.write(chunks...)
}

func (g *greeting) finish() error {
	switch {
	case g.loggedIn:
	case g.settings.NickServPassword != "":
		return g.identify()
	case g.settings.SASLPassword != "":
		return g.service.Fail(chatapi.Auth, "has no SASL: remove sasl_password, or use nickserv_password", "")
	}
	return nil
}

// identify waits for NickServ's verdict, since some channels admit only those who are logged in.
// It names the account, so that it also works under a spare nick. Unlike a PRIVMSG, the command can't reach a person with that nick.
func (g *greeting) identify() error {
	const wait = 10 * time.Second
	err := g.write(command("NICKSERV", "IDENTIFY", g.settings.Nickname, g.settings.NickServPassword))
	defer time.AfterFunc(wait, func() { _ = g.write(command("PING", "NickServ")) }).Stop()
	for err == nil {
		var m ircmsg.Message
		m, err = g.read()
		// Services have no numerics for this. These are the words of Atheme, Anope and Ergo.
		says := func(phrases ...string) bool {
			return m.Command == "NOTICE" && same(m.Nick(), "NickServ") &&
				slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(fold(lastParam(m)), phrase) })
		}
		switch {
		case m.Command == rplLoggedIn, says("now identified", "now recognized", "now logged in"):
			return nil
		case says("invalid password", "password incorrect", "authentication failed", "not a registered", "isn't registered"):
			return g.service.Fail(chatapi.Auth, "refused nickserv_password", lastParam(m))
		case isError(m), m.Command == "PONG":
			g.warnings = append(g.warnings, "NickServ didn't confirm nickserv_password; prefer sasl_password, if the network has accounts")
			return nil
		}
	}
	return err
}
