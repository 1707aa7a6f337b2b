package benchtest

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"testing"

	"github.com/coder/websocket"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// Account is a browser's view of a server.
type Account struct {
	bench.User
	// Client has the cookies, and trusts the server.
	Client *http.Client

	t   testing.TB
	url string
}

// Visit gives a browser that hasn't signed in to the server at a URL.
func Visit(t testing.TB, url string, trust *tls.Config) *Account {
	jar, _ := cookiejar.New(nil) // It never fails.
	// No connection is kept, so none is stale after a restart.
	return &Account{Client: &http.Client{Jar: jar, Transport: &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}}, t: t, url: url}
}

// Stranger hasn't signed in.
func (s *Server) Stranger() *Account { return Visit(s.t, s.URL, Trusting(s.t, s.Bench.DataDir)) }

// SignInAs goes through the whole of signing in, in a new browser.
func (s *Server) SignInAs(user bench.User) *Account {
	s.t.Helper()
	a := s.Stranger()
	s.GitHub.Next(user)
	a.Call(http.MethodGet, "/auth/github/login?next=/api/auth/me", nil, &a.User)
	return a
}

// Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Code is a refusal's, or empty.
func (a Answer) Code() string {
	var refusal bench.Refusal
	_ = json.Unmarshal([]byte(a.Body), &refusal) // Other answers have none.
	return refusal.Code
}

// Do sends a body that is nil, bytes, a reader, or anything else as JSON. Headers are pairs of a name and a value.
func (a *Account) Do(method, path string, body any, headers ...string) Answer {
	a.t.Helper()
	var content io.Reader
	switch body := body.(type) {
	case nil:
	case []byte:
		content = bytes.NewReader(body)
	case io.Reader:
		content = body
	default:
		encoded, err := json.Marshal(body)
		testkit.Must(a.t, err)
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.url+path, content)
	testkit.Must(a.t, err)
	for i := 0; i+1 < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := a.Client.Do(request)
	testkit.Must(a.t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	testkit.Must(a.t, err)
	return Answer{response.StatusCode, response.Header, string(read)}
}

// Call fails the test unless it succeeds, and decodes the answer if into isn't nil.
func (a *Account) Call(method, path string, body, into any) {
	a.t.Helper()
	answer := a.Do(method, path, body)
	if answer.Status/100 != 2 {
		a.t.Fatalf("%s %s: %d %s", method, path, answer.Status, answer.Body)
	}
	if into != nil {
		testkit.Must(a.t, json.Unmarshal([]byte(answer.Body), into))
	}
}

// Create starts a session. What it gives has no Owner and no Root, as for a page.
func (a *Account) Create(wanted bench.Session) (created bench.Session) {
	a.t.Helper()
	a.Call(http.MethodPost, "/api/sessions", wanted, &created)
	return created
}

// State is a session's.
func (a *Account) State(id string) bench.State {
	a.t.Helper()
	var session struct{ State bench.State }
	a.Call(http.MethodGet, "/api/sessions/"+id, nil, &session)
	return session.State
}

// Dial opens a socket, which is closed when the test ends.
func (a *Account) Dial(path string) *websocket.Conn {
	a.t.Helper()
	conn, _, err := websocket.Dial(a.t.Context(), a.url+path, &websocket.DialOptions{HTTPClient: a.Client}) //nolint:bodyclose // The library does.
	testkit.Must(a.t, err)
	conn.SetReadLimit(-1)
	a.t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}
