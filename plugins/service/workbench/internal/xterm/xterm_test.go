package xterm_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

func TestPackagesAreCheckedAndKept(t *testing.T) {
	t.Parallel()
	var registry atomic.Value
	answer := func(handle http.HandlerFunc) { registry.Store(handle) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { registry.Load().(http.HandlerFunc)(w, r) }))
	t.Cleanup(server.Close)
	s := benchtest.Start(t, func(o *app.Options) { o.Settings.NPMRegistry, o.Settings.XtermDir = server.URL+"/", "" })
	expect := func(status int, text string) {
		t.Helper()
		if got := s.Ann.Do(http.MethodGet, "/xterm/xterm.css", nil); got.Status != status || !strings.Contains(got.Body, text) {
			t.Errorf("want %d with %q, got %d %.500s", status, text, got.Status, got.Body)
		}
	}

	answer(http.NotFound)
	expect(http.StatusBadGateway, "npm pack @xterm/xterm@6")
	answer(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("something else")) })
	expect(http.StatusBadGateway, "pinned SHA-512")

	packages := testkit.Folder(t, "REEF_TEST_XTERM", "the folder of xterm.js's packages, as .ci/run does")
	answer(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(packages, "xterm-"+path.Base(r.URL.Path)))
	})
	expect(http.StatusOK, ".xterm-screen")
	answer(http.NotFound)
	s.Restart()
	expect(http.StatusOK, ".xterm-screen")
}
