package chat

import (
	"net/http"
	"os"
	"strconv"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Routes are those of a chat, and the search of them all.
func (cs *Chats) Routes() []bench.Route {
	route := func(method, rest string, maxBody int64, handle func(*chat, *bench.Call) error) bench.Route {
		return bench.Route{Pattern: method + " /api/sessions/{session}/chat" + rest, MaxBody: maxBody, Handle: func(call *bench.Call) error {
			c, err := cs.hold(call.Request.Context(), call.Session)
			if err != nil {
				return err
			}
			defer c.release()
			return handle(c, call)
		}}
	}
	return []bench.Route{
		route("GET", "", 0, (*chat).servePage),
		route("GET", "/stream", 0, (*chat).serveStream),
		route("GET", "/search", 0, (*chat).serveSearch),
		route("POST", "/messages", 0, (*chat).serveMessage),
		route("DELETE", "/messages/{message}", 0, (*chat).serveUnqueue),
		route("POST", "/messages/{message}/now", 0, (*chat).serveUnqueue),
		route("POST", "/stop", 0, (*chat).serveStop),
		route("POST", "/answers", 0, (*chat).serveAnswer),
		route("PUT", "/picks", 0, (*chat).servePick),
		route("PUT", "/draft", 0, (*chat).serveDraft),
		route("POST", "/files", maxFile, (*chat).upload),
		{Pattern: "GET /api/chats/search", Handle: cs.serveSearch},
	}
}

// done answers a request that has no result.
func done(call *bench.Call, err error) error {
	if err != nil {
		return err
	}
	return call.Reply(struct{}{})
}

// servePage gives the status, and the events before a place in the log or its end.
func (c *chat) servePage(call *bench.Call) error {
	c.mu.Lock()
	now := c.status()
	c.mu.Unlock()
	log, err := c.chats.openLog(c.session, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	end := info.Size()
	if text := call.Request.URL.Query().Get("before"); text != "" {
		before, err := strconv.ParseInt(text, 10, 64)
		if err != nil || before < 0 {
			return bench.Refuse(http.StatusBadRequest, "validation", "before is the number at which a page starts")
		}
		end = min(end, before)
	}
	p, err := readBefore(log, end, true)
	if err != nil {
		return err
	}
	return call.Reply(frame{page: p, Status: &now})
}

func (c *chat) serveMessage(call *bench.Call) error {
	var m message
	if err := call.Decode(&m); err != nil {
		return err
	}
	return done(call, c.enqueue(message{Text: m.Text, Files: m.Files}))
}

func (c *chat) serveUnqueue(call *bench.Call) error {
	return done(call, c.unqueue(call.Request.PathValue("message"), call.Request.Method == http.MethodPost))
}

func (c *chat) serveStop(call *bench.Call) error {
	dropped, err := c.stop()
	if err != nil {
		return err
	}
	return call.Reply(dropped)
}

func (c *chat) serveAnswer(call *bench.Call) error {
	var answer struct{ Question, Option string }
	if err := call.Decode(&answer); err != nil {
		return err
	}
	return done(call, c.chats.Answer(c.session.ID, answer.Question, answer.Option))
}

func (c *chat) servePick(call *bench.Call) error {
	var pick struct{ Category, Value string }
	if err := call.Decode(&pick); err != nil {
		return err
	}
	return done(call, c.pick(call.Request.Context(), pick.Category, pick.Value))
}

func (c *chat) serveDraft(call *bench.Call) error {
	var draft message
	if err := call.Decode(&draft); err != nil {
		return err
	}
	if err := draft.check(); err != nil {
		return err
	}
	c.mu.Lock()
	err := c.keep(func(k *kept) { k.draft = draft })
	c.mu.Unlock()
	return done(call, err)
}
