package websearch

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type object = map[string]any

const duckResult = `<div class="result web-result"><h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%%3A%%2F%%2Fa.test%%2F%%3Fq%%3D%d&amp;rut=x">Tea &amp; <b>cake</b></a></h2>
<a class="result__snippet" href="#">All about <b>tea</b></a></div>`

// services stands in for all four, and refuses what they would.
func services() http.Handler {
	mux := http.NewServeMux()
	answer := func(w http.ResponseWriter, status int, body string) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
	const results = `"results":[{"title":"Tea & cake","url":"https://a.test/?q=1","content":"All about tea"}]`
	mux.HandleFunc("GET /html/", func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, map[string]string{
			"tea & cake":   `<div id="links"><div class="result result--ad"><a class="result__a" href="https://ad.test">Buy</a></div>` + fmt.Sprintf(duckResult+duckResult, 1, 2),
			"'!important'": `<div id="links"><div class="no-results">No results.</div></div>`,
			"robot":        `<form id="challenge-form"></form>`,
		}[r.FormValue("q")])
	})
	mux.HandleFunc("GET /res/v1/web/search", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Subscription-Token") != "good":
			answer(w, http.StatusUnprocessableEntity, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID","detail":"The token is invalid."}}`)
		case r.FormValue("q") == "tea & cake" && r.FormValue("count") == "1":
			answer(w, http.StatusOK, `{"type":"search","web":{"results":[{"title":"Tea &amp; cake","url":"https://a.test/?q=1","description":"All about <strong>tea</strong>"}]}}`)
		default:
			answer(w, http.StatusOK, `{"type":"search"}`)
		}
	})
	mux.HandleFunc("POST /search", func(w http.ResponseWriter, r *http.Request) {
		var body object
		if _ = json.NewDecoder(r.Body).Decode(&body); r.Header.Get("Authorization") != "Bearer good" || body["query"] != "tea & cake" || body["max_results"] != 1.0 {
			answer(w, http.StatusUnauthorized, `{"detail":{"error":"Unauthorized: wrong"}}`)
		} else {
			answer(w, http.StatusOK, "{"+results+"}")
		}
	})
	mux.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("format") != "json" || r.FormValue("q") == "html only":
			answer(w, http.StatusForbidden, "")
		case r.FormValue("q") == "tea & cake":
			answer(w, http.StatusOK, "{"+results+"}")
		default:
			answer(w, http.StatusOK, `{"results":[],"unresponsive_engines":[["bing","timeout"]]}`)
		}
	})
	return mux
}

func options(t *testing.T, provider, address, key string) plugintest.Options {
	return webtest.Options(t, services(), object{
		"provider": provider, "api_url": address, "brave_api_key": key, "tavily_api_key": key, "max_results": 1, "timeout_secs": 30,
	})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	plugintest.Tools(t, plugintest.Manifest(t, Plugin()), options(t, "duckduckgo", "https://site.test", ""),
		plugintest.ToolCall{Tool: "web_search", Args: object{"query": "tea & cake"}, Want: "1. Tea & cake"})
}

func TestEachProvider(t *testing.T) {
	t.Parallel()
	private := httptest.NewServer(services())
	defer private.Close()
	const site, found = "https://site.test", "1. Tea & cake\nhttps://a.test/?q=1\nAll about tea"
	for _, test := range []struct{ provider, address, key, query, want, failure string }{
		{"DuckDuckGo", site + "/html/", "", "tea &\ncake", found, ""},
		{"duckduckgo", site, "", "!important", "No results.", ""},
		{"duckduckgo", site, "", "robot", "", "proof that a person"},
		{"duckduckgo", site, "", "a blank page", "", "didn't answer as its API does"},
		{"duckduckgo", "https://stopped.test", "", "tea", "", "the policy says no"},
		{"brave", site, "good", "tea & cake", found, ""},
		{"brave", site, "good", "nothing", "No results.", ""},
		{"brave", site, "good", strings.Repeat("a ", 51), "", "50 words"},
		{"brave", site, "wrong", "tea", "", "422: The token is invalid"},
		{"brave", site, "", "tea", "", "host secrets set web_search.brave_api_key"},
		{"tavily", site, "good", "tea & cake", found, ""},
		{"tavily", site, "wrong", "tea", "", "401: Unauthorized: ***"},
		{"searxng", private.URL + "/search", "", "tea & cake", found, ""},
		{"searxng", site, "", "html only", "", "search.formats"},
		{"searxng", site, "", "down", "", `["bing","timeout"]`},
		{"searxng", "", "", "tea", "", "host config set web_search.api_url"},
		{"altavista", site, "", "tea", "", "duckduckgo, brave, tavily or searxng"},
	} {
		p, args := plugintest.Start(t, options(t, test.provider, test.address, test.key)), object{"query": test.query}
		if test.failure != "" {
			p.Fails(t, "web_search", args, test.failure)
		} else if got := p.Succeeds(t, "web_search", args); got != test.want {
			t.Errorf("%v: got %q", test, got)
		}
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, count := range []int{30, 3000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var page []byte
			for i := range count {
				page = fmt.Appendf(page, duckResult, i)
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) }))
			defer server.Close()
			s := &skill{settings: settings{Provider: "duckduckgo", APIURL: server.URL, MaxResults: 5, TimeoutSecs: 30}}
			_ = s.start(b.Context(), sdk.Env{})
			webtest.Measure(b, func() (string, error) { return s.search(b.Context(), webtest.Call(), arguments{Query: "tea"}) })
		})
	}
}
