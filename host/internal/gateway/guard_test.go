package gateway

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"pgregory.net/rapid"

	"github.com/reef/reef/host/internal/config"
)

func TestListensOnlyWhereAllowed(t *testing.T) {
	public := elsewhere{address: &net.TCPAddr{IP: net.IPv6unspecified, Port: 80}}
	const tunnel = "\n[tunnel]\nprovider = 'ngrok'"
	for name, c := range map[string]struct {
		settings  string
		inherited net.Listener
		refusal   string
	}{
		"by name":               {"host = 'localhost'", nil, ""},
		"public":                {"host = '0.0.0.0'", nil, "allow_public_bind true"},
		"public with a tunnel":  {"host = '[::]'" + tunnel, nil, "allow_public_bind true"},
		"inherited":             {"", public, "allow_public_bind true"},
		"inherited and allowed": {"allow_public_bind = true", public, ""},
		"inherited, not TCP":    {"", elsewhere{address: &net.UnixAddr{Name: "s"}}, "is not TCP"},
		"unpaired":              {"require_pairing = false", nil, ""},
		"unpaired and public":   {"require_pairing = false\nallow_public_bind = true", public, "require_pairing true"},
		"unpaired in a tunnel":  {"require_pairing = false" + tunnel, nil, "require_pairing true"},
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := Listen(newHome(t, c.settings).config.Load(), c.inherited)
			if err == nil {
				_ = listener.Close()
			}
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}

func TestAPublicGatewayFollowsTheConfig(t *testing.T) {
	f := newHome(t, "")
	g := &Gateway{Door: &Door{}, Host: f, Journal: f.journal, bound: netip.MustParseAddrPort("0.0.0.0:80")}
	for settings, want := range map[string]string{
		"allow_public_bind = false":                         "allow_public_bind has been turned off",
		"allow_public_bind = true\nrequire_pairing = false": "needs a token",
	} {
		f.configure(settings)
		w := httptest.NewRecorder()
		if g.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost/webhook", strings.NewReader(hello))); !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s gave %s", settings, w.Body)
		}
	}
}

func TestNamesTheFixForAPortInUse(t *testing.T) {
	f := newHome(t, "")
	cfg := f.config.Load()
	first, err := Listen(cfg, nil)
	f.must(err)
	defer first.Close()
	cfg.Gateway.Port = first.Addr().(*net.TCPAddr).Port
	if _, err := Listen(cfg, nil); err == nil || !strings.Contains(err.Error(), "host config set gateway.port") {
		t.Errorf("got %v", err)
	}
}

func TestChecksTheHost(t *testing.T) {
	f := newFixture(t, "allowed_hosts = ['*.home.example']")
	f.tunnel.Store("https://abc.tunnel.example/")
	for _, host := range []string{"localhost:1", "LOCALHOST.", "[::1]:80", "192.0.2.1", "pi.home.example:8443", "abc.tunnel.example"} {
		f.expect(200, "", "GET /health", "", "Host: "+host)
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example", "xhome.example", "*", ":80"} {
		f.expect(403, "allowed_hosts", "GET /health", "", "Host: "+host)
	}
}

func TestChecksTheOrigin(t *testing.T) {
	f := newFixture(t, "allowed_origins = ['https://App.example/']")
	for _, origin := range []string{"https://other.example", "null", "http://127.0.0.1:1", "http://app.example"} {
		f.expect(403, "allowed_origins", "POST /webhook", hello, bearer, "Origin: "+origin)
		f.expect(403, "allowed_origins", "OPTIONS /webhook", "", "Access-Control-Request-Method: POST", "Origin: "+origin)
	}
	f.expect(200, "", "POST /webhook", hello, bearer, "Origin: "+f.url)
	got := f.expect(204, "", "OPTIONS /webhook", "", "Origin: https://app.example", "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization")
	if got.header.Get("Access-Control-Allow-Origin") != "https://app.example" || got.header.Get("Access-Control-Allow-Headers") != "authorization" {
		t.Errorf("the preflight gave %v", got.header)
	}
}

func TestOnlyThisMachineNeedsNoToken(t *testing.T) {
	const settings = "require_pairing = false\nallowed_hosts = ['proxy.example']\n"
	f := newFixture(t, settings)
	f.expect(200, "re: hello", "POST /webhook", hello)
	f.expect(200, "re: hello", "POST /webhook", hello, "Authorization: Bearer any key, as clients insist on one")
	f.expect(403, "allowed_origins", "POST /webhook", hello, "Origin: https://other.example")
	for _, sign := range []string{"Host: proxy.example", "X-Forwarded-For: 127.0.0.1", "Forwarded: for=192.0.2.1", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
		f.expect(401, "needs a token", "POST /webhook", hello, sign)
		f.expect(200, "re: hello", "POST /webhook", hello, sign, bearer)
	}
	f.configure(settings + "[tunnel]\nprovider = 'ngrok'")
	f.expect(401, "needs a token", "POST /webhook", hello)
}

func TestHealthTellsStrangersLess(t *testing.T) {
	f := newFixture(t, "")
	const public = `"components":{"tunnel":{"last_error":null,"last_ok":null,"restart_count":2,"status":"ok","updated_at":"1970-01-01T00:01:00Z"}},"pid":7`
	f.expect(200, `{"paired":true,"require_pairing":true,"runtime":{`+public, "GET /health", "")
	f.expect(200, public, "GET /health", "", "Authorization: Bearer wrong")
	f.expect(200, `"detail":"https://private.example","last_error":"a private cause"`, "GET /health", "", bearer)
	f.expect(405, "takes GET", "POST /health", "")
	f.expect(404, "no such route", "GET /admin/paircode", "")
}

func TestLimitsTheBody(t *testing.T) {
	f := newFixture(t, "")
	exact := hello + strings.Repeat(" ", 64<<10-len(hello))
	f.expect(200, "re: hello", "POST /webhook", exact, bearer)
	f.expect(413, "max_body_kb", "POST /webhook", exact+" ", bearer)
	unsized := f.open("POST /webhook", io.MultiReader(strings.NewReader(exact+" ")), bearer)
	defer unsized.Body.Close()
	if unsized.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("a chunked body gave %s", unsized.Status)
	}
	f.configure("max_body_kb = 65")
	f.expect(200, "re: hello", "POST /webhook", exact+" ", bearer)
}

func TestLimitsEachClientsRate(t *testing.T) {
	f := newFixture(t, "webhook_rate_limit_per_minute = 2")
	for range 5 {
		f.expect(401, "", "POST /webhook", hello) // A stranger at the same address uses up nothing.
	}
	f.expect(200, "", "POST /webhook", hello, bearer)
	f.expect(200, "", "POST /webhook", hello, bearer)
	got := f.expect(429, "webhook_rate_limit_per_minute", "POST /webhook", hello, bearer)
	if wait, _ := got.json["retry_after"].(float64); wait < 1 || wait > 60 || got.header.Get("Retry-After") == "" {
		t.Errorf("the wait is %v, and the headers are %v", wait, got.header)
	}
	f.expect(200, "", "POST /webhook", hello, f.pair())
	f.configure("webhook_rate_limit_per_minute = 0")
	f.expect(200, "", "POST /webhook", hello, bearer)
}

func TestTrustsOnlyWhatTheProxyAdded(t *testing.T) {
	f := newFixture(t, "pair_rate_limit_per_minute = 1")
	f.expect(400, "X-Pairing-Code", "POST /pair", "", "X-Forwarded-For: 192.0.2.1")
	f.expect(429, "", "POST /pair", "", "X-Forwarded-For: 192.0.2.2")
	f.configure("pair_rate_limit_per_minute = 1\ntrust_forwarded_headers = true")
	f.expect(400, "", "POST /pair", "", "X-Forwarded-For: 192.0.2.2")
	f.expect(429, "", "POST /pair", "", "X-Forwarded-For: 192.0.2.3, 192.0.2.2")
	f.expect(400, "", "POST /pair", "", "X-Real-IP: 2001:db8::1")
	f.expect(429, "", "POST /pair", "", "X-Real-IP: 2001:db8::2")
}

func TestRatesKeepBoundedKeys(t *testing.T) {
	var r rates
	busy := r.of("busy", 3)
	for key := range strings.FieldsSeq("a b c d e") {
		if r.of(key, 3); r.of("busy", 3) != busy || r.windows.Len() > 3 {
			t.Fatalf("after %s the keys are %v", key, r.windows.Keys())
		}
	}
}

func TestNoMinuteExceedsTheLimit(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		limit, pauses := rapid.IntRange(1, 5).Draw(r, "limit"), rapid.SliceOf(rapid.IntRange(0, 40)).Draw(r, "pauses")
		synctest.Test(t, func(t *testing.T) {
			var (
				w     window
				taken []time.Time
			)
			for i, pause := range pauses {
				time.Sleep(time.Duration(pause) * time.Second)
				wait := w.take(limit, time.Minute)
				if time.Sleep(wait); wait > 0 && w.take(limit, time.Minute) > 0 {
					t.Fatalf("a wait of %s wasn't enough", wait)
				}
				taken = append(taken, time.Now())
				if i < limit && wait > 0 || i >= limit && time.Since(taken[i-limit]) < time.Minute {
					t.Fatalf("under a limit of %d it took %v", limit, taken)
				}
			}
		})
	})
}

func BenchmarkStart(b *testing.B) {
	cfg := &config.Config{}
	cfg.Gateway = config.Gateway{Host: "127.0.0.1", RequirePairing: true}
	closed, cancel := context.WithCancel(b.Context())
	cancel()
	for b.Loop() {
		listener, err := Listen(cfg, nil)
		if err != nil {
			b.Fatal(err)
		}
		finish, _ := (&Gateway{Log: hclog.NewNullLogger()}).Serve(closed, listener)
		finish(0)
	}
}

func TestARefusedHostGetsNoCORSHeaders(t *testing.T) {
	f := newFixture(t, "allowed_origins = ['https://chat.example']")
	if got := f.expect(403, "allowed_hosts", "GET /health", "", "Host: other.example", "Origin: https://chat.example"); got.header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("got %v", got.header)
	}
}
