package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func TestNamesAreValidDistinctAndSteady(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	names := rapid.SliceOfDistinct(rapid.OneOf(rapid.String(), rapid.StringMatching(`[a_. -]{0,3}`), rapid.StringMatching(`a{60,70}.`)), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		servers, tools := names.Draw(t, "servers"), names.Draw(t, "tools")
		seen := map[string]bool{}
		for _, prefix := range fit(servers, maxPrefix, tidyServer) {
			limit := maxName - len(prefix+separator)
			fitted := fit(tools, limit, tidyTool)
			if slices.Reverse(tools); !maps.Equal(fitted, fit(tools, limit, tidyTool)) {
				t.Fatal("the names depend on their order")
			}
			for _, tool := range fitted {
				name := prefix + separator + tool
				if before, _, _ := strings.Cut(name, separator); !valid.MatchString(name) || seen[name] || before != prefix {
					t.Fatalf("%q is invalid, taken or ambiguous", name)
				}
				seen[name] = true
			}
		}
		if len(seen) != len(servers)*len(tools) {
			t.Fatal("a name was lost")
		}
	})
}

func newHandler(result *mcp.CallToolResult) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "get", InputSchema: map[string]any{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result, nil })
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func start(t *testing.T, servers ...entry) *plugintest.Process {
	return plugintest.Start(t, plugintest.Options{Config: settings{Enabled: new(true), Servers: servers}})
}

func TestContentIsDescribed(t *testing.T) {
	for want, result := range map[string]*mcp.CallToolResult{
		"hello\n[audio: audio/wav, 3 bytes, not shown]\n[resource a:b]\ninside": {Content: []mcp.Content{
			&mcp.TextContent{Text: "hello"}, &mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("abc")},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "a:b", Text: "inside"}},
		}},
		`{"n":1}`: {StructuredContent: map[string]any{"n": 1}},
	} {
		process := start(t, entry{Name: "s", URL: serve(t, newHandler(result)).URL})
		if got := process.Succeeds(t, "s__get", map[string]any{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARestartedServerCostsNoCall(t *testing.T) {
	var handler atomic.Value
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().(http.Handler).ServeHTTP(w, r) }))
	process := start(t, entry{Name: "s", URL: server.URL})
	for _, want := range []string{"first", "second"} {
		handler.Store(newHandler(&mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: want}}}))
		if got := process.Succeeds(t, "s__get", map[string]any{}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRemoteProblemsNameTheFixAndNoSecret(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	refusing := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	dropping := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for want, server := range map[string]*httptest.Server{
		"if you trust that, make it the `url`":   serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)),
		"check the credentials in its `headers`": refusing,
		"check that it runs":                     dropping,
	} {
		for _, transport := range []string{"http", "sse"} {
			process := start(t, entry{Name: "s", Transport: transport, URL: server.URL + "/?key=hunter2", Headers: map[string]string{"X-Key": "hunter2"}})
			list, err := reefv1.NewToolsClient(process).List(t.Context(), &reefv1.Empty{})
			if got := strings.Join(list.GetProblems(), "\n"); err != nil || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
				t.Errorf("%s: got %q, %v; want %q", transport, got, err, want)
			}
		}
	}
}

func TestAClientsServersGiveWayToTheConfig(t *testing.T) {
	const (
		offered = `[{"name": "a b", "argv": ["x"]}, {"name": "a_b", "argv": ["x"]}, {"name": "own", "argv": ["x"], "network": true}]`
		servers = `"servers": [{"name": "a b", "command": "y"}]`
	)
	for configured, want := range map[string]string{
		`{"enabled": true, ` + servers + `}`:              "own false;",
		`{"enabled": false}`:                              "",
		`{"clients": {"network": true}, ` + servers + `}`: "a b true;a_b true;own true;",
	} {
		var box toolbox
		if err := json.Unmarshal([]byte(`{"offered": `+offered+`, "configured": `+configured+`}`), &box.settings); err != nil || box.start(t.Context(), sdk.Env{}) != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range box.servers {
			got = append(got, fmt.Sprintf("%s %t;", s.Name, s.Network))
		}
		if strings.Join(got, "") != want {
			t.Errorf("with %s, the servers are %q", configured, got)
		}
	}
}
