package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// fullDuplex keeps net/http from closing a request's body as the answer begins. A proxy that is still reading it would drop the answer.
func fullDuplex(proxy http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
}

// proxyTo passes every request on to the scripted model, whose name no resolver knows, and counts them.
func (f *fixture) proxyTo() (address string, served *atomic.Int32) {
	model, err := url.Parse(f.model.URL)
	f.must(err)
	served = &atomic.Int32{}
	forward := fullDuplex(httputil.NewSingleHostReverseProxy(model))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		forward.ServeHTTP(w, r)
	}))
	f.Cleanup(proxy.Close)
	return strings.TrimPrefix(proxy.URL, "http://"), served
}

func TestPluginsFollowTheProxyTable(t *testing.T) {
	f := newFixture(t, "", says("one"), says("two"), calls("shell", "command", "echo via=$HTTPS_PROXY."), says("three"))
	first, byFirst := f.proxyTo()
	second, bySecond := f.proxyTo()
	f.write(filepath.Join(f.home, ".reef", "config.toml"), "default_provider = 'custom:http://model.test'\ndefault_model = 'scripted'\n"+
		"[proxy]\nenabled = true\nall_proxy = '"+first+"'\nscope = 'services'\nservices = ['provider.compatible', 'channel.pigeon']")
	f.matches(f.host("config", "validate"), `proxy.services names "channel.pigeon"`)
	d := f.daemon()
	f.matches(f.host("agent", "-m", "Hello"), "one")

	f.host("config", "set", "proxy.http_proxy", "http://"+second)
	testkit.Eventually(func() bool { return strings.Count(d.log(), "Config loaded") == 2 })
	f.matches(f.host("agent", "-m", "Hello"), "two")
	if byFirst.Load() != 1 || bySecond.Load() != 1 {
		t.Errorf("the proxies served %d and %d requests, want one each", byFirst.Load(), bySecond.Load())
	}

	refusal, _ := f.command("config", "set", "proxy.services", "[]").CombinedOutput()
	f.matches(string(refusal), "nothing would use the proxy")
	f.host("config", "set", "proxy.scope", "environment")
	f.host("agent", "-m", "Hello")
	f.matches(f.lastMessage(), `via=\.`) // It has no network.
	out, _ := f.command("config", "set", "proxy.all_proxy", "ftp://"+first).CombinedOutput()
	f.matches(string(out), "must be an http, https, socks5 or socks5h URL")
}
