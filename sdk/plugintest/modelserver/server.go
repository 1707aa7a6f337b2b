// Package modelserver is a scripted model service for tests. It is OpenAI-compatible, unless it is given another [Wire].
//
// It listens on loopback, gives its replies in order, and is as strict about history as the strictest real
// services: a request that one of them would refuse gets a 400 and uses up no reply.
package modelserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Model is the one model that the server lists.
const Model = "scripted"

// Wire is a service's format. It only translates: the script and the checks of the history are the server's.
type Wire interface {
	// Mount adds the routes, among them [Server.ServeChat] and a list that holds [Model]. It returns the base URL's path.
	Mount(mux *http.ServeMux, s *Server) (base string)
	// Parse fills in a request from its URL, Header and Body. An error refuses it, as for a rule of this service alone.
	Parse(*Request) error
	// Write sends a reply, or an error if its Status is not 200. With Cut or Hang it stops after the text.
	// The server has set the reply's Header, and sends a raw Body itself.
	Write(http.ResponseWriter, Request, Reply)
}

// Server is a running model service.
type Server struct {
	// URL is the base URL. OpenAI's ends in /v1.
	URL string

	wire    Wire
	http    *httptest.Server
	closing chan struct{}
	close   sync.Once

	mu       sync.Mutex
	replies  []Reply
	requests []Request
	limit    int
	respond  func(Request) Reply
	// The reasoning that went out with each set of tool calls.
	reasoning map[string][]string
	embeds    embedScript
}

// New starts a server that stops when the test ends.
func New(tb testing.TB, replies ...Reply) *Server {
	tb.Helper()
	s := Start(replies...)
	tb.Cleanup(s.Close)
	return s
}

// Start starts a server, which the caller must close.
func Start(replies ...Reply) *Server { return StartWire(OpenAI{}, replies...) }

// StartWire starts a server that speaks a wire. The caller must close it.
func StartWire(wire Wire, replies ...Reply) *Server {
	s := &Server{wire: wire, replies: slices.Clone(replies), closing: make(chan struct{}), reasoning: map[string][]string{}}
	mux := http.NewServeMux()
	base := wire.Mount(mux, s)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL + base
	return s
}

// Close stops the server, and ends any reply that hangs.
func (s *Server) Close() {
	s.close.Do(func() {
		close(s.closing)
		s.http.Close()
	})
}

// CloseIdle closes the connections that no request is using.
func (s *Server) CloseIdle() {
	s.http.Config.SetKeepAlivesEnabled(false)
	s.http.Config.SetKeepAlivesEnabled(true)
}

// Add appends replies to the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
}

// Respond has f answer the valid requests for which the script has no reply. It is called concurrently, and may block.
func (s *Server) Respond(f func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.respond = f
}

// Limit makes a request with a larger body overflow the context. Zero lifts the limit.
func (s *Server) Limit(bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = bytes
}

// Forget drops the requests so far, which a long test needn't keep.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Requests returns every chat request so far, including those that were refused.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeChat is the handler for a wire's chat route.
func (s *Server) ServeChat(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request := Request{URL: r.URL, Header: r.Header, Body: body, At: time.Now(), Remote: r.RemoteAddr}
	err = s.wire.Parse(&request)
	reply := s.next(request, err)
	s.write(w, request, reply)
	if reply.Hang {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	}
	if reply.Cut || reply.Hang {
		panic(http.ErrAbortHandler) // This is how a handler drops its connection.
	}
}

// next records a request, and picks its reply.
func (s *Server) next(request Request, invalid error) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if request.Invalid = invalid; invalid == nil {
		request.Invalid = checkHistory(request.Messages, s.reasoning)
	}
	s.requests = append(s.requests, request)
	var reply Reply
	switch respond := s.respond; {
	case request.Invalid != nil:
		return refusal(request.Invalid.Error())
	case s.limit > 0 && len(request.Body) > s.limit:
		return overflow(len(request.Body)/bytesPerToken+1, s.limit/bytesPerToken)
	case len(s.replies) > 0:
		reply, s.replies = s.replies[0], s.replies[1:]
	case respond == nil:
		return refusal("the script has no more replies")
	default:
		s.mu.Unlock()
		reply = respond(request)
		s.mu.Lock()
	}
	if len(reply.Calls) > 0 && !reply.Droppable {
		key := fingerprint(reply.Calls)
		s.reasoning[key] = append(s.reasoning[key], reply.Reasoning)
	}
	return reply
}

func (s *Server) write(w http.ResponseWriter, request Request, reply Reply) {
	if reply.Fault != "" {
		reply.Status = cmp.Or(reply.Status, http.StatusBadRequest)
	}
	if reply.Status = cmp.Or(reply.Status, http.StatusOK); reply.Status != http.StatusOK {
		reply.Text = cmp.Or(reply.Text, http.StatusText(reply.Status))
	}
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	if reply.Body != "" {
		Send(w, reply.Status, reply.Body)
	} else {
		s.wire.Write(w, request, reply)
	}
	_ = http.NewResponseController(w).Flush()
}

// Send writes a body. Unless it has a label, it is labelled as JSON if it is, and else as an event stream.
func Send(w http.ResponseWriter, status int, body string) {
	label := "text/event-stream"
	if json.Valid([]byte(body)) {
		label = "application/json"
	}
	w.Header().Set("Content-Type", cmp.Or(w.Header().Get("Content-Type"), label))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func overflow(tokens, window int) Reply {
	return Reply{Fault: Overflow, Text: fmt.Sprintf("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", tokens, window)}
}

func refusal(words string) Reply { return Reply{Status: http.StatusBadRequest, Text: words} }

type object = map[string]any

func encode(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // An object here holds only plain values.
	}
	return string(data)
}
