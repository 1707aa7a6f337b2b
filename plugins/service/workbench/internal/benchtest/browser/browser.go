// Package browser gives a test a tab of headless Chromium on a workbench.
// It needs the folder of xterm.js's packages in REEF_TEST_XTERM. With REEF_TEST_SHOTS, [Browser.Shoot] leaves pictures there.
package browser

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/reef/reef/internal/browsertest"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

// Browser is one tab. Whatever it logs as an error fails the test, as does a request to anything but its servers.
type Browser struct {
	*browsertest.Tab
	t   testing.TB
	ctx context.Context
}

// SignIn starts one, and signs in through the stand-in for GitHub. expected matches the ways in which requests may fail, such as "404|409".
func SignIn(t testing.TB, s *benchtest.Server, user bench.User, expected string) *Browser {
	t.Helper()
	b := start(t, s, regexp.MustCompile(`(Failed to load resource|WebSocket connection).*\b(401|`+cmp.Or(expected, "401")+`)`))
	b.Resize(1280, 800)
	s.GitHub.Next(user)
	b.Do(chromedp.Navigate(s.URL))
	b.Sees("Sign in with GitHub")
	b.Shoot("signin")
	b.Click("Sign in with GitHub")
	b.Until(`return count('.frame')`)
	return b
}

func start(t testing.TB, s *benchtest.Server, expected *regexp.Regexp) *Browser {
	t.Helper()
	if testkit.Need(t, "chromium"); s.Options.Settings.XtermDir == "" {
		testkit.Unavailable(t, "this needs REEF_TEST_XTERM as .ci/run sets it")
	}
	ctx, stop := browsertest.Chromium(
		chromedp.Flag("host-resolver-rules", "MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("ignore-certificate-errors-spki-list", keyDigest(t, s)),
		chromedp.Flag("blink-settings", "primaryPointerType=4,availablePointerTypes=4,primaryHoverType=2,availableHoverTypes=2"))
	t.Cleanup(stop)
	return &Browser{t: t, ctx: ctx, Tab: browsertest.Watch(ctx, t, browsertest.Rules{
		Own: []string{s.URL + "/", s.GitHub.URL + "/", "data:", "blob:"},
		Expected: func(text, url string) bool {
			// The page asks for features that are off, to learn that they are.
			probe := strings.Contains(text, "404") && strings.Contains(url, "/api/") && !strings.Contains(url, "/api/sessions")
			return probe || expected.MatchString(text)
		},
	})}
}

// keyDigest has Chromium trust this server alone.
func keyDigest(t testing.TB, s *benchtest.Server) string {
	encoded, err := os.ReadFile(filepath.Join(s.Bench.DataDir, "tls", "server.crt"))
	testkit.Must(t, err)
	block, _ := pem.Decode(encoded)
	certificate, err := x509.ParseCertificate(block.Bytes)
	testkit.Must(t, err)
	digest := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(digest[:])
}

// Shoot takes pictures of the page, narrow and wide, dark and light, if REEF_TEST_SHOTS names a folder.
func (b *Browser) Shoot(name string) {
	b.t.Helper()
	dir := os.Getenv("REEF_TEST_SHOTS")
	if dir == "" {
		return
	}
	for _, size := range []struct {
		name  string
		width int64
	}{{"narrow", 390}, {"wide", 1280}} {
		b.Resize(size.width, 800)
		for _, scheme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			testkit.Must(b.t, err)
			time.Sleep(700 * time.Millisecond) // A terminal takes its new size.
			shot, err := chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{})
			testkit.Must(b.t, err)
			testkit.Must(b.t, os.WriteFile(filepath.Join(dir, name+"-"+size.name+"-"+scheme+".png"), shot.Data, 0o600))
		}
	}
}

// Visit goes to a page, such as "usage" or "settings?section=general".
func (b *Browser) Visit(page string) {
	b.t.Helper()
	b.Until(`return location.hash = '#/' + args[0]`, page)
}
