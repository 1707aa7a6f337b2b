package main

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/discord/discordtest"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		`{}`:                   "bot_token isn't set",
		`{"bot_token": "a b"}`: "bot_token has a character",
		`{"guild_id": "Cafe"}`: "guild_id must have only digits",
		`{"bot_token": "token", "api_url": "discord"}`:                              "api_url isn't a URL",
		`{"bot_token": "token", "api_url": "http://a.invalid", "http_proxy": "no"}`: "http_proxy isn't",
	} {
		p := plugin()
		err := json.Unmarshal([]byte(settings), p.Config)
		if err == nil {
			err = p.Start(t.Context(), sdk.Env{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", settings, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	f := newFixture(t, config{"bot_token": " Bot " + discordtest.Token + "\r\n", "guild_id": ""})
	check := func() (*reefv1.Account, error) { return f.client.Check(t.Context(), &reefv1.Empty{}) }
	if account, err := check(); err != nil || account.GetName() != "@reef" || len(account.GetWarnings()) > 0 || f.Count("IDENTIFY") > 0 {
		t.Errorf("got %v, %v", account, err)
	}
	f.Intercept("GET /users/@me/guilds", answer(http.StatusOK, "[]"))
	if account, _ := check(); !strings.Contains(strings.Join(account.GetWarnings(), ""), "client_id=100&scope=bot+applications.commands&permissions=70643622185984") {
		t.Errorf("got %v; want an invitation", account)
	}

	f.config["guild_id"], f.config["api_url"] = otherGuild, strings.TrimSuffix(f.URL, "api/v10")
	f.restart()
	if account, err := check(); !strings.Contains(strings.Join(account.GetWarnings(), ""), "correct guild_id") {
		t.Errorf("got %v, %v; want a warning of guild_id", account, err)
	}
	f.Set(discordtest.Rules{NoIntent: true})
	_, err := check()
	failtest.Is(t, err, unauthorized, "Message Content Intent")

	f.config["bot_token"] = "wrong"
	f.restart()
	_, err = check()
	failtest.Is(t, err, unauthorized, "Reset Token")
}

func TestTheProxyCarriesRequestsAndTheSocket(t *testing.T) {
	t.Run("http", func(t *testing.T) { testProxy(newFixture(t, nil), httptest.NewServer) })
	t.Run("https", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("SSL_CERT_FILE may have no effect here")
		}
		testProxy(newFixture(t, nil), httptest.NewTLSServer)
	})
}

func testProxy(f *fixture, serve func(http.Handler) *httptest.Server) {
	var requests, tunnels atomic.Int32
	proxy := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:p@ss")) || !strings.Contains(f.URL, r.Host):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			tunnels.Add(1)
			tunnel(w, r.Host)
		default:
			requests.Add(1)
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: &http.Transport{DisableKeepAlives: true}}).ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	if certificate := proxy.Certificate(); certificate != nil {
		file := filepath.Join(f.t.TempDir(), "ca.pem")
		testkit.Must(f.t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o600))
		f.command = []string{"env", "SSL_CERT_FILE=" + file, os.Args[0]}
	}
	f.config["http_proxy"], f.config["http_proxy_auth"] = proxy.URL, "me:p@ss"
	f.restart()
	f.listen()
	f.expectHeard(general)
	if requests.Load() == 0 || tunnels.Load() != 1 {
		f.t.Errorf("the proxy carried %d requests and %d sockets", requests.Load(), tunnels.Load())
	}
}

func tunnel(w http.ResponseWriter, to string) {
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near) }()
	_, _ = io.Copy(near, far)
}
