package app_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

func TestPlainHTTPIsSentToHTTPSOnTheSamePort(t *testing.T) {
	s := wholeWorkbench(t)
	plain := benchtest.Visit(t, strings.Replace(s.URL, "https", "http", 1), nil)
	plain.Client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if answer := plain.Do(http.MethodPost, "/api/tabs?a=1", nil); answer.Status != 308 || answer.Header.Get("Location") != s.URL+"/api/tabs?a=1" {
		t.Errorf("it got %+v", answer)
	}
	authority, _ := os.ReadFile(filepath.Join(s.Bench.DataDir, "tls", "ca.crt"))
	if answer := s.Stranger().Do(http.MethodGet, "/ca.crt", nil); answer.Body != string(authority) || answer.Header.Get("Content-Type") != "application/x-x509-ca-cert" {
		t.Errorf("/ca.crt is %+v", answer)
	}
}

func TestLimits(t *testing.T) {
	s := wholeWorkbench(t)
	large := `{"order":["` + strings.Repeat("a", 1<<20) + `"]}`
	// Over HTTP/1, a refusal closes the connection under a client that is still sending. Browsers speak HTTP/2.
	s.Ann.Client.Transport = &http.Transport{TLSClientConfig: benchtest.Trusting(t, s.Bench.DataDir), ForceAttemptHTTP2: true}
	for _, body := range []io.Reader{strings.NewReader(large), io.MultiReader(strings.NewReader(large))} {
		if answer := s.Ann.Do(http.MethodPut, "/api/tabs", body); answer.Code() != "too_large" {
			t.Errorf("a large body got %d %s", answer.Status, answer.Body)
		}
	}
	stranger := keepAlive(s.Stranger())
	for tries := 0; stranger.Do(http.MethodGet, "/auth/github/callback", nil).Code() != "rate_limited"; tries++ {
		if tries > 1000 {
			t.Fatal("sign-ins are never slowed")
		}
	}
	s.Ann.Call(http.MethodGet, "/api/auth/me", nil, nil)
}

func TestTheDataDirectoryIsPrivateAndHasOneServer(t *testing.T) {
	s := wholeWorkbench(t)
	s.Ann.Create(bench.Session{Kind: bench.Chat})
	for name, want := range map[string]os.FileMode{".": 0o700, "app.sqlite": 0o600, "app.sqlite-wal": 0o600, "tls/ca.key": 0o600, "tls/server.key": 0o600, store.LeaseDir: 0o700} {
		if info, err := os.Stat(filepath.Join(s.Bench.DataDir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if _, err := app.New(t.Context(), s.Options); !errors.Is(err, store.ErrInUse) {
		t.Errorf("a second server got %v", err)
	}
	s.Ann.Call(http.MethodGet, "/api/auth/me", nil, nil)
}

func TestItStaysOnLoopbackUntilSomeoneCanSignIn(t *testing.T) {
	s := wholeWorkbench(t)
	s.Stop()
	s.Options.Settings.Bind, s.Options.Settings.AllowedGitHubIDs = "", nil
	ctx, stop := context.WithCancel(t.Context())
	a, err := app.New(ctx, s.Options)
	if stop(); err != nil || !a.Address.IP.IsLoopback() {
		t.Fatalf("%+v, %v", a, err)
	}
	if err := a.Run(); err != nil {
		t.Fatal(err)
	}
}
