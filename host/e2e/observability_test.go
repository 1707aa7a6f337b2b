package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

func (d *daemon) scrape() (status int, page string) {
	d.Helper()
	request, err := http.NewRequestWithContext(d.Context(), http.MethodGet, d.URL+"/metrics", nil)
	d.must(err)
	response, err := http.DefaultClient.Do(request)
	d.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	d.must(err)
	return response.StatusCode, string(body)
}

func (d *daemon) awaitMetric(pattern string) {
	d.Helper()
	var page string
	testkit.Eventually(func() bool {
		_, page = d.scrape()
		return regexp.MustCompile(pattern).MatchString(page)
	})
	d.matches(page, pattern)
}

func TestMetricsAreServedOnlyWhileTheyAreTheBackend(t *testing.T) {
	f := newFixture(t, "", calls("get_current_time"), says("one"), says("two"))
	d := f.daemon("--log-level", "debug")
	if status, _ := d.scrape(); status != http.StatusNotFound || strings.Contains(d.log(), "reef-prometheus") {
		t.Fatalf("with no backend, /metrics gave %d or started the exporter", status)
	}
	f.host("config", "set", "observability.backend", "prometheus")
	d.logs(`Running exporter prometheus`)
	f.host("agent", "-m", "hi")
	d.awaitMetric(`reef_tool_call_duration_seconds_count{outcome="ok",tool="get_current_time"} 1`)

	// Other changes leave the counts as they are.
	f.host("plugins", "disable", "git")
	f.host("agent", "-m", "again")
	d.awaitMetric(`reef_turn_duration_seconds_count{outcome="ok",source="terminal"} 2`)
	d.stop()
}

func TestTracesReachTheCollectorBeforeTheDaemonEnds(t *testing.T) {
	var mu sync.Mutex
	received := map[string]string{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		received[r.URL.Path] += string(body)
	}))
	t.Cleanup(collector.Close)
	f := newFixture(t, fmt.Sprintf("[observability]\nbackend = 'otlp'\notel_endpoint = %q\notel_service_name = 'kitchen'", collector.URL),
		calls("file_read", "path", "private.txt"), says("private answer"))
	d := f.daemon()
	f.host("agent", "-m", "private question")
	d.stop()

	mu.Lock()
	defer mu.Unlock()
	f.matches(received["/v1/traces"], `(?s)kitchen.*chat scripted.*execute_tool file_read.*invoke_agent`)
	f.matches(received["/v1/metrics"], `gen_ai.client.operation.duration`)
	if strings.Contains(fmt.Sprint(received), "private") {
		t.Errorf("the collector got what was said: %q", received)
	}
}
