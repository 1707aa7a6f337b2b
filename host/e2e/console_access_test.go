package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/reef/reef/internal/testkit"
)

// behindSpritz serves a gateway under /i/tide as Spritz's proxy does. It takes off the prefix and Authorization, and has Host name the gateway.
func (d *daemon) behindSpritz() *httptest.Server {
	gateway, err := url.Parse(d.URL)
	d.must(err)
	mux := http.NewServeMux()
	proxy := http.StripPrefix("/i/tide", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(gateway)
		r.SetXForwarded()
		r.Out.Header.Del("Authorization")
		r.Out.Header.Set("X-Forwarded-User", "ann")
	}})
	mux.Handle("/i/tide", proxy)
	mux.Handle("/i/tide/", proxy)
	server := httptest.NewServer(fullDuplex(mux))
	d.Cleanup(server.Close)
	return server
}

func TestConsoleSignsInUnderAPrefix(t *testing.T) {
	f := newFixture(t, "", says("Hello from *behind*."))
	d := f.daemon()
	proxy := d.behindSpritz()
	b := f.browser(proxy.URL+"/i", "401|403")
	b.Do(chromedp.Navigate(proxy.URL + "/i/tide#/memory"))
	b.Enter("Pairing code or token", "000000")
	b.Click("Sign in")
	b.Sees("wrong, used or expired")
	code := f.matches(f.host("gateway", "get-paircode"), `^(\d{3})(\d{3})`)
	b.Enter("Pairing code or token", " "+code[1]+" "+code[2])
	b.Press("Enter")
	b.Sees("Nothing is remembered yet")
	b.Until(`return location.pathname === '/i/tide/console/' && Object.keys(localStorage).every((key) => key.includes('/i/tide/'))`)
	b.Click("Chat")
	b.say("Hi")
	b.Sees("Hello from behind.")

	b.Click("Sign out")
	b.Sees("Sign in to Reef")
	f.matches(f.host("gateway", "clients"), "No client is paired")

	b.Enter("Pairing code or token", d.gatewayToken())
	b.Click("Sign in")
	b.Sees("Hello from behind.")
	f.host("gateway", "revoke", f.matches(f.host("gateway", "clients"), `\b[0-9a-f]{12}\b`)[0])
	b.Sees("Sign in to Reef")

	// A proxy that vouches for its user makes a token needless.
	f.addConfig("[gateway]\ntrusted_proxies = ['127.0.0.1']\nauth = {mode = 'trusted-proxy', trusted_proxy = {user_header = 'X-Forwarded-User', allow_loopback = true}}\n")
	d.awaitConfig(`mode\W+trusted-proxy`)
	b.Do(chromedp.Reload())
	b.Sees("Hello from behind.")
}

func TestConsoleStartsFromNothing(t *testing.T) {
	f := newFixture(t, "", says("At your service."))
	f.write(filepath.Join(f.home, ".reef", "config.toml"), "gateway.port = 0\n")
	opener := filepath.Join(f.home, "opener")
	f.write(opener, "#!/bin/sh\necho \"$@\" > \"$0.new\" && mv \"$0.new\" \"$0.args\"\n")
	f.must(os.Chmod(opener, 0o700))
	command := f.start("env", "BROWSER="+opener, filepath.Join(bin, "host"), "console")
	gateway := command.logs(`Running gateway (http://\S+)`)[1]

	var args []byte
	testkit.Eventually(func() bool {
		args, _ = os.ReadFile(opener + ".args")
		return len(args) > 0
	})
	file := f.matches(string(args), `^file://(.*/reef-console-\d+\.html)\n$`)[1]
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the file with the code: %v, %v", info, err)
	}
	b := f.browser(gateway, "400")
	b.Do(chromedp.Navigate("file://" + file))
	b.Click("Choose a provider")
	b.Until(`return !location.href.includes('pair') && !navigation.entries().some((entry) => entry.url.includes('pair'))`)
	if !testkit.Eventually(func() bool { _, err := os.Stat(file); return err != nil }) {
		t.Error("the file with the code is still there")
	}

	b.Choose("Provider", "Another OpenAI-compatible service")
	b.Enter("Address", f.model.URL)
	b.Click("Test the connection")
	b.Sees("It offers 1 model")
	b.Click("Save")
	b.Sees("What can you do?")
	b.say("Hello")
	b.Sees("At your service.")

	b.Do(chromedp.Navigate("about:blank"))
	command.kill() // This waits for all that holds its output, as its daemon does.
	f.matches(f.host("status"), "not running")
}

func TestConsoleWithoutPairing(t *testing.T) {
	f := newFixture(t, "gateway.require_pairing = false\n")
	d := f.daemon()
	b := f.browser(d.URL, "401")
	b.Do(chromedp.Navigate(d.URL + "/console#/settings?name=agent"))
	b.Enter("Max tool iterations", "12")
	b.Click("Save")
	b.Enter("Pairing code or token", d.gatewayToken())
	b.Click("Sign in")
	b.saves()
	b.fileHas("config.toml", "max_tool_iterations = 12")

	f.matches(d.askGateway("POST", "/console/qr", "a-link"), `^200 .PNG`)
	f.matches(d.askGateway("GET", "/console/main.js", "", "If-None-Match", b.Until(`
		if (!('tag' in window)) window.tag = '', fetch('main.js').then((r) => window.tag = r.headers.get('ETag').slice(1, -1));
		return tag`)), `^304`)
}
