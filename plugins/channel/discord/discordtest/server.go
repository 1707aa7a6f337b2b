// Package discordtest is a stand-in for Discord's HTTP API and gateway, which holds a bot to their documented rules.
//
// It has one bot, in the server Guild, with the channels General and Hidden. The bot can't see Hidden.
package discordtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
)

// The bot's token, and the ids of what is always there.
const (
	Token   = "MTAw.DUMMY.token" //nolint:gosec // It opens only this stand-in.
	BotID   = "100"
	BotRole = "101"
	Guild   = "900000000000000001"
	General = "201"
	Hidden  = "202"

	category = "200"
	patience = 15 * time.Second
)

// The types of channel.
const (
	guildText    = 0
	direct       = 1
	publicThread = 11
)

type channel struct {
	ID            string `json:"id"`
	Type          int    `json:"type"`
	GuildID       string `json:"guild_id,omitempty"`
	ParentID      string `json:"parent_id,omitempty"`
	LastMessageID string `json:"last_message_id,omitempty"`
	recipient     string
	messages      []*Message
}

// Rules are what the bot's owner and a server's admins have set.
type Rules struct {
	// NoIntent leaves the Message Content Intent off.
	NoIntent bool
	// NoHistory and NoVoice withhold Read Message History and Send Voice Messages.
	NoHistory, NoVoice bool
	// StartsUsed is how many of the day's 1000 sessions the bot has had.
	StartsUsed int
}

// Server is the stand-in.
type Server struct {
	// URL is the value for api_url.
	URL string

	tb   testing.TB
	root string

	mu           sync.Mutex
	rules        Rules
	ahead        time.Duration // Of the real clock.
	lastID       uint64
	joined       map[string]time.Time // By guild.
	channels     map[string]*channel
	files        map[string][]byte
	sessions     map[*session]bool
	interactions map[string]*Interaction
	commands     []string
	requests     []string
	intercepts   map[string][]Interceptor
}

// New starts a server, which stops when the test ends.
func New(tb testing.TB) *Server {
	s := &Server{
		tb:     tb,
		joined: map[string]time.Time{Guild: time.Now().Add(-time.Hour)},
		channels: map[string]*channel{
			General: {ID: General, Type: guildText, GuildID: Guild, ParentID: category},
			Hidden:  {ID: Hidden, Type: guildText, GuildID: Guild, ParentID: category},
		},
		files: map[string][]byte{}, sessions: map[*session]bool{},
		interactions: map[string]*Interaction{}, intercepts: map[string][]Interceptor{},
	}
	server := httptest.NewUnstartedServer(s.routes())
	s.root = "http://" + server.Listener.Addr().String()
	s.URL = s.root + apiPath
	server.Start()
	tb.Cleanup(func() {
		s.Drop()
		server.Close()
	})
	return s
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) now() time.Time { return time.Now().Add(s.ahead) }

func (s *Server) newID() string {
	s.lastID = max(s.lastID+1, uint64(s.now().UnixMilli()-1420070400000)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

// Set changes the rules.
func (s *Server) Set(rules Rules) {
	defer s.lock()()
	s.rules = rules
}

// Pass moves Discord's clock on, and not the bot's.
func (s *Server) Pass(d time.Duration) {
	defer s.lock()()
	s.ahead += d
}

// DM returns the direct chat with a user.
func (s *Server) DM(userID string) string {
	defer s.lock()()
	return s.dm(userID).ID
}

func (s *Server) dm(userID string) *channel {
	for _, c := range s.channels {
		if c.recipient == userID {
			return c
		}
	}
	return s.add(&channel{Type: direct, recipient: userID})
}

func (s *Server) add(c *channel) *channel {
	c.ID = s.newID()
	s.channels[c.ID] = c
	return c
}

// NewThread starts a thread in a channel.
func (s *Server) NewThread(parent string) string {
	defer s.lock()()
	return s.add(&channel{Type: publicThread, GuildID: s.channels[parent].GuildID, ParentID: parent}).ID
}

// NewChannel makes a channel in a server, which the bot may have yet to join.
func (s *Server) NewChannel(guild string) string {
	defer s.lock()()
	return s.add(&channel{Type: guildText, GuildID: guild}).ID
}

// Join adds the bot to a server.
func (s *Server) Join(guild string) {
	defer s.lock()()
	s.joined[guild] = s.now()
	s.dispatch(intentGuilds, "GUILD_CREATE", s.guild(guild))
}

// Outage makes a server unavailable, and tells of nothing in it, until the returned function is called.
func (s *Server) Outage(guild string) (end func()) {
	defer s.lock()()
	joined := s.joined[guild]
	delete(s.joined, guild)
	s.dispatch(intentGuilds, "GUILD_DELETE", object{"id": guild, "unavailable": true})
	return func() {
		defer s.lock()()
		s.joined[guild] = joined
		s.dispatch(intentGuilds, "GUILD_CREATE", s.guild(guild))
	}
}

// Say writes some text in a channel.
func (s *Server) Say(channelID string, author User, text string) Message {
	return s.Post(Message{ChannelID: channelID, Author: author, Content: text})
}

// Post adds a message to its channel. Only a bot that is connected is told.
func (s *Server) Post(m Message) Message {
	defer s.lock()()
	return s.post(&m)
}

func (s *Server) post(m *Message) Message {
	c := s.channels[m.ChannelID]
	m.ID = s.newID()
	s.keep(m.Attachments)
	for _, forwarded := range m.Forwarded {
		s.keep(forwarded.Message.Attachments)
	}
	c.messages, c.LastMessageID = append(c.messages, m), m.ID
	live := s.signed(m)
	live.GuildID = c.GuildID
	if c.Type == direct {
		s.dispatch(intentDirectMessages, "MESSAGE_CREATE", live)
	} else if s.sees(c) {
		s.dispatch(intentGuildMessages, "MESSAGE_CREATE", live)
	}
	return live
}

func (s *Server) sees(c *channel) bool {
	return c.Type == direct || c.ID != Hidden && !s.joined[c.GuildID].IsZero()
}

// Sent lists the bot's messages in a channel, as they now read.
func (s *Server) Sent(channelID string) (sent []Message) {
	defer s.lock()()
	for _, m := range s.channels[channelID].messages {
		if m.Author.ID == BotID {
			sent = append(sent, *m)
		}
	}
	return sent
}

// AwaitSent waits for a message of the bot's that matches.
func (s *Server) AwaitSent(channelID string, matches func(Message) bool) (found Message) {
	s.tb.Helper()
	if !testkit.Eventually(func() bool {
		sent := s.Sent(channelID)
		i := slices.IndexFunc(sent, matches)
		if i >= 0 {
			found = sent[i]
		}
		return i >= 0
	}) {
		s.tb.Fatalf("the bot never sent the awaited message; it sent %+v", s.Sent(channelID))
	}
	return found
}

// Interceptor answers a request in the server's place, and may pass it on to next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Intercept takes the next request like "POST /channels/201/messages".
func (s *Server) Intercept(request string, with Interceptor) {
	defer s.lock()()
	s.intercepts[request] = append(s.intercepts[request], with)
}

// Count is how many requests like "POST /channels/201/messages" have come. "IDENTIFY" counts sessions.
func (s *Server) Count(request string) (n int) {
	defer s.lock()()
	for _, seen := range s.requests {
		if seen == request {
			n++
		}
	}
	return n
}

// Repeat sends the event of a private message again.
func (s *Server) Repeat(m Message) {
	defer s.lock()()
	s.dispatch(intentDirectMessages, "MESSAGE_CREATE", m)
}
