package irc

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/reef/reef/internal/testkit"
)

const password = "open sesame"

// standIn is a server with what ngIRCd lacks: accounts, SASL, NickServ and history. The bot's account is always on.
type standIn struct {
	port int

	mu sync.Mutex
	// people has the account, if any, of each nick that is online.
	people  map[string]string
	history []ircmsg.Message
	clients map[net.Conn]string
	// refusal is a numeric for each PRIVMSG after the next spared ones.
	refusal string
	spared  int
	frozen  bool
	// cuts is how many PRIVMSGs lose the connection after they are relayed, and historyErrors how many queries fail.
	cuts, historyErrors int
}

func newStandIn(t *testing.T) *standIn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	s := &standIn{port: listener.Addr().(*net.TCPAddr).Port, people: map[string]string{"ann": "ann", "eve": "eve"}, clients: map[net.Conn]string{}}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn)
		}
	}()
	return s
}

func (s *standIn) settings() object {
	return object{"server": "127.0.0.1", "port": s.port, "tls": false, "nickname": "reef", "sasl_password": password, "channels": []string{"#Room"}, "lines_per_minute": 60000}
}

func (s *standIn) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *standIn) serve(conn net.Conn) {
	defer conn.Close()
	defer s.locked(func() { delete(s.clients, conn) })
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		m, err := ircmsg.ParseLineStrict(lines.Text(), true, 512)
		if err != nil {
			return
		}
		s.locked(func() {
			if !s.frozen {
				for _, reply := range s.answer(conn, m) {
					_, _ = fmt.Fprint(conn, reply+"\r\n")
				}
			}
		})
	}
}

func (s *standIn) answer(conn net.Conn, m ircmsg.Message) []string {
	nick, first := s.clients[conn], param(m, 0)
	account, online := s.people[first]
	switch {
	case m.Command == "CAP" && first == "LS":
		return []string{"CAP * LS * :sasl=PLAIN account-tag batch", "CAP * LS :message-tags server-time draft/chathistory"}
	case m.Command == "CAP" && first == "REQ":
		return []string{"CAP * ACK :" + lastParam(m)}
	case m.Command == "CAP":
		return []string{"001 " + nick + " :Welcome", "005 " + nick + " CHATHISTORY=3 BOT=B :are supported", "422 " + nick + " :No MOTD"}
	case m.Command == "NICK":
		s.clients[conn] = first
	case m.Command == "AUTHENTICATE" && first == "PLAIN":
		return []string{"AUTHENTICATE +"}
	case m.Command == "AUTHENTICATE" && first == base64.StdEncoding.EncodeToString([]byte("\x00reef\x00"+password)):
		return []string{"903 * :Success"}
	case m.Command == "AUTHENTICATE":
		return []string{"904 * :Failed"}
	case m.Command == "PING":
		return []string{"PONG irc.test " + first}
	case m.Command == "JOIN":
		return []string{":" + nick + "!u@h JOIN " + first, "BATCH +j chathistory " + first, "@batch=j;account=ann :ann!u@h PRIVMSG " + first + " :replayed", "BATCH -j"}
	case m.Command == "WHOIS" && account != "":
		return []string{"311 " + nick + " " + first + " u user/cloak * :Name", "330 " + nick + " " + first + " " + account + " :is logged in as"}
	case m.Command == "WHOIS" && online:
		return []string{"311 " + nick + " " + first + " u user/cloak * :Name"}
	case m.Command == "CHATHISTORY" && s.historyErrors > 0:
		s.historyErrors--
		return []string{"FAIL CHATHISTORY MESSAGE_ERROR " + first + " :No database"}
	case m.Command == "CHATHISTORY":
		return s.replay(m)
	case m.Command == "NICKSERV" && strings.Join(m.Params, " ") == "IDENTIFY reef "+password:
		return []string{":NickServ!s@services NOTICE " + nick + " :You are now identified for reef."}
	case m.Command == "NICKSERV":
		return []string{":NickServ!s@services NOTICE " + nick + " :Invalid password for reef."}
	case m.Command == "WHOIS", m.Command == "PRIVMSG" && !online && first != "#room":
		return []string{"401 " + nick + " " + first + " :No such nick"}
	case m.Command == "PRIVMSG" && s.refusal != "" && s.spared == 0:
		return []string{s.refusal + " " + nick + " " + first + " :Not now"}
	case m.Command == "PRIVMSG":
		s.spared--
		s.record(nick, "reef", first, lastParam(m))
		if s.cuts > 0 {
			s.cuts--
			_ = conn.Close()
		}
	}
	return nil
}

func (s *standIn) record(nick, account, to, text string) string {
	tags := map[string]string{"msgid": strconv.Itoa(len(s.history)), "time": strings.TrimPrefix(selector(time.Now()), "timestamp=")}
	if account != "" {
		tags["account"] = account
	}
	m := ircmsg.MakeMessage(tags, nick+"!u@user/cloak", "PRIVMSG", to, text)
	s.history = append(s.history, m)
	time.Sleep(time.Millisecond) // A page can't move on from a millisecond that fills it.
	line, _ := m.Line()
	return line
}

func (s *standIn) replay(query ircmsg.Message) (lines []string) {
	targets, from, to := param(query, 0) == "TARGETS", param(query, len(query.Params)-3), param(query, len(query.Params)-2)
	for _, m := range s.history {
		chat := param(m, 0)
		if chat == "reef" {
			chat = m.Nick()
		}
		line, _ := m.Line()
		if at := "timestamp=" + tag(m, "time"); at <= min(from, to) || at >= max(from, to) {
			continue
		} else if targets {
			lines = slices.DeleteFunc(lines, func(l string) bool { return strings.Contains(l, " "+chat+" ") })
			lines = append(lines, "@batch=h CHATHISTORY TARGETS "+chat+" "+tag(m, "time"))
		} else if chat == param(query, 1) {
			lines = append(lines, "@batch=h;"+strings.TrimSpace(line[1:]))
		}
	}
	if from > to { // The limit counts from the first bound.
		lines = lines[max(len(lines)-3, 0):]
	}
	return slices.Concat([]string{"BATCH +h chathistory"}, lines[:min(3, len(lines))], []string{"BATCH -h"})
}

func (s *standIn) say(nick, to, text string) {
	s.locked(func() {
		line := s.record(nick, s.people[nick], to, text)
		for conn := range s.clients {
			_, _ = fmt.Fprint(conn, line)
		}
	})
}

func (s *standIn) shown(nick string) (texts []string) {
	s.locked(func() {
		for _, m := range s.history {
			if param(m, 0) == nick && m.Nick() == "reef" {
				texts = append(texts, lastParam(m))
			}
		}
	})
	return texts
}

func (s *standIn) drop() {
	s.locked(func() {
		for conn := range s.clients {
			_ = conn.Close()
		}
	})
}
