package signin

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/reef/reef/plugins/service/internal/webkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	loginPath = "/auth/github/login"
	// CallbackPath is the one that the OAuth app must have.
	CallbackPath = "/auth/github/callback"

	// attemptCookie holds what a browser needs when it comes back, for as long as GitHub's code is good.
	attemptCookie   = "__Host-workbench-attempt"
	attemptLifetime = 10 * time.Minute
)

// Routes are those of signing in and out.
func (in *SignIn) Routes() []bench.Route {
	return []bench.Route{
		{Pattern: "GET " + loginPath, Access: bench.Anyone, Handle: in.login},
		{Pattern: "GET " + CallbackPath, Access: bench.Anyone, Handle: in.callback},
		{Pattern: "POST /auth/logout", Access: bench.Anyone, Handle: in.logout},
		{Pattern: "GET /api/auth/me", Handle: func(c *bench.Call) error { return c.Reply(c.User) }},
	}
}

// login takes the path to come back to as "next".
func (in *SignIn) login(c *bench.Call) error {
	s, query := in.settings.Load(), c.Request.URL.Query()
	if !s.SignInConfigured() {
		return notice(c, http.StatusServiceUnavailable, "Sign-in isn't set up", "On the server, run “host workbench --setup” in a terminal.")
	}
	next := localPath(query.Get("next"))
	// The cookie must be set for the host that GitHub comes back to. A proxy may hide that it is, so this is tried once.
	if "https://"+c.Request.Host != in.base && !query.Has("moved") {
		http.Redirect(c, c.Request, in.base+loginPath+"?"+url.Values{"next": {next}, "moved": {"1"}}.Encode(), http.StatusFound)
		return nil
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	setCookie(c, attemptCookie, url.Values{"state": {state}, "verifier": {verifier}, "next": {next}}.Encode(), attemptLifetime)
	http.Redirect(c, c.Request, oauthApp(s, in.base).AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), http.StatusFound)
	return nil
}

// localPath gives "/" for whatever a browser could take for another site.
func localPath(next string) string {
	if len(next) > 1000 || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") ||
		strings.ContainsFunc(next, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }) {
		return "/"
	}
	return next
}

func (in *SignIn) callback(c *bench.Call) error {
	ctx, s, query := c.Request.Context(), in.settings.Load(), c.Request.URL.Query()
	var attempt url.Values
	if cookie, err := c.Request.Cookie(attemptCookie); err == nil {
		attempt, _ = url.ParseQuery(cookie.Value) // A damaged one has no state.
	}
	if state := attempt.Get("state"); state == "" || subtle.ConstantTimeCompare([]byte(state), []byte(query.Get("state"))) != 1 {
		return notice(c, http.StatusBadRequest, "That sign-in has expired", "It began in another browser, or more than ten minutes ago.")
	}
	setCookie(c, attemptCookie, "", -time.Second)
	if query.Get("error") == "access_denied" {
		return notice(c, http.StatusForbidden, "You didn't sign in", "The request was cancelled at GitHub.")
	} else if query.Has("error") {
		return notice(c, http.StatusBadGateway, "GitHub refused", "It said: "+query.Get("error")+". The OAuth app's callback URL must be "+in.base+CallbackPath+".")
	}
	user, err := exchange(ctx, s, in.base, query.Get("code"), attempt.Get("verifier"))
	if err != nil {
		in.Log.Warn("a sign-in failed", "error", err)
		return notice(c, http.StatusBadGateway, "GitHub didn't confirm who you are", "The server's log says why.")
	}
	if !in.settings.Load().Allows(user.ID) {
		in.Log.Warn("an account that isn't on the allow-list was refused", "login", user.Login, "id", user.ID)
		return notice(c, http.StatusForbidden, "This account has no access",
			fmt.Sprintf("You are %s on GitHub. Whoever runs this workbench can let you in with “host workbench allow %d”.", user.Login, user.ID))
	}
	if err := in.admit(ctx, c, user); err != nil {
		return err
	}
	in.Log.Info("signed in", "login", user.Login, "id", user.ID)
	http.Redirect(c, c.Request, in.base+localPath(attempt.Get("next")), http.StatusFound)
	return nil
}

// notice answers a browser that has come by a link, and so has no page of ours to show a refusal in.
func notice(c *bench.Call, status int, title, text string) error {
	c.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.Header().Set("Content-Security-Policy", webkit.Policy)
	c.WriteHeader(status)
	fmt.Fprintf(c, `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`+
		`<title>%[1]s</title><link rel="icon" href="/icon.svg"><link rel="stylesheet" href="/kit/kit.css"><link rel="stylesheet" href="/shell/shell.css">`+
		`<main class="gate"><div class="stack"><img class="logo" src="/icon.svg" alt=""><h1>%[1]s</h1><p class="hint">%s</p>`+
		`<a class="button" href="/">Back to the workbench</a></div></main>`, html.EscapeString(title), html.EscapeString(text))
	return nil
}
