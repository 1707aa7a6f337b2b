package benchtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// The OAuth app that [GitHub] knows.
const (
	ClientID     = "test-client"
	ClientSecret = "test-client-secret"
)

// GitHub stands in for an Enterprise Server, with one OAuth app that everyone has approved.
type GitHub struct {
	URL string

	mu     sync.Mutex
	next   bench.User
	logins map[string]bench.User
	codes  map[string]grant
	tokens map[string]bench.User
}

type grant struct {
	user                bench.User
	challenge, redirect string
}

// newGitHub serves until the test ends. It can look some accounts up by their logins.
func newGitHub(t testing.TB, known ...bench.User) *GitHub {
	g := &GitHub{logins: map[string]bench.User{}, codes: map[string]grant{}, tokens: map[string]bench.User{}}
	for _, user := range known {
		g.logins[user.Login] = user
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /login/oauth/authorize", g.authorize)
	mux.HandleFunc("POST /login/oauth/access_token", g.exchange)
	mux.HandleFunc("GET /api/v3/", g.api)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

// Next says as whom browsers are signed in to GitHub from now on.
func (g *GitHub) Next(user bench.User) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.next = user
}

func (g *GitHub) authorize(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("client_id") != ClientID || r.FormValue("code_challenge_method") != "S256" {
		http.NotFound(w, r)
		return
	}
	code, back := rand.Text(), r.FormValue("redirect_uri")
	g.codes[code] = grant{g.next, r.FormValue("code_challenge"), back}
	http.Redirect(w, r, back+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound) //nolint:gosec // That is its job.
}

// exchange answers with a form, and with 200 even for an error, as GitHub does.
func (g *GitHub) exchange(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
	granted, known := g.codes[r.FormValue("code")]
	delete(g.codes, r.FormValue("code"))
	switch {
	case r.FormValue("client_id") != ClientID || r.FormValue("client_secret") != ClientSecret:
		fmt.Fprint(w, "error=incorrect_client_credentials")
	case !known || granted.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")):
		fmt.Fprint(w, "error=bad_verification_code")
	case granted.redirect != r.FormValue("redirect_uri"):
		fmt.Fprint(w, "error=redirect_uri_mismatch")
	default:
		token := "gho_" + rand.Text()
		g.tokens[token] = granted.user
		fmt.Fprint(w, "token_type=bearer&access_token="+token)
	}
}

// api keeps everyone's address private.
func (g *GitHub) api(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, "/api/v3")
	user, found := g.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if login, ok := strings.CutPrefix(path, "/users/"); ok {
		user, found = g.logins[login]
	}
	switch {
	case !found:
		http.NotFound(w, r)
	case path == "/user/emails":
		_ = json.NewEncoder(w).Encode([]map[string]any{{"email": user.Email, "primary": true, "verified": true}})
	default:
		_ = json.NewEncoder(w).Encode(map[string]any{"id": user.ID, "login": user.Login, "name": user.Name, "email": nil})
	}
}
