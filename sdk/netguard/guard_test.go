package netguard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"pgregory.net/rapid"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/plugintest/webproxy"
)

// public is only ever named to a proxy of the test's own.
const public = "93.184.215.14"

type resolver func(host string) string

func (r resolver) LookupNetIP(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
	for address := range strings.FieldsSeq(r(host)) {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, nil
}

func names(host string) string {
	return map[string]string{"web.test": public, "inner.test": "127.0.0.1", "mixed.test": public + " 127.0.0.1"}[host]
}

func guard(t *testing.T, proxy string, lookUp resolver, blocked ...string) *Guard {
	g, err := New("web", []string{"*"}, blocked)
	if err != nil {
		t.Fatal(err)
	}
	g.Router.Dialer.Resolver, g.Router.Proxy = lookUp, nil
	if proxy != "" {
		g.Router.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	}
	return g
}

type policy struct{ sdk.HostClient }

func (policy) ClearUrl(_ context.Context, req *reefv1.UrlRequest, _ ...grpc.CallOption) (*reefv1.Empty, error) { //nolint:revive // It is the protocol's name.
	if strings.HasSuffix(req.GetUrl(), "/stopped") {
		return nil, errors.New("the policy says no")
	}
	return &reefv1.Empty{}, nil
}

// get returns the body or the error.
func get(t *testing.T, g *Guard, address string) string {
	response, err := g.Client(t.Context(), policy{}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func site(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/loop" {
		http.Redirect(w, r, "/loop", http.StatusFound)
	} else if r.URL.Path == "/cookie" && len(r.Cookies()) == 0 {
		w.Header().Set("Set-Cookie", "seen=1")
		http.Redirect(w, r, "/cookie", http.StatusFound)
	} else if to := r.FormValue("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
	} else {
		_, _ = fmt.Fprint(w, "hello from ", r.Host, r.Referer())
	}
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestEntriesAsPeopleWriteThem(t *testing.T) {
	g, err := New("web", []string{
		" HTTPS://Example.COM/docs?x=1 ", "*.wild.test", ".dot.test", "port.test:8443", "Bücher.test.", "path.test/a://b", public, "[2606:2800::1]:443",
	}, []string{"http://Ads.example.com/"})
	if err != nil {
		t.Fatal(err)
	}
	for want, hosts := range map[string]string{
		"<nil>": "example.com EXAMPLE.com. a.b.example.com wild.test a.wild.test dot.test port.test xn--bcher-kva.test www.BÜCHER.test path.test " +
			public + " ::ffff:" + public + " 2606:2800:0::1",
		"not in web.allowed_domains": "notexample.com example.com.evil.test bucher.test",
		"in web.blocked_domains":     "ads.example.com x.ADS.example.com. ａｄｓ。example.com",
		"private address":            "localhost a.localhost. printer printer.local 127.0.0.1 127.1 0x7f.0.0.1 2130706433 0177.0.0.1 １２７.０.０.１ ::1 ::ffff:7f00:1",
		"not a host's name":          "a/b.example.com a%00.example.com",
	} {
		for host := range strings.FieldsSeq(hosts) {
			expect(t, host, fmt.Sprint(g.CheckHost(host)), want)
		}
	}
	for _, entry := range []string{"", "a.test, b.test", "api.*.test", "*example.com", "https://", "93.184.0.0/16"} {
		_, err := New("web", nil, []string{entry})
		expect(t, entry, fmt.Sprint(err), "web.blocked_domains")
	}
	g, _ = New("web", nil, nil)
	expect(t, "no entry", fmt.Sprint(g.CheckHost("example.com")), "allows nothing")
}

func TestAnEntryCoversOnlyItsDomain(t *testing.T) {
	label := rapid.StringMatching(`[a-cA-Cü]{1,5}`)
	rapid.Check(t, func(t *rapid.T) {
		domain, other := label.Draw(t, "domain")+".test", label.Draw(t, "other")
		entry := rapid.SampledFrom([]string{"%s", "https://%s/a/b", "*.%s", "%s.:80"}).Draw(t, "form")
		g, err := New("web", []string{fmt.Sprintf(entry, domain)}, nil)
		if err != nil || g.CheckHost(domain) != nil || g.CheckHost(other+"."+domain) != nil || g.CheckHost(other+domain) == nil || g.CheckHost(domain+"."+other) == nil {
			t.Fatal("misjudged", err)
		}
	})
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	var dialled atomic.Bool
	inner := httptest.NewUnstartedServer(http.NotFoundHandler())
	inner.Config.ConnState = func(net.Conn, http.ConnState) { dialled.Store(true) }
	inner.Start()
	defer inner.Close()
	_, port, _ := net.SplitHostPort(inner.Listener.Addr().String())
	for _, proxy := range []string{"", inner.URL, "socks5://127.0.0.1:" + port, "socks5h://127.0.0.1:" + port} {
		hosts := []string{"127.0.0.1", "LOCALHOST.", "0x7f.1", "[::ffff:127.0.0.1]"}
		if !strings.HasPrefix(proxy, "socks5h") {
			hosts = append(hosts, "inner.test")
		}
		g := guard(t, proxy, names)
		for _, host := range hosts {
			expect(t, proxy+" "+host, get(t, g, "http://"+host+":"+port), "private address")
			_, err := g.Router.Dial(t.Context(), "https", host+":"+port)
			expect(t, proxy+" "+host, fmt.Sprint(err), "private address")
		}
	}
	expect(t, "mixed", fmt.Sprint(guard(t, "", names).Router.Check(t.Context(), &url.URL{Host: "mixed.test"})), "private address")
	if dialled.Load() {
		t.Error("a private address was dialled")
	}
}

func TestConnectsToTheAddressThatItChecked(t *testing.T) {
	proxy := webproxy.Start(t)
	proxy.Serve(public, http.HandlerFunc(site))
	var lookups atomic.Int32
	g := guard(t, strings.Replace(proxy.URL, "socks5h", "socks5", 1), func(string) string {
		if lookups.Add(1) > 1 {
			return "127.0.0.1"
		}
		return public
	})
	expect(t, "first", get(t, g, "http://web.test"), "hello from web.test")
	expect(t, "second", get(t, g, "http://web.test"), "private address")
	if asked := proxy.Asked(); !slices.Equal(asked, []string{public + ":80"}) {
		t.Errorf("the proxy was asked for %v", asked)
	}
}

func TestEveryRedirectIsJudged(t *testing.T) {
	proxy := webproxy.Start(t)
	proxy.Serve("web.test", http.HandlerFunc(site))
	proxy.Serve("xn--bcher-kva.test", http.HandlerFunc(site))
	g := guard(t, proxy.URL, func(host string) string { t.Error("with socks5h, it looked up", host); return "" }, "ads.test")
	for to, want := range map[string]string{
		"http://BÜCHER.test/": "hello from xn--bcher-kva.test", "/stopped": "the policy says no", "/loop": "more than 10 times", "/cookie": "hello",
		"http://ads.test/": "blocked_domains", "http://localhost/": "private address", "file:///x": "http or https", "http://gone.test": "can't be reached",
	} {
		expect(t, to, get(t, g, "http://web.test/?to="+url.QueryEscape(to)), want)
	}
}

func TestThroughAnHTTPProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic YW5uOnB3":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			_, _ = fmt.Fprint(w, "forwarded ", r.RequestURI)
		default:
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\ngreeting from ", r.Host)
			_ = conn.Close()
		}
	}))
	defer proxy.Close()
	g := guard(t, strings.Replace(proxy.URL, "//", "//ann:pw@", 1), names)
	expect(t, "plain", get(t, g, "http://web.test/a"), "forwarded http://web.test/a")
	expect(t, "no lookup", get(t, g, "http://unknown.test/"), "only a socks5h proxy")
	conn, err := g.Dial(t.Context(), "https", "web.test:443")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	greeting, _ := io.ReadAll(conn)
	expect(t, "tunnel", string(greeting), "greeting from web.test:443")
	_, err = guard(t, proxy.URL, names).Dial(t.Context(), "https", "web.test:443")
	expect(t, "no password", fmt.Sprint(err), "the proxy answered 407")
}
