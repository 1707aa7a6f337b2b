// Package telegramtest is a stand-in for Telegram's Bot API that holds a client to the documented rules.
// Every chat with a numeric id exists: a positive one is private, and a negative one is a group.
package telegramtest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The bot that the server knows.
const (
	BotID    = 123
	Username = "reef_bot"
)

const patience = 20 * time.Second

// Object is a JSON object.
type Object = map[string]any

// Server is the stand-in. Its methods may be called from any goroutine, but for those that fail the test.
type Server struct {
	// Drop cuts the connections that are open, and CloseIdle those that no request is using.
	Drop, CloseIdle func()
	// URL and Token are the channel's api_url and bot_token.
	URL, Token string

	tb      testing.TB
	closing chan struct{}

	mu          sync.Mutex
	changed     chan struct{} // Closed and replaced at each change.
	calls       []Call
	hooks       map[string]Hook
	pending     []Update
	reoffered   []Update
	lastUpdate  int64
	lastMessage int64
	polls       int
	topics      map[[2]int64]bool
	messages    []*Message
	files       map[string][]byte
	webhook     string
	private     bool
}

// Call is a request that reached the server with the right token.
type Call struct {
	Method string
	// Params are as in a form: what isn't a string is JSON.
	Params map[string]string
	Files  map[string]File
	At     time.Time
}

// Int is a numeric parameter, or zero.
func (c Call) Int(name string) int64 {
	n, _ := strconv.ParseInt(c.Params[name], 10, 64)
	return n
}

// New starts a server that lasts as long as the test.
func New(tb testing.TB) *Server {
	s := &Server{
		Token: strconv.Itoa(BotID) + ":DUMMY", tb: tb, closing: make(chan struct{}), changed: make(chan struct{}), lastUpdate: 99,
		hooks: map[string]Hook{}, topics: map[[2]int64]bool{}, files: map[string][]byte{},
	}
	server := httptest.NewServer(s)
	s.Drop = server.CloseClientConnections
	s.CloseIdle = func() {
		server.Config.SetKeepAlivesEnabled(false)
		server.Config.SetKeepAlivesEnabled(true)
	}
	s.URL = server.URL
	tb.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Calls lists the calls of a method so far, including those that failed or are still open.
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

// Await fails the test unless done soon reports true. It may call the server's methods, or look elsewhere.
func (s *Server) Await(done func() bool) {
	s.tb.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.tb.Fatalf("waited %s in vain; %d updates are unconfirmed, and the bot has sent %+v", patience, s.Unconfirmed(), s.Messages(0))
		}
	}
}

// change runs f under the lock, and wakes a waiting poll.
func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	close(s.changed)
	s.changed = make(chan struct{})
}

// ServeHTTP lets a test serve the stand-in on a listener of its own.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if id, ok := strings.CutPrefix(r.URL.Path, "/file/bot"+s.Token+"/documents/"); ok {
		s.download(w, id)
		return
	}
	folder, method := path.Split(r.URL.Path)
	call, err := parse(r, method)
	switch {
	case !strings.HasPrefix(folder, "/bot"):
		answer(w, nil, &Fault{Status: http.StatusNotFound})
	case folder != "/bot"+s.Token+"/":
		answer(w, nil, &Fault{Status: http.StatusUnauthorized})
	case err != nil:
		answer(w, nil, badRequest(err.Error()))
	default:
		result, fault := s.run(r, call)
		answer(w, result, fault)
	}
}

func (s *Server) run(r *http.Request, call Call) (result any, fault *Fault) {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	hook := s.hooks[call.Method]
	s.mu.Unlock()
	var injected *Fault
	if hook != nil {
		if injected = hook(call); injected != nil && !injected.Act {
			return nil, injected
		}
	}
	if call.Method == "getUpdates" {
		result, fault = s.poll(r.Context(), call)
	} else {
		s.change(func() { result, fault = s.act(call) })
	}
	return result, cmp.Or(injected, fault)
}

func answer(w http.ResponseWriter, result any, fault *Fault) {
	w.Header().Set("Content-Type", "application/json")
	body := Object{"ok": true, "result": result}
	if fault != nil {
		if fault.Status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(fault.Status)
		body = fault.body()
	}
	_ = json.NewEncoder(w).Encode(body)
}

// parse reads parameters from JSON, a form or the query.
func parse(r *http.Request, method string) (Call, error) {
	call := Call{Method: method, Params: map[string]string{}, Files: map[string]File{}, At: time.Now()}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		var fields map[string]json.RawMessage
		err := json.NewDecoder(r.Body).Decode(&fields)
		for name, raw := range fields {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // It changes only a string.
			call.Params[name] = text
		}
		return call, err
	}
	_ = r.ParseMultipartForm(2 * maxUpload) //nolint:gosec // Only tests call. It reads other forms too.
	for name := range r.Form {
		call.Params[name] = r.Form.Get(name)
	}
	if r.MultipartForm == nil {
		return call, nil
	}
	for field, headers := range r.MultipartForm.File {
		content, err := headers[0].Open()
		if err != nil {
			return call, err
		}
		data, _ := io.ReadAll(content) // It is in memory.
		call.Files[field] = File{Kind: field, Name: headers[0].Filename, Data: data}
	}
	return call, nil
}
