// Package browser gives a test headless Chromium on a workbench, to use as a person would: by labels, with the mouse and the keyboard.
// It needs the folder of xterm.js's packages in REEF_TEST_XTERM. With REEF_TEST_SHOTS, [Browser.Shoot] leaves pictures there.
package browser

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

const patience = time.Minute

// Browser is one tab. Whatever it logs as an error fails the test, as does a request to anything but its servers.
type Browser struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

// SignIn starts one, and signs in through the stand-in for GitHub. expected matches the ways in which requests may fail, such as "404|409".
func SignIn(t testing.TB, s *benchtest.Server, user bench.User, expected string) *Browser {
	t.Helper()
	b := start(t, s)
	b.watch(regexp.MustCompile(`(Failed to load resource|WebSocket connection).*\b(401|`+cmp.Or(expected, "401")+`)`), s.URL+"/", s.GitHub.URL+"/", "data:", "blob:")
	b.Resize(1280, 800)
	s.GitHub.Next(user)
	b.Do(chromedp.Navigate(s.URL))
	b.Sees("Sign in with GitHub")
	b.Shoot("signin")
	b.Click("Sign in with GitHub")
	b.Until(`return count('.frame')`)
	return b
}

func start(t testing.TB, s *benchtest.Server) *Browser {
	t.Helper()
	b := &Browser{t: t}
	program, _ := exec.LookPath("chromium")
	if program == "" || s.Options.Settings.XtermDir == "" {
		const need = "this needs chromium, and REEF_TEST_XTERM as .ci/run sets it"
		if os.Getenv("CI") == "true" {
			t.Fatal(need)
		}
		t.Skip(need)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.StartTimeout(2*patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("ignore-certificate-errors-spki-list", b.keyDigest(s)), chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("blink-settings", "primaryPointerType=4,availablePointerTypes=4,primaryHoverType=2,availableHoverTypes=2"))...)
	ctx, cancel := chromedp.NewContext(allocator)
	b.ctx = ctx
	t.Cleanup(func() {
		b.mu.Lock()
		if len(b.complaints) > 0 {
			t.Errorf("the browser complained:\n%s", strings.Join(b.complaints, "\n"))
		}
		b.mu.Unlock()
		cancel()
		release()
	})
	return b
}

// keyDigest has Chromium trust this server alone.
func (b *Browser) keyDigest(s *benchtest.Server) string {
	encoded, err := os.ReadFile(filepath.Join(s.Bench.DataDir, "tls", "server.crt"))
	b.must(err)
	block, _ := pem.Decode(encoded)
	certificate, err := x509.ParseCertificate(block.Bytes)
	b.must(err)
	digest := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return base64.StdEncoding.EncodeToString(digest[:])
}

func (b *Browser) watch(expected *regexp.Regexp, own ...string) {
	messages, requests := chromedp.Console(b.ctx), chromedp.Events(b.ctx, network.RequestWillBeSent)
	go func() {
		for message, err := range messages {
			// The page asks for features that are off, to learn that they are.
			probe := strings.Contains(message.Text, "404") && strings.Contains(message.URL, "/api/") && !strings.Contains(message.URL, "/api/sessions")
			if err == nil && (message.IsException() || message.Type == "error") && !expected.MatchString(message.Text) && !probe {
				b.complain(fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
			}
		}
	}()
	go func() {
		for sent, err := range requests {
			if err == nil && !slices.ContainsFunc(own, func(start string) bool { return strings.HasPrefix(sent.Request.URL, start) }) {
				b.complain("it asked for " + sent.Request.URL)
			}
		}
	}()
}

func (b *Browser) complain(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.complaints = append(b.complaints, text)
}

func (b *Browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Do takes any of chromedp's steps.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.must(chromedp.Do(ctx, steps...))
}

// Resize is in CSS pixels.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(width, height))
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
			b.must(err)
			time.Sleep(700 * time.Millisecond) // A terminal takes its new size.
			shot, err := chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{})
			b.must(err)
			b.must(os.WriteFile(filepath.Join(dir, name+"-"+size.name+"-"+scheme+".png"), shot.Data, 0o600))
		}
	}
}
