package app_test

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

// open are the only routes that need no sign-in.
var open = []string{"GET /{name...}", "GET /ca.crt", "GET /auth/github/login", "GET /auth/github/callback", "POST /auth/logout"}

// common are the paths whose last wildcard names nothing that is one account's. Any other wildcard but {session}
// and {project} fails the tests until it is here, or in [own].
var common = []string{"/{name...}", "/xterm/{name}", "/api/profiles/{id}", "/api/deploy-targets/{target}"}

// own are the paths whose last wildcard is looked up only in the caller's session, or among the caller's things.
var own = []string{"/api/sessions/{session}/chat/messages/{message}", "/api/git-tokens/{host}"}

var wildcard = regexp.MustCompile(`\{[^}$]+\}`)

func unknownWildcards(pattern string) (unknown []string) {
	_, path, _ := strings.Cut(pattern, " ")
	for _, at := range wildcard.FindAllStringIndex(path, -1) {
		if name := path[at[0]:at[1]]; name != "{session}" && name != "{project}" && !slices.Contains(slices.Concat(common, own), path[:at[1]]) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// things are what one account has.
type things struct {
	sessions []bench.Session
	project  string
	// private are words that no answer to another account may have.
	private []string
}

func wholeWorkbench(t *testing.T) *benchtest.Server {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert, func(o *app.Options) { o.Settings.Containers.DeployTargets = true })
	keepAlive(s.Ann)
	keepAlive(s.Bob)
	return s
}

// keepAlive spares hundreds of handshakes.
func keepAlive(a *benchtest.Account) *benchtest.Account {
	a.Client.Transport.(*http.Transport).DisableKeepAlives = false
	return a
}

func furnish(t *testing.T, s *benchtest.Server, a *benchtest.Account) (has things) {
	name := "private-to-" + a.Login
	has.private = []string{name}
	for _, kind := range []bench.Kind{bench.Terminal, bench.Chat} {
		session := a.Create(bench.Session{Kind: kind, Runtime: "shell", Name: name, Command: name, Dir: s.Folder(a.Login)})
		has.sessions, has.private = append(has.sessions, session), append(has.private, session.ID)
	}
	a.Call(http.MethodPut, "/api/tabs", map[string]any{"order": has.private[1:]}, nil)
	a.Call(http.MethodPut, "/api/git-tokens", map[string]string{"host": name + ".example", "token": "token"}, nil)
	var project struct{ ID string }
	a.Call(http.MethodPost, "/api/projects", map[string]string{"name": name}, &project)
	testkit.Await(t, "the project ran", func() bool {
		return strings.Contains(a.Do(http.MethodGet, "/api/projects/"+project.ID, nil).Body, `"running"`)
	})
	has.project, has.private = project.ID, append(has.private, project.ID)
	return has
}

func fill(pattern, session, project string) (method, path string) {
	method, path, _ = strings.Cut(strings.NewReplacer("{session}", session, "{project}", project, "{$}", "").Replace(pattern), " ")
	return method, wildcard.ReplaceAllString(path, "x")
}

func TestEachWildcardAndOpenRouteIsKnown(t *testing.T) {
	for _, route := range wholeWorkbench(t).Routes {
		if unknown := unknownWildcards(route.Pattern); len(unknown) > 0 {
			t.Errorf("%s has %s; show that it names nothing of another account's, and list it", route.Pattern, unknown)
		}
		if method, _, _ := strings.Cut(route.Pattern, " "); strings.Contains(method, "/") {
			t.Errorf("%s has no method", route.Pattern)
		}
		if (route.Access == bench.Anyone) != slices.Contains(open, route.Pattern) {
			t.Errorf("%s is open to anyone: %t", route.Pattern, route.Access == bench.Anyone)
		}
	}
	for _, pattern := range []string{"GET /api/drafts/{draft}", "GET /api/sessions/{id}", "GET /api/sessions/{session}/new/{thing}"} {
		if len(unknownWildcards(pattern)) != 1 {
			t.Errorf("%s would pass", pattern)
		}
	}
}

func TestEveryRouteAppliesTheRules(t *testing.T) {
	s := wholeWorkbench(t)
	anns, stranger := furnish(t, s, s.Ann), keepAlive(s.Stranger())
	for _, route := range s.Routes {
		method, path := fill(route.Pattern, anns.sessions[0].ID, anns.project)
		expect := func(who, code string, answer benchtest.Answer) {
			if answer.Code() != code {
				t.Errorf("%s gave %s %d %s", route.Pattern, who, answer.Status, answer.Body)
			}
		}
		if route.Access != bench.Anyone {
			expect("a stranger", "authentication_required", stranger.Do(method, path, nil))
			expect("a made-up cookie", "authentication_required", stranger.Do(method, path, nil, "Cookie", "__Host-workbench=101"))
		}
		if route.Access == bench.InstallerOnly {
			expect("the second account", "not_installer", s.Bob.Do(method, path, nil))
		}
		expect("another site's socket", "cross_origin", s.Ann.Do(method, path, nil, "Origin", "https://localhost:1", "Connection", "Upgrade", "Upgrade", "websocket"))
		if method != http.MethodGet {
			expect("another site", "cross_origin", s.Ann.Do(method, path, nil, "Origin", "https://example.com"))
			expect("a sibling site", "cross_origin", s.Ann.Do(method, path, nil, "Sec-Fetch-Site", "same-site"))
		}
	}
}

// The installer is no exception, so each account is tried against the other.
func TestAnothersThingsAreAnsweredAsMissing(t *testing.T) {
	s := wholeWorkbench(t)
	for owner, other := range map[*benchtest.Account]*benchtest.Account{s.Ann: s.Bob, s.Bob: s.Ann} {
		has, tried := furnish(t, s, owner), 0
		owned := func() (all string) {
			for _, list := range []string{"sessions", "projects", "git-tokens"} {
				all += owner.Do(http.MethodGet, "/api/"+list, nil).Body
			}
			return all
		}
		before := owned()
		same := func(what string, theirs, missing benchtest.Answer) {
			theirs.Header.Del("Date")
			missing.Header.Del("Date")
			if tried++; !reflect.DeepEqual(theirs, missing) || theirs.Code() != "not_found" && theirs.Code() != "not_installer" {
				t.Errorf("%s gave %s\n%+v, and for a missing one\n%+v", what, other.Login, theirs, missing)
			}
		}
		for _, session := range has.sessions {
			for _, route := range s.Routes {
				if strings.Contains(route.Pattern, "{session}") || strings.Contains(route.Pattern, "{project}") {
					method, theirs := fill(route.Pattern, session.ID, has.project)
					_, missing := fill(route.Pattern, "missing", "missing")
					same(route.Pattern, other.Do(method, theirs, struct{}{}), other.Do(method, missing, struct{}{}))
				}
			}
			create := func(wanted bench.Session) benchtest.Answer {
				wanted.Kind = bench.Terminal
				return other.Do(http.MethodPost, "/api/sessions", wanted)
			}
			same("a parent", create(bench.Session{Parent: session.ID}), create(bench.Session{Parent: "missing"}))
			same("a project", create(bench.Session{Project: has.project}), create(bench.Session{Project: "missing"}))
		}
		same("folders", other.Do(http.MethodGet, "/api/folders?project="+has.project, nil), other.Do(http.MethodGet, "/api/folders?project=missing", nil))
		other.Do(http.MethodDelete, "/api/git-tokens/"+has.private[0]+".example", nil)
		if after := owned(); after != before || tried < 15 {
			t.Errorf("after %d tries, its things went from\n%s to\n%s", tried, before, after)
		}
	}
}

func TestListsShowNothingOfAnothers(t *testing.T) {
	s := wholeWorkbench(t)
	anns := furnish(t, s, s.Ann)
	furnish(t, s, s.Bob)
	s.Bob.Call(http.MethodPut, "/api/tabs", map[string]any{"order": anns.private, "splits": anns.private}, nil)
	var shownToAnn strings.Builder
	for _, route := range s.Routes {
		if method, path := fill(route.Pattern, "missing", "missing"); method == http.MethodGet && route.Access != bench.Anyone {
			path += "?q=private&scope=everyone&user=101&owner=101&session=" + anns.sessions[0].ID
			shown := firstAnswer(t, s.Bob, s.URL+path)
			for _, word := range append(anns.private, s.Ann.Email) {
				if strings.Contains(shown, word) {
					t.Errorf("%s shows bob %q: %s", route.Pattern, word, shown)
				}
			}
			shownToAnn.WriteString(firstAnswer(t, s.Ann, s.URL+path))
		}
	}
	for _, word := range anns.private {
		if !strings.Contains(shownToAnn.String(), word) {
			t.Errorf("no list shows ann her own %q, so none could have shown it to bob", word)
		}
	}
}

// firstAnswer doesn't wait for the end of a stream.
func firstAnswer(t *testing.T, a *benchtest.Account, url string) string {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	response, err := a.Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		first := make([]byte, 64<<10)
		n, _ := response.Body.Read(first)
		return string(first[:n])
	}
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
