package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
	"github.com/reef/reef/sdk/plugintest/webproxy"
)

// The test binary is also the plugins' program.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && slices.Contains([]string{bridge.Argument, "browser", "screenshot"}, os.Args[1]) {
		main()
		return
	}
	os.Exit(m.Run())
}

type args = map[string]any

// host runs attached programs unconfined, and refuses the addresses that it is told to.
type host struct {
	reefv1.UnimplementedHostServer
	dir     string
	running sync.WaitGroup

	mu      sync.Mutex
	path    string
	stopped string
	cleared []string
}

func (h *host) set(field *string, value string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*field = value
}

func (h *host) ClearUrl(_ context.Context, req *reefv1.UrlRequest) (*reefv1.Empty, error) { //nolint:revive // It is the protocol's name.
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cleared = append(h.cleared, req.GetUrl()); h.stopped != "" && strings.Contains(req.GetUrl(), h.stopped) {
		return nil, errors.New("the emergency stop blocks it")
	}
	return &reefv1.Empty{}, nil
}

func (h *host) Attach(stream reefv1.Host_AttachServer) error {
	h.running.Add(1)
	defer h.running.Done()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	server := first.GetServer()
	temp, _ := os.MkdirTemp("", "reef")
	defer os.RemoveAll(temp)
	cmd := exec.CommandContext(stream.Context(), server.GetArgv()[0], server.GetArgv()[1:]...)
	cmd.Dir, cmd.SysProcAttr = filepath.Join(h.dir, server.GetName()), &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	h.mu.Lock()
	cmd.Env = []string{"PATH=" + h.path, "HOME=" + cmd.Dir, "TMPDIR=" + temp}
	h.mu.Unlock()
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := errors.Join(os.MkdirAll(cmd.Dir, 0o700), cmd.Start()); err != nil {
		return err
	}
	go func() {
		for in, err := stream.Recv(); err == nil; in, err = stream.Recv() {
			_, _ = stdin.Write(in.GetStdin())
		}
	}()
	for buffer := make([]byte, 32<<10); ; {
		n, err := stdout.Read(buffer)
		if err != nil {
			return cmd.Wait()
		}
		_ = stream.Send(&reefv1.AttachOutput{Stdout: bytes.Clone(buffer[:n])})
	}
}

// fixture is the plugin, a small web, and someone who uses the one on the other.
type fixture struct {
	testing.TB
	host                 *host
	web                  *webproxy.Proxy
	options              plugintest.Options
	process              *plugintest.Process
	caller, conversation string
	requests             *requests
}

type requests struct {
	sync.Mutex
	log []string
}

func (r *requests) String() string {
	r.Lock()
	defer r.Unlock()
	return strings.Join(r.log, "\n")
}

func start(tb testing.TB, plugin string, config args) *fixture {
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	dir, err := os.MkdirTemp("", "reef") // A browser that is being killed may still write there, which tb.TempDir takes for a failure.
	self, err2 := os.Executable()
	if err = errors.Join(err, err2); err != nil {
		tb.Fatal(err)
	}
	f := &fixture{TB: tb, host: &host{dir: dir, path: os.Getenv("PATH")}, web: webproxy.Start(tb), caller: "owner", conversation: "chat", requests: &requests{}}
	tb.Cleanup(func() {
		f.host.running.Wait()
		_ = os.RemoveAll(dir)
	})
	settings := args{"backend": "native", "allowed_domains": []string{"shop.test", "other.test"}}
	maps.Copy(settings, config)
	f.options = plugintest.Options{Command: []string{self, plugin}, Config: settings, Env: f.web.Env(), DataDir: tb.TempDir(), Host: f.host}
	f.process = plugintest.Start(tb, f.options)
	return f
}

// browser has a Chromium that takes the small web's certificates.
func browser(tb testing.TB, config args) *fixture {
	settings := args{"native_chrome_path": program(tb, tb.TempDir(), "chromium", fmt.Sprintf(`exec %s --ignore-certificate-errors "$@"`, testkit.Program(tb, "chromium")))}
	maps.Copy(settings, config)
	return start(tb, "browser", settings)
}

func program(tb testing.TB, dir, name, script string) string {
	path := filepath.Join(dir, name)
	syscall.ForkLock.Lock() // A child that is forked meanwhile would hold the file open for writing, and it couldn't be run.
	defer syscall.ForkLock.Unlock()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		tb.Fatal(err)
	}
	return path
}

// site serves pages by path, and records each request.
func (f *fixture) site(name string, pages map[string]string) {
	f.web.Serve(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.requests.Lock()
		f.requests.log = append(f.requests.log, strings.TrimSpace(fmt.Sprintf("%s %s%s %s", r.Method, r.Host, r.URL.RequestURI(), body)))
		f.requests.Unlock()
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		page, found := pages[r.URL.Path]
		if header, value, ok := strings.Cut(page, ": "); ok && regexp.MustCompile(`^[\w-]+$`).MatchString(header) {
			if w.Header().Set(header, value); header == "Location" {
				w.WriteHeader(http.StatusFound)
			}
		} else if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(page, "COOKIES", "cookies["+r.Header.Get("Cookie")+"]"))
	}))
}

func (f *fixture) as(caller, conversation string) *fixture {
	other := *f
	other.caller, other.conversation = caller, conversation
	return &other
}

func (f *fixture) call(tool string, arguments args) *reefv1.CallResponse {
	f.Helper()
	request := plugintest.Request(f, tool, arguments)
	request.Caller, request.Conversation, request.Owner = f.caller, f.conversation, f.caller == "owner"
	response, err := reefv1.NewToolsClient(f.process).Call(f.Context(), request)
	if err != nil {
		f.Fatal(err)
	}
	return response
}

// do runs an action with arguments given as names and values in turn. A failure's text starts with "failed: ".
func (f *fixture) do(action string, pairs ...any) output {
	f.Helper()
	arguments := args{"action": action}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[pair[0].(string)] = pair[1]
	}
	return f.outcome(f.call("browser", arguments))
}

func (f *fixture) outcome(response *reefv1.CallResponse) output {
	return output{f, map[bool]string{true: "failed: "}[response.GetFailed()] + response.GetOutput(), response.GetImages()}
}

func (f *fixture) requested() output { return output{tb: f, text: f.requests.String()} }

type output struct {
	tb     testing.TB
	text   string
	images []*reefv1.Image
}

// has demands each pattern, and a success unless the first starts with "failed".
func (o output) has(patterns ...string) output {
	o.tb.Helper()
	if strings.HasPrefix(o.text, "failed: ") && !strings.HasPrefix(strings.Join(patterns, ""), "failed") {
		o.tb.Fatal(o.text)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(o.text) {
			o.tb.Errorf("no match for %q in:\n%.3000s", pattern, o.text)
		}
	}
	return o
}

func (o output) lacks(pattern string) output {
	o.tb.Helper()
	if regexp.MustCompile(pattern).MatchString(o.text) {
		o.tb.Errorf("a match for %q in:\n%.3000s", pattern, o.text)
	}
	return o
}

// ref is the reference on the line of a snapshot that starts so.
func (o output) ref(line string) string {
	o.tb.Helper()
	match := regexp.MustCompile(regexp.QuoteMeta(line) + `.*?(?:@|ref=)(e\d+)`).FindStringSubmatch(o.text)
	if match == nil {
		o.tb.Fatalf("no reference for %s in:\n%.3000s", line, o.text)
	}
	return "@" + match[1]
}

// until repeats short waits, during which the page is online, until the site has seen a request.
func (f *fixture) until(request string) (said output) {
	f.Helper()
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(f.requests.String(), request); {
		if said.text += f.do("wait", "ms", 100).has().text + "\n"; time.Now().After(deadline) {
			f.Fatalf("no request %s in:\n%s", request, f.requests)
		}
	}
	said.tb = f
	return said
}
