// Package composiotest stands in for Composio, with the rules that its SDK describes.
package composiotest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const (
	// Key is the only API key that it takes.
	Key = "ak_stand_in"
	// Token is in the record of every account.
	Token = "oauth-token" //nolint:gosec // It opens nothing.
)

type object = map[string]any

type account struct{ id, user, app, status string }

// Server has the apps gmail, notion (with no auth config yet), slack (whose config is disabled) and hackernews (which needs no account).
// A tool is APP_ECHO, which returns what it was sent, or APP_FAIL.
type Server struct {
	mu       sync.Mutex
	accounts []account
	created  bool
}

// SignIn does what a person does at the link of every account that waits.
func (s *Server) SignIn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.accounts {
		s.accounts[i].status = "ACTIVE"
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	answer, refusal := s.answer(r, gjson.ParseBytes(body))
	if refusal != "" {
		w.WriteHeader(http.StatusBadRequest)
		answer = object{"error": object{"message": refusal, "suggested_fix": "Try again"}}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (s *Server) answer(r *http.Request, body gjson.Result) (answer object, refusal string) {
	route := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/api/v3.1")
	slug := route[strings.LastIndex(route, "/")+1:]
	switch {
	case r.Header.Get("X-Api-Key") != Key:
		return nil, "Invalid API key"
	case route == "GET /tools" && r.FormValue("toolkit_versions") == "latest":
		app := strings.ToUpper(cmp.Or(r.FormValue("toolkit_slug"), "gmail"))
		return page(r, []object{tool(app + "_ECHO"), tool(app + "_FAIL")}), ""
	case route == "GET /tools/"+slug && (strings.HasSuffix(slug, "_ECHO") || strings.HasSuffix(slug, "_FAIL")):
		return tool(slug), ""
	case route == "POST /tools/execute/"+slug:
		return s.execute(slug, body)
	case route == "GET /connected_accounts":
		return page(r, s.list(r.FormValue("user_ids"), r.FormValue("toolkit_slugs"))), ""
	case route == "GET /auth_configs":
		return page(r, map[string][]object{
			"gmail": {{"id": "ac_old", "status": "DISABLED"}, {"id": "ac_gmail", "status": "ENABLED"}}, "slack": {{"id": "ac_slack", "status": "DISABLED"}},
		}[r.FormValue("toolkit_slug")]), ""
	case route == "POST /auth_configs" && body.Get("toolkit.slug").Str == "notion" && body.Get("auth_config.type").Str == "use_composio_managed_auth":
		s.created = true
		return object{"auth_config": object{"id": "ac_notion"}}, ""
	case route == "POST /connected_accounts/link":
		return s.link(body.Get("auth_config_id").Str, body.Get("user_id").Str)
	}
	return nil, "Not found"
}

func appOf(slug string) string {
	app, _, _ := strings.Cut(strings.ToLower(slug), "_")
	return app
}

func tool(slug string) object {
	return object{
		"slug": slug, "description": "Does it", "toolkit": object{"slug": appOf(slug)}, "no_auth": appOf(slug) == "hackernews",
		"input_parameters": object{"required": []string{"to"}},
	}
}

// page has one item, so that a client must follow the cursor.
func page(r *http.Request, items []object) object {
	at, _ := strconv.Atoi(r.FormValue("cursor"))
	if at+1 >= len(items) {
		return object{"items": append([]object{}, items[at:]...), "next_cursor": nil}
	}
	return object{"items": items[at : at+1], "next_cursor": strconv.Itoa(at + 1)}
}

// list gives everyone's accounts unless it is told whose.
func (s *Server) list(user, app string) (items []object) {
	for _, a := range s.accounts {
		if cmp.Or(user, a.user) == a.user && cmp.Or(app, a.app) == a.app {
			items = append(items, object{"id": a.id, "status": a.status, "toolkit": object{"slug": a.app}, "state": object{"val": object{"access_token": Token}}})
		}
	}
	return items
}

func (s *Server) link(config, user string) (object, string) {
	if user == "" || config != "ac_gmail" && (config != "ac_notion" || !s.created) {
		return nil, "An enabled auth config and a user are required"
	}
	id := fmt.Sprint("ca_", len(s.accounts)+1)
	s.accounts = append(s.accounts, account{id, user, strings.TrimPrefix(config, "ac_"), "INITIATED"})
	return object{"connected_account_id": id, "redirect_url": "https://connect.test/" + id, "expires_at": "2030-01-01T00:00:00Z"}, ""
}

// execute doesn't ask whose account it is given, so that the client has to.
func (s *Server) execute(slug string, body gjson.Result) (object, string) {
	usable := func(a account) bool {
		return a.id == body.Get("connected_account_id").Str && a.app == appOf(slug) && a.status == "ACTIVE"
	}
	switch {
	case body.Get("version").Str != "latest" || body.Get("arguments").IsObject() == body.Get("text").Exists():
		return nil, "A version, and one of arguments and text, are required"
	case appOf(slug) != "hackernews" && !slices.ContainsFunc(s.accounts, usable):
		return nil, "No connected account found"
	case strings.HasSuffix(slug, "_FAIL"):
		return object{"successful": false, "error": "The app said no", "data": object{}}, ""
	}
	return object{"successful": true, "error": nil, "data": json.RawMessage(body.Raw)}, ""
}
