package discordtest

import (
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/reef/reef/internal/testkit"
)

const (
	opDispatch     = 0
	opHeartbeat    = 1
	opIdentify     = 2
	opReconnect    = 7
	opHello        = 10
	opHeartbeatAck = 11

	intentGuilds         = 1 << 0
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15
)

type object = map[string]any

type session struct {
	conn     *websocket.Conn
	intents  int
	sequence int
}

func (c *session) send(payload object) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = wsjson.Write(ctx, c.conn, payload) // As with Discord, what a bot that has gone misses is lost.
}

func (c *session) dispatch(name string, data any) {
	c.sequence++
	c.send(object{"op": opDispatch, "t": name, "s": c.sequence, "d": data})
}

func (s *Server) dispatch(intent int, name string, data any) {
	for c := range s.sessions {
		if c.intents&intent == intent {
			c.dispatch(name, data)
		}
	}
}

func (s *Server) gateway(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	c := &session{conn: conn}
	code := s.converse(r, c)
	s.mu.Lock()
	delete(s.sessions, c)
	s.mu.Unlock()
	_ = conn.Close(code, "")
}

// converse returns the code with which to close.
func (s *Server) converse(r *http.Request, c *session) websocket.StatusCode {
	if r.FormValue("v") != "10" || r.FormValue("encoding") != "json" {
		return 4012
	}
	c.send(object{"op": opHello, "d": object{"heartbeat_interval": 41250}})
	for {
		var payload struct {
			Op int
			D  any
		}
		if wsjson.Read(r.Context(), c.conn, &payload) != nil {
			return 4002
		}
		switch payload.Op {
		case opHeartbeat:
			c.send(object{"op": opHeartbeatAck})
		case opIdentify:
			data, _ := payload.D.(object)
			if code := s.identify(c, data); code != 0 {
				return code
			}
		default:
			return 4001
		}
	}
}

func (s *Server) identify(c *session, data object) websocket.StatusCode {
	defer s.lock()()
	s.requests = append(s.requests, "IDENTIFY")
	intents, _ := data["intents"].(float64)
	c.intents = int(intents)
	switch {
	case s.sessions[c]:
		return 4005
	case data["token"] != Token:
		return 4004
	case c.intents&intentMessageContent == 0:
		s.tb.Error("the bot doesn't ask for the content of messages")
	case s.rules.NoIntent:
		return 4014
	}
	s.sessions[c] = true
	guilds := []object{}
	for id := range s.joined {
		guilds = append(guilds, object{"id": id, "unavailable": true})
	}
	c.dispatch("READY", object{"v": 10, "user": Bot(), "guilds": guilds, "session_id": s.newID(), "application": object{"id": BotID}})
	for id := range s.joined {
		if c.intents&intentGuilds != 0 {
			c.dispatch("GUILD_CREATE", s.guild(id))
		}
	}
	return 0
}

func (s *Server) guild(id string) object {
	var channels, threads []*channel
	for _, c := range s.channels {
		if c.GuildID == id && c.Type == publicThread {
			threads = append(threads, c)
		} else if c.GuildID == id {
			channels = append(channels, c)
		}
	}
	roles := []object{{"id": id, "permissions": "0"}, {"id": BotRole, "permissions": "0", "managed": true, "tags": object{"bot_id": BotID}}}
	return object{"id": id, "joined_at": s.joined[id].Format(time.RFC3339Nano), "channels": channels, "threads": threads, "roles": roles}
}

// AwaitConnected waits until the bot has a session.
func (s *Server) AwaitConnected() {
	s.tb.Helper()
	if !testkit.Eventually(func() bool { defer s.lock()(); return len(s.sessions) > 0 }) {
		s.tb.Fatal("the bot never connected")
	}
}

// AwaitGone waits until it has none.
func (s *Server) AwaitGone() {
	s.tb.Helper()
	if !testkit.Eventually(func() bool { defer s.lock()(); return len(s.sessions) == 0 }) {
		s.tb.Fatal("the bot stayed connected")
	}
}

// Drop cuts every connection to the gateway.
func (s *Server) Drop() {
	defer s.lock()()
	for c := range s.sessions {
		_ = c.conn.CloseNow()
	}
	clear(s.sessions)
}

// AskToReconnect does what Discord does a few times a day, and sends no more events.
func (s *Server) AskToReconnect() {
	defer s.lock()()
	for c := range s.sessions {
		c.send(object{"op": opReconnect})
	}
	clear(s.sessions)
}
