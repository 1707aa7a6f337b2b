package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/plugins/skill/composio/composiotest"
	"github.com/reef/reef/sdk/plugintest/webproxy"
)

// webFixture is a home whose only web is a proxy's.
type webFixture struct {
	*fixture
	proxy *webproxy.Proxy
}

func newWebFixture(t *testing.T, config string) *webFixture {
	return &webFixture{newFixture(t, config), webproxy.Start(t)}
}

// run returns a command's output, whether it succeeds or not.
func (f *webFixture) run(args ...string) string {
	cmd := f.command(args...)
	cmd.Env = append(cmd.Env, f.proxy.Env()...)
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// use has the model call a tool, and returns what it is told.
func (f *webFixture) use(tool string, pairs ...string) string {
	f.Helper()
	f.model.Add(calls(tool, pairs...), says("done"))
	f.matches(f.run("agent", "-m", "Go"), "done")
	return f.lastMessage()
}

func TestANewConfigSearchesAndFetches(t *testing.T) {
	f := newWebFixture(t, "")
	f.must(os.Remove(filepath.Join(f.home, ".reef", "config.toml")))
	f.host("config", "set", "default_provider", "custom:"+f.model.URL)
	f.host("config", "set", "default_model", "scripted")
	if out := f.host("config", "validate"); strings.Contains(out, "web_") {
		t.Error(out)
	}
	f.proxy.Serve("html.duckduckgo.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `<a class="result__a" href="https://tea.test/">About %s</a>`, r.FormValue("q"))
	}))
	f.proxy.Serve("tea.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		_, _ = io.WriteString(w, `<html><nav>Menu</nav><h1>Tea</h1><a href="/green">Green</a>`)
	}))
	f.matches(f.use("web_search", "query", "tea"), `1\. About tea\nhttps://tea.test/`)
	f.matches(f.use("web_fetch", "url", "https://tea.test/"), `\n# Tea\n\n\[Green\]\(https://tea.test/green\)`)
	f.matches(f.use("http_request", "url", "https://tea.test/"), "host config set http_request.enabled true")

	f.host("estop", "--domain", "bank.test")
	f.matches(f.use("web_fetch", "url", "https://tea.test/?to=https://bank.test/"), "emergency stop blocks bank.test")
	f.matches(f.use("web_fetch", "url", "https://tea.test/?to="+f.model.URL), "private address")
	if slices.Contains(f.proxy.Asked(), "bank.test:443") {
		t.Error("a stopped domain was asked for")
	}
}

func TestOnlyGetAndHeadRead(t *testing.T) {
	f := newWebFixture(t, "autonomy.level = 'read_only'\n[http_request]\nenabled = true\nallowed_domains = ['HTTPS://api.test/v1']")
	var changes atomic.Int32
	f.proxy.Serve("api.test", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			changes.Add(1)
		}
	}))
	f.matches(f.use("http_request", "url", "https://api.test/"), "200 OK")
	f.matches(f.use("http_request", "url", "https://api.test/", "method", "DELETE"), "read_only")
	f.use("http_request", "url", "https://api.test/", "Method", "DELETE") // Go's JSON would take that for method.
	f.host("config", "set", "autonomy.level", "full")
	f.matches(f.use("http_request", "url", "https://api.test/", "method", "DELETE"), "200 OK")
	if changes.Load() != 1 {
		t.Errorf("%d changes were sent, want the last one only", changes.Load())
	}
}

func TestAPrivateSearchServiceIsUnderThePolicy(t *testing.T) {
	searx := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"results":[{"title":"Found","url":"https://a.test"}]}`)
	}))
	t.Cleanup(searx.Close)
	f := newWebFixture(t, fmt.Sprintf("[web_search]\nenabled = true\nprovider = 'searxng'\napi_url = %q", searx.URL))
	f.matches(f.use("web_search", "query", "tea"), "1. Found")
	f.host("config", "set", "autonomy.always_ask", "web_search_tool")
	f.matches(f.use("web_search", "query", "tea"), "always_ask lists web_search")
	f.host("estop", "--level", "network-kill")
	f.matches(f.use("web_search", "query", "tea"), "cut the network")
}

func TestNewsReadsTheOwnersFeeds(t *testing.T) {
	f := newWebFixture(t, "user_timezone = 'Asia/Tokyo'\n[news]\nenabled = true\nfeeds = ['daily.test']")
	f.proxy.Serve("daily.test", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<rss><item><title>Rain</title><pubDate>Tue, 02 Jan 2024 01:00:00 GMT</pubDate></item></rss>")
	}))
	f.matches(f.use("news"), `1\. Rain \(daily.test, 2024-01-02 10:00 JST\)`)
}

func TestAMemberCantUseTheOwnersComposioAccount(t *testing.T) {
	composio := &composiotest.Server{}
	server := httptest.NewServer(composio)
	t.Cleanup(server.Close)
	f := newFixture(t, fmt.Sprintf("autonomy.level = 'full'\n[composio]\nenable = false\napi_key = %q\napi_url = %q", composiotest.Key, server.URL))
	f.host("config", "set", "composio.enabled", "true")
	s := f.service()
	use := func(who policy.Who, pairs ...string) string {
		f.model.Add(calls("composio", pairs...), says("done"))
		f.ask(s, who, "Go", nil)
		return f.lastMessage()
	}
	f.matches(use(policy.AtTerminal, "action", "connect", "app", "gmail"), "https://connect.test/ca_1")
	composio.SignIn()
	f.matches(use(policy.Remote, "action", "execute", "tool_slug", "GMAIL_ECHO"), `"ca_1","user_id":"default"`)
	f.matches(use(member, "action", "execute", "tool_slug", "GMAIL_ECHO", "connected_account_id", "ca_1"), "not an active gmail account of this person")
}
