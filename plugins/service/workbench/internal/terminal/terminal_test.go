package terminal_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

func TestDevicesShareATerminal(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	session := shell(s, "app", "")
	laptop, phone := join(t, s, session), join(t, s, session)
	phone.reports(map[string]int{"cols": 50, "rows": 12})
	phone.types("echo size $(stty size) $TERM\r")
	laptop.sees("size 12 50 xterm-256color")
	// One answer comes, however many are watching.
	laptop.types(`printf '\e[c'; read -rsd c reply; echo "heard ${reply:2}"` + "\r")
	phone.sees("heard ?1;2")
	_, _ = laptop.conn.CloseNow(), phone.conn.CloseNow()

	later := join(t, s, session)
	later.sees("heard ?1;2")
	later.types("echo $((6*7))\r")
	if later.sees("\n42\n"); later.host.Answers != "" {
		t.Errorf("a page that joined was made to answer %q", later.host.Answers)
	}
}

func TestAFloodStallsNobody(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	session := shell(s, "app", "")
	active, stalled := join(t, s, session), join(t, s, session)
	active.types("seq -f %070.0f 1e9\r")
	testkit.Await(t, "some megabytes were printed", func() bool {
		var page struct{ From int }
		s.Ann.Call(http.MethodGet, route(session, "/history"), nil, &page)
		return page.From > 40_000
	})
	active.types("\x03")
	active.types("echo calm $((6*7))\r")
	active.sees("calm 42")
	if stalled.sees("calm 42"); stalled.received > 1<<20 {
		t.Errorf("a page that was behind got %d bytes", stalled.received)
	}
}

func TestHistoryOutlastsTheServerAndNoProcessDoes(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	session := shell(s, "app", `seq 1200; nohup sleep 600 >/dev/null 2>&1 & echo "job $!."; wait`)
	job := regexp.MustCompile(`job (\d+)`).FindStringSubmatch(join(t, s, session).sees("."))[1]
	s.Restart()
	if stat, err := os.ReadFile("/proc/" + job + "/stat"); err == nil && !bytes.Contains(stat, []byte(") Z")) {
		t.Errorf("a job outlived the server: %s", stat)
	}
	join(t, s, session).sees("1200\njob " + job + ".\n[Ended]")

	var page struct {
		From int
		Text string
	}
	s.Ann.Call(http.MethodGet, route(session, "/history?before=600"), nil, &page)
	if page.From != 100 || !strings.HasPrefix(page.Text, "101\n") || !strings.HasSuffix(page.Text, "\n600\n") {
		t.Errorf("the page is %+v", page)
	}
	s.Ann.Call(http.MethodPost, "/api/sessions/"+session.ID+"/start", nil, nil)
	join(t, s, session).sees("job")
	export := s.Ann.Do(http.MethodGet, route(session, "/export"), nil).Body
	if !strings.HasPrefix(export, "# app\n\n    1\n    2\n") || !strings.Contains(export, "[Ended]\n    1\n") || strings.Count(export, "\n    1200\n") != 2 {
		t.Errorf("the export is %q", export)
	}
}

func TestHistoryOutlastsCleaningAndClearing(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	session := shell(s, "app", `seq 100; rm -r .cc-web; printf 'wiped\n\033[H\033[2J\033[3Jreset\n\033c'; locale charmap`)
	join(t, s, session).sees("[Finished]")
	export := s.Ann.Do(http.MethodGet, route(session, "/export"), nil).Body
	if !strings.Contains(export, "\n    1\n    2\n") || !strings.Contains(export, "100\n    wiped\n    reset\n    UTF-8\n") {
		t.Errorf("the export is %q", export)
	}
}

func TestLeavingTheAllowListEndsAnAccountsProcesses(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	anns, bobs := shell(s, "app", "cat"), s.Bob.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell", Dir: s.Folder("site"), Command: "cat"})
	changed := *s.Options.Settings
	changed.AllowedGitHubIDs = []int64{s.Bob.ID}
	if err := s.SignIn.Apply(&changed); err != nil {
		t.Fatal(err)
	}
	if err := s.Sessions.Start(t.Context(), s.Ann.User, anns); err == nil || s.Bob.State(bobs.ID) == bench.Ended {
		t.Errorf("starting hers gave %v, and his is %s", err, s.Bob.State(bobs.ID))
	}
	if err := s.SignIn.Apply(s.Options.Settings); err != nil || s.SignInAs(s.Ann.User).State(anns.ID) != bench.Ended {
		t.Errorf("hers ran on, or: %v", err)
	}
}

func TestStates(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	session := shell(s, "app", `printf '\a'; read -r; echo next; read -r; exit 3`)
	testkit.Await(t, "it waited", func() bool { return s.Ann.State(session.ID) == bench.Waiting })
	d := join(t, s, session)
	d.types("\r")
	if d.sees("next"); s.Ann.State(session.ID) != bench.Idle {
		t.Errorf("after a key it is %s", s.Ann.State(session.ID))
	}
	d.types("\r")
	if d.sees("[Ended with exit status 3]"); s.Ann.State(session.ID) != bench.Ended {
		t.Errorf("in the end it is %s", s.Ann.State(session.ID))
	}
}

func TestImages(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t)
	session := shell(s, "ann's app", "")
	var saved struct{ Text string }
	s.Ann.Call(http.MethodPost, route(session, "/image"), []byte("GIF89a, of a sort"), &saved)
	d := join(t, s, session)
	d.types("cat " + saved.Text + "\r")
	d.sees("GIF89a, of a sort")
	for code, body := range map[string]string{"empty_body": "", "unsupported_image_type": "<svg/>", "image_too_large": "GIF89a" + strings.Repeat("x", 10<<20)} {
		if answer := s.Ann.Do(http.MethodPost, route(session, "/image"), []byte(body)); answer.Code() != code {
			t.Errorf("want %s, got %s", code, answer.Body)
		}
	}
	s.Ann.Call(http.MethodDelete, "/api/sessions/"+session.ID, nil, nil)
	if left, err := os.ReadDir(filepath.Join(session.Dir, ".cc-web", "pasted")); err != nil || len(left) > 0 {
		t.Errorf("%v is left (%v)", left, err)
	}
}

// BenchmarkFlood types in 50 terminals in turn while another prints 100 MB, to one page that reads and one that doesn't.
// The heap includes that of the pages.
func BenchmarkFlood(b *testing.B) {
	s := benchtest.Start(b)
	var quiet []*device
	for range 50 {
		d := join(b, s, shell(s, "app", "echo ready; cat"))
		d.sees("ready")
		quiet = append(quiet, d)
	}
	line := []byte(strings.Repeat("0123456789", 8)[1:] + "\n")
	if err := os.WriteFile(filepath.Join(s.Folder("app"), "big"), bytes.Repeat(line, 100e6/len(line)), 0o600); err != nil {
		b.Fatal(err)
	}
	runtime.GC()
	b.SetBytes(100e6)
	var echoes []time.Duration
	var heap uint64
	for b.Loop() {
		loud := shell(s, "app", "cat big")
		join(b, s, loud)
		reader, done := join(b, s, loud), make(chan struct{})
		go func() {
			defer close(done)
			reader.sees("[Finished]")
		}()
		for flooding := true; flooding; {
			d, word, began := quiet[len(echoes)%len(quiet)], fmt.Sprintf("<%d>", len(echoes)), time.Now()
			d.types(word + "\r")
			d.sees(word + "\n" + word)
			echoes = append(echoes, time.Since(began))
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			heap = max(heap, memory.HeapInuse)
			select {
			case <-done:
				flooding = false
			case <-time.After(10 * time.Millisecond):
			}
		}
	}
	slices.Sort(echoes)
	b.ReportMetric(echoes[len(echoes)/2].Seconds()*1000, "echo-p50-ms")
	b.ReportMetric(echoes[len(echoes)*99/100].Seconds()*1000, "echo-p99-ms")
	b.ReportMetric(float64(heap)/(1<<20), "peak-heap-MiB")
}
