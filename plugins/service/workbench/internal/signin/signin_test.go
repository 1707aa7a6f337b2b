package signin_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
)

const login = "/auth/github/login"

// start adds a socket whose handler never looks at its context.
func start(t *testing.T) *benchtest.Server {
	t.Parallel()
	return benchtest.Start(t, func(o *app.Options) {
		o.Extend = func(a *app.App) {
			a.Routes = append(a.Routes, bench.Route{Pattern: "GET /api/echo", Handle: func(c *bench.Call) error {
				conn, err := websocket.Accept(c, c.Request, nil)
				for err == nil {
					if _, _, err = conn.Read(context.Background()); err == nil {
						err = conn.Write(context.Background(), websocket.MessageText, nil)
					}
				}
				return err
			}})
		}
	})
}

func apply(t *testing.T, s *benchtest.Server, change func(*settings.Settings)) {
	t.Helper()
	changed := *s.Options.Settings
	change(&changed)
	if err := s.SignIn.Apply(&changed); err != nil {
		t.Fatal(err)
	}
}

func me(a *benchtest.Account) benchtest.Answer { return a.Do(http.MethodGet, "/api/auth/me", nil) }

func awaitClose(t *testing.T, conn *websocket.Conn) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, _, err := conn.Read(ctx); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("the socket stayed open: %v", err)
	}
}

func TestTheFirstAccountIsTheInstallerAndCookiesAreStoredHashed(t *testing.T) {
	s := start(t)
	if want := (bench.User{ID: 101, Login: "ann", Name: "Ann", Email: "ann@example.com", Installer: true}); s.Ann.User != want || s.Bob.Installer {
		t.Errorf("ann is %+v, and bob %+v", s.Ann.User, s.Bob.User)
	}
	address, _ := url.Parse(s.URL)
	cookies := s.Ann.Client.Jar.Cookies(address)
	var stored string
	if err := s.Bench.DB.QueryRow("SELECT hash FROM sign_ins WHERE owner = 101").Scan(&stored); err != nil || len(cookies) != 1 {
		t.Fatal(err, cookies)
	}
	if answer := s.Stranger().Do(http.MethodGet, "/api/auth/me", nil, "Cookie", cookies[0].Name+"="+stored); answer.Status != 401 {
		t.Errorf("what the database holds signs one in: %+v", answer)
	}
	if renamed := s.SignInAs(bench.User{ID: 101, Login: "anne"}); !renamed.Installer || renamed.Login != "anne" {
		t.Errorf("with a new login she is %+v", renamed.User)
	}
}

func TestASignInLastsFromItsLastUse(t *testing.T) {
	s := start(t)
	if _, err := s.Bench.DB.Exec("UPDATE sign_ins SET expires_at = iif(owner = 101, ?, 1)", time.Now().Add(time.Hour).UnixMilli()); err != nil {
		t.Fatal(err)
	}
	if cookie := me(s.Ann).Header.Get("Set-Cookie"); !strings.Contains(cookie, "Max-Age=2592000; HttpOnly; Secure; SameSite=Lax") {
		t.Errorf("ann's cookie is renewed as %q", cookie)
	}
	if answer := me(s.Bob); answer.Status != 401 {
		t.Errorf("bob's expired cookie got %+v", answer)
	}
}

func TestRefusals(t *testing.T) {
	for name, test := range map[string]struct {
		user   bench.User
		change func(*settings.Settings)
		path   string
		status int
		says   string
	}{
		"an unlisted id with a listed login": {bench.User{ID: 7, Login: "ann"}, func(*settings.Settings) {}, login, 403, "allow 7"},
		"markup in a login":                  {bench.User{ID: 7, Login: "<b>"}, func(*settings.Settings) {}, login, 403, "&lt;b&gt;"},
		"anyone, beside a list":              {bench.User{ID: 7, Login: "cy"}, func(s *settings.Settings) { s.AllowAnyGitHubUser = true }, login, 403, "no access"},
		"an empty list":                      {bench.User{ID: 101, Login: "ann"}, func(s *settings.Settings) { s.AllowedGitHubIDs = nil }, login, 503, "--setup"},
		"a wrong secret":                     {bench.User{ID: 101, Login: "ann"}, func(s *settings.Settings) { s.GitHubClientSecret = "x" }, login, 502, "log says why"},
		"a callback that it didn't begin":    {bench.User{}, func(*settings.Settings) {}, "/auth/github/callback?code=x&state=", 400, "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			apply(t, s, test.change)
			s.GitHub.Next(test.user)
			browser := s.Stranger()
			if answer := browser.Do(http.MethodGet, test.path, nil); answer.Status != test.status || !strings.Contains(answer.Body, test.says) || me(browser).Status != 401 {
				t.Errorf("it got %d %s", answer.Status, answer.Body)
			}
		})
	}
}

func TestACodeIsGoodOnlyInTheBrowserThatAskedForIt(t *testing.T) {
	s := start(t)
	begin := func(a *benchtest.Account) *url.URL {
		a.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
			if r.URL.Query().Has("code") {
				return http.ErrUseLastResponse
			}
			return nil
		}
		back, _ := url.Parse(a.Do(http.MethodGet, login, nil).Header.Get("Location"))
		return back
	}
	first, second := s.Stranger(), s.Stranger()
	theirs, own := begin(first), begin(second)
	if answer := second.Do(http.MethodGet, theirs.RequestURI(), nil); answer.Status != 400 {
		t.Errorf("another's state got %d", answer.Status)
	}
	mixed := own.Path + "?state=" + own.Query().Get("state") + "&code=" + theirs.Query().Get("code")
	if answer := second.Do(http.MethodGet, mixed, nil); answer.Status != 502 || me(second).Status != 401 {
		t.Errorf("another's code got %d", answer.Status)
	}
}

func TestItComesBackOnlyToItsOwnPages(t *testing.T) {
	s := start(t)
	for next, want := range map[string]string{"/?a=1#b": "/?a=1#b", "//example.com": "/", `/\example.com`: "/", "@example.com": "/", "/\t/example.com": "/"} {
		// It begins at another of the server's names.
		browser := benchtest.Visit(t, "https://"+s.Address.String(), benchtest.Trusting(t, s.Bench.DataDir))
		browser.Client.CheckRedirect = func(_ *http.Request, via []*http.Request) error {
			if via[len(via)-1].URL.Query().Has("code") {
				return http.ErrUseLastResponse
			}
			return nil
		}
		if got := browser.Do(http.MethodGet, login+"?next="+url.QueryEscape(next), nil).Header.Get("Location"); got != s.URL+want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestRemovingAnIDEndsItsSignInsAndSockets(t *testing.T) {
	s := start(t)
	anns, bobs := s.Ann.Dial("/api/echo"), s.Bob.Dial("/api/echo")
	apply(t, s, func(s *settings.Settings) { s.AllowedGitHubIDs = []int64{202} })
	awaitClose(t, anns)
	_ = bobs.Write(t.Context(), websocket.MessageText, nil)
	if _, _, err := bobs.Read(t.Context()); err != nil || !strings.Contains(me(s.Bob).Body, `"installer":true`) {
		t.Errorf("bob's socket: %v; he is %s", err, me(s.Bob).Body)
	}
	apply(t, s, func(*settings.Settings) {})
	if answer := me(s.Ann); answer.Status != 401 {
		t.Errorf("listed again, her old cookie got %+v", answer)
	}
}

func TestSigningOutEndsThatBrowserAlone(t *testing.T) {
	s := start(t)
	address, _ := url.Parse(s.URL)
	phone, socket, cookies := s.SignInAs(s.Ann.User), s.Ann.Dial("/api/echo"), s.Ann.Client.Jar.Cookies(address)
	s.Ann.Call(http.MethodPost, "/auth/logout", nil, nil)
	awaitClose(t, socket)
	if s.Ann.Client.Jar.SetCookies(address, cookies); me(s.Ann).Status != 401 || me(phone).Status != 200 {
		t.Errorf("the old cookie got %d, and her phone %d", me(s.Ann).Status, me(phone).Status)
	}
}
