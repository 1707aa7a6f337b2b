package tasks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"google.golang.org/grpc"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/codinglink"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// owner is Reef, as far as reports go.
type owner struct {
	sdk.ControlClient
	told chan string
}

func (o owner) SendToChannel(_ context.Context, m *reefv1.ChannelMessage, _ ...grpc.CallOption) (*reefv1.Empty, error) {
	o.told <- m.GetText()
	return &reefv1.Empty{}, nil
}

func TestTasks(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	expect := func(text, pattern string) string {
		t.Helper()
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Fatalf("%s doesn't match:\n%s", pattern, text)
		}
		return text
	}
	reef, home := owner{told: make(chan string, 10)}, t.TempDir()
	s := benchtest.Start(t, func(o *app.Options) { o.Control, o.ReefHome = reef, home })
	t.Chdir(filepath.Join(home, "data", codinglink.Plugin))
	must(os.MkdirAll(filepath.Join(s.Home, ".local", "bin"), 0o700))
	must(os.WriteFile(filepath.Join(s.Home, ".local", "bin", "kimi"), []byte("#!/bin/sh\nexec sleep 600\n"), 0o700))
	must(os.WriteFile(filepath.Join(s.Home, ".local", "bin", "omp"), []byte("#!/bin/sh\necho 'no ```model```' >&2; exit 1\n"), 0o700))
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", codinglink.Socket)
	}}}
	send := func(action string, asked codinglink.Request) string {
		token, _ := os.ReadFile(codinglink.Token)
		body, _ := json.Marshal(asked)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://workbench/"+action, bytes.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+string(token))
		response, err := client.Do(request)
		must(err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return string(text)
	}
	report := func() string {
		testkit.Await(t, "the owner is told", func() bool { return len(reef.told) > 0 })
		return <-reef.told
	}

	link := filepath.Join(s.Base, "link")
	must(os.Symlink(s.Folder("one"), link))
	start := codinglink.Request{Runtime: "kimi", Folder: "link", Text: "tidy up"}
	start.Approved = expect(send(codinglink.Start, start), `Folder: ".*/one"`)
	must(os.Remove(link))
	must(os.Symlink(s.Folder("two"), link))
	expect(send(codinglink.Start, start), "nothing was done")
	expect(send(codinglink.Start, codinglink.Request{Runtime: "kimi", Folder: s.Home, Text: "x"}), "outside")
	expect(send(codinglink.Start, codinglink.Request{Runtime: "shell", Text: "x"}), "needs the command")
	own := s.Ann.Create(bench.Session{Kind: bench.Chat, Runtime: "kimi", Dir: link})
	expect(send(codinglink.Say, codinglink.Request{Task: own.ID, Text: "x"}), "no such task")
	expect(send(codinglink.Status, codinglink.Request{}), "The latest tasks: 0")

	start.Folder = "one"
	expect(send(codinglink.Start, start), "under way")
	s.Restart()
	expect(report(), "^Kimi's task `tidy up`: It was cut off")

	// What has been reported as over doesn't run at the next start, and a message that is dropped is reported.
	id := regexp.MustCompile(`Task (\S+),`).FindStringSubmatch(send(codinglink.Status, codinglink.Request{}))[1]
	for _, drop := range []string{"/chat/stop", "/end"} {
		say := codinglink.Request{Task: id, Text: "go on"}
		say.Approved = send(codinglink.Say, say)
		expect(send(codinglink.Say, say), "under way")
		expect(s.Ann.Do(http.MethodGet, "/api/sessions/"+id+"/chat", nil).Body, `"queue":\[{[^}]*"go on"[^}]*}\]`)
		s.Ann.Call(http.MethodPost, "/api/sessions/"+id+drop, nil, nil)
		expect(report(), "(?s)It was stopped.*hadn't begun")
		expect(s.Ann.Do(http.MethodGet, "/api/sessions/"+id+"/chat", nil).Body, `"queue":\[\]`)
	}

	failing := codinglink.Request{Runtime: "omp", Folder: "one", Text: "fail"}
	failing.Approved = send(codinglink.Start, failing)
	expect(send(codinglink.Start, failing), "under way")
	expect(report(), "(?s)It has failed.\n\n````\n.*no ```model```\n````\n")

	must(os.WriteFile(codinglink.Token, []byte("guess"), 0o600))
	expect(send(codinglink.Status, codinglink.Request{}), "isn't the workbench's token")
}
