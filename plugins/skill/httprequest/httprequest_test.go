package httprequest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type object = map[string]any

func options(t *testing.T, requests *atomic.Int32) plugintest.Options {
	return webtest.Options(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Set-Cookie", "session=hunter2")
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case "/refused":
			http.Error(w, "no such field", http.StatusUnprocessableEntity)
		case "/dropped":
			panic(http.ErrAbortHandler)
		case "/silent":
			<-r.Context().Done()
		case "/long":
			_, _ = io.WriteString(w, strings.Repeat("x", 60_000))
		default:
			_, _ = fmt.Fprintf(w, "%s %s %s %s", r.Method, r.Header.Get("Content-Type"), r.Header.Get("X-Key"), body)
		}
	}), object{"allowed_domains": []string{"site.test"}, "max_response_size": 50_000, "timeout_secs": 30})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	plugintest.Tools(t, plugintest.Manifest(t, Plugin()), options(t, new(atomic.Int32)), plugintest.ToolCall{
		Tool: "http_request", Args: object{"url": "https://site.test", "method": "put", "headers": object{"x-key": "k"}, "body": `{"a":1}`},
		Want: `PUT application/json k {"a":1}`,
	})
}

func TestShowsTheAnswerAsItCame(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	p := plugintest.Start(t, options(t, &requests))
	webtest.Holds(t, p.Succeeds(t, "http_request", object{"url": "http://site.test/moved"}), "307 Temporary", "Location: /elsewhere", "Set-Cookie: [not shown]")
	p.Fails(t, "http_request", object{"url": "http://site.test/refused"}, "no such field")
	args := object{"url": "http://site.test/long", "method": "POST"}
	_, args["cursor"] = webtest.Split(p.Succeeds(t, "http_request", args))
	webtest.Holds(t, p.Succeeds(t, "http_request", args), "xxx\n[cut here, at the 50000 bytes")
	if requests.Load() != 3 {
		t.Errorf("%d requests were sent, want 3", requests.Load())
	}
}

func TestALostAnswerLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	plugintest.Start(t, options(t, new(atomic.Int32))).Fails(t, "http_request", object{"url": "http://site.test/dropped", "method": "POST"}, "took effect is unknown")
}

func TestGivesUpAfterItsTimeout(t *testing.T) {
	t.Parallel()
	brief := options(t, new(atomic.Int32))
	brief.Config = object{"allowed_domains": []string{"site.test"}, "timeout_secs": 1}
	plugintest.Start(t, brief).Fails(t, "http_request", object{"url": "http://site.test/silent"}, "took over 1s")
}

func TestRefusesBeforeSending(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	p := plugintest.Start(t, options(t, &requests))
	for want, args := range map[string]object{
		"not in http_request.allowed_domains": {"url": "http://other.test"},
		"not one of GET":                      {"method": "CONNECT"},
		"GET has no body":                     {"body": "a"},
		"the header Host":                     {"headers": object{"Host": "other.test"}},
		"the header X-HTTP-Method-Override":   {"headers": object{"X-HTTP-Method-Override": "DELETE"}},
		"invalid header":                      {"headers": object{"A": "b\r\nC: d"}},
		"no longer kept":                      {"method": "POST", "cursor": "abc-1"},
	} {
		if args["url"] == nil {
			args["url"] = "http://site.test"
		}
		p.Fails(t, "http_request", args, want)
	}
	if requests.Load() != 0 {
		t.Errorf("%d requests were sent", requests.Load())
	}
}

func BenchmarkRequest(b *testing.B) {
	for _, size := range []int{50_000, 5_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			body := []byte(strings.Repeat(`{"a":123},`, size/10))
			s := &skill{settings: settings{MaxResponseSize: size, TimeoutSecs: 30}}
			s.client = &http.Client{Transport: webtest.Guard(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }))}
			webtest.Measure(b, func() (string, error) {
				return s.request(b.Context(), webtest.Call(), arguments{URL: "http://site.test"})
			})
		})
	}
}
