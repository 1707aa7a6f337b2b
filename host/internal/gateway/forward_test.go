package gateway

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) {
	plugintest.Main(m, func() sdk.Plugin {
		return sdk.Plugin{Name: "echo", Kind: manifest.Service, Version: "1", Web: http.HandlerFunc(echo)}
	})
}

func echo(w http.ResponseWriter, r *http.Request) {
	switch path.Base(r.URL.Path) {
	case "panic":
		panic("a private cause")
	case "status":
		w.WriteHeader(http.StatusSwitchingProtocols)
	case "hang":
		fmt.Fprintln(w, "first")
		<-r.Context().Done()
	default:
		w.Header().Set("Set-Cookie", "a=b")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintln(w, r.Method, r.Host, r.URL, r.RemoteAddr)
		_ = r.Header.Write(w)
		_, _ = io.Copy(w, r.Body)
	}
}

func (f *fixture) pluginsWithRoutes() *registry.Catalog {
	bundled, installed := filepath.Join(f.home, "bundled"), filepath.Join(f.home, "installed")
	for dir, rest := range map[string]string{
		bundled + "/echo":    "kind = 'service'\nroutes = [{path = '/echo/'}, {path = '/echo/open', open = true, max_body_kb = 600}, {path = '/nested', nested_errors = true}, {path = '/', open = true}, {path = '/api/', manages = true, unmetered = 'reads'}]",
		bundled + "/chat":    "kind = 'channel'\nroutes = [{path = '/chat', open = true}]",
		bundled + "/metrics": "kind = 'service'\nrole = 'exporter'\nroutes = [{path = '/metrics', open = true}]",
		installed + "/third": "kind = 'service'\nroutes = [{path = '/third', open = true}]",
	} {
		text := fmt.Sprintf("name = %q\nversion = '1'\nprotocol = 1\nruntime = 'process'\nexec = ['run']\n%s", filepath.Base(dir), rest)
		f.must(errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/plugin.toml", []byte(text), 0o600), os.WriteFile(dir+"/run", nil, 0o700)))
	}
	sources := []registry.Source{{Dir: bundled, Bundled: true}, {Dir: installed, Home: f.home}}
	catalog := registry.Discover(sources, "")
	third := catalog.Find("third")
	f.must(catalog.Approve(third, third.Asks(), false))
	return registry.Discover(sources, "")
}

func TestRefusesBeforeStartingAPlugin(t *testing.T) {
	f := newFixture(t, "webhook_rate_limit_per_minute = 1\n[channels_config.chat]\nenabled = false")
	f.expect(401, `{"error":"this needs a token`, "GET /echo/x", "")
	f.expect(401, `{"error":{"code":"unauthorized","message":"this needs a token`, "GET /nested", "")
	f.expect(413, "64 KiB", "POST /echo/x", strings.Repeat("x", 64<<10+1), bearer)
	f.expect(429, "retry_after", "GET /echo/x", "", bearer)
	f.expect(413, "600 KiB", "POST /echo/open", strings.Repeat("x", 600<<10+1))
	f.expect(429, "retry_after", "POST /echo/open", "")
	f.expect(404, "channel chat", "POST /chat", "")
	f.expect(404, "observability.backend is metrics", "GET /metrics", "")
	for _, unclean := range []string{"/echo/open/../x", "/echo//open", "/echo/%2e%2e/pair", "/echo", "/chat/"} {
		f.expect(404, "no such route", "GET "+unclean, "", bearer)
	}
	if f.pluginCalls.Load() != 0 {
		t.Error("a plugin was called")
	}
	f.configure("[channels_config.chat]\n[observability]\nbackend = 'metrics'")
	f.expect(201, "POST", "POST /chat", "")
	f.expect(201, "GET", "GET /metrics", "")
}

func TestPassesARequestOnWithoutCredentials(t *testing.T) {
	f := newFixture(t, "")
	for _, target := range []string{"/echo/a%20b?c=d", "/echo/open"} {
		got := f.expect(201, "PUT localhost "+target+" 127.0.0.1:0\n", "PUT "+target, "\xff body", "Host: localhost", bearer,
			"X-Webhook-Secret: "+token, "X-Pairing-Code: "+token, "X-Signature: caf\xe9")
		if strings.Contains(got.text, token) || !strings.Contains(got.text, "X-Signature: caf") || !strings.HasSuffix(got.text, "\xff body") {
			t.Errorf("the plugin got %s", got.text)
		}
		if got.header.Get("Access-Control-Allow-Origin") != "" || got.header.Get("Set-Cookie") != "a=b" {
			t.Errorf("the caller got %v", got.header)
		}
	}
	f.expect(201, "Authorization: Bearer signed by its service", "POST /echo/open", "", "Authorization: Bearer signed by its service")
	large := strings.Repeat("0123456789", 60<<10)
	if got := f.call("POST /echo/open", large); !strings.HasSuffix(got.text, large) {
		t.Errorf("%d bytes came back", len(got.text))
	}
	got := f.expect(201, "", "GET /third", "", "Cookie: private=1")
	if strings.Contains(got.text, "private") || got.header.Get("Set-Cookie") != "" || !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("a third party got %s and sent %v", got.text, got.header)
	}
}

func TestAFailingPluginIsNoSuccess(t *testing.T) {
	f := newFixture(t, "")
	if got := f.expect(502, "host plugins logs echo", "GET /echo/panic", "", bearer); strings.Contains(got.text, "private") || got.header.Get("X-Should-Retry") != "false" {
		t.Errorf("got %s with %v", got.text, got.header)
	}
	f.expect(502, "", "GET /echo/status", "", bearer)

	response := f.open("GET /echo/hang", nil, bearer)
	defer response.Body.Close()
	body := bufio.NewReader(response.Body)
	if line, err := body.ReadString('\n'); line != "first\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	f.plugin().Kill()
	if _, err := io.ReadAll(body); err == nil {
		t.Error("half an answer ended like a whole one")
	}
}
