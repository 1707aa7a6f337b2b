package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
	"github.com/reef/reef/sdk/plugintest"
)

const (
	token  = "the-token-of-these-tests"
	bearer = "Authorization: Bearer " + token
	hello  = `{"message": "hello"}`
)

// fixture is a gateway on a loopback port, and the daemon behind it.
type fixture struct {
	*testing.T
	url     string
	home    string
	journal *journal.Journal
	catalog *registry.Catalog
	config  atomic.Pointer[config.Config]
	tunnel  atomic.Value
	// stop closes the gateway, and waits for its requests.
	stop func(grace time.Duration)

	// turn stands for the agent. Set it before the first request.
	turn     func(ctx context.Context, text string, emit func(*reefv1.Event)) (string, error)
	turns    atomic.Int32
	outcomes sync.Map
	asked    chan *reefv1.SendRequest
	answers  chan *reefv1.AnswerRequest
	// plugin answers every route, once it is called.
	plugin      func() *plugintest.Process
	pluginCalls atomic.Int32
}

// newHome has a config, and no gateway yet. settings continue its [gateway] table.
func newHome(t *testing.T, settings string) *fixture {
	f := &fixture{T: t, home: t.TempDir(), asked: make(chan *reefv1.SendRequest, 64), answers: make(chan *reefv1.AnswerRequest, 1)}
	f.journal = journal.New(filepath.Join(f.home, "journal.db"))
	t.Cleanup(func() { _ = f.journal.Close() })
	f.tunnel.Store("")
	f.turn = func(_ context.Context, text string, emit func(*reefv1.Event)) (string, error) {
		emit(says("re: "))
		emit(says(text))
		return "re: " + text, nil
	}
	f.plugin = sync.OnceValue(func() *plugintest.Process { return plugintest.Start(t, plugintest.Options{}) })
	f.catalog = f.pluginsWithRoutes()
	f.configure(settings)
	return f
}

func newFixture(t *testing.T, settings string) *fixture {
	t.Parallel()
	f := newHome(t, settings)
	listener, err := Listen(f.config.Load(), nil)
	f.must(err)
	f.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan func(time.Duration), 1)
	go func() {
		finish, err := (&Gateway{Door: &Door{}, Host: f, Journal: f.journal, Log: hclog.NewNullLogger()}).Serve(ctx, listener)
		if err != nil {
			t.Error(err)
		}
		served <- finish
	}()
	var once sync.Once
	f.stop = func(grace time.Duration) {
		once.Do(func() {
			cancel()
			(<-served)(grace)
		})
	}
	t.Cleanup(func() { f.stop(0) })
	return f
}

func (f *fixture) configure(settings string) {
	f.Helper()
	if !strings.Contains(settings, "paired_tokens") {
		settings = fmt.Sprintf("paired_tokens = [%q]\n%s", token, settings)
	}
	at := config.Location{Home: f.home, Workspace: filepath.Join(f.home, "workspace")}
	f.must(os.WriteFile(at.File(), []byte("[gateway]\nport = 0\n"+settings), 0o600))
	cfg, err := config.Load(at, f.catalog, nil, &redact.Secrets{})
	f.must(err)
	f.config.Store(cfg)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func says(text string) *reefv1.Event { return &reefv1.Event{Event: &reefv1.Event_Text{Text: text}} }

func (f *fixture) Current() (*config.Config, *registry.Catalog) { return f.config.Load(), f.catalog }
func (f *fixture) TunnelURL() string                            { return f.tunnel.Load().(string) }

func (f *fixture) Find(_ context.Context, id string) (Agent, error) {
	cfg, err := f.config.Load().Find(id)
	if err != nil {
		return nil, err
	}
	return f, cfg.CheckEnabled()
}

func (f *fixture) GetDaemon(context.Context, *reefv1.Empty) (*reefv1.DaemonState, error) {
	return &reefv1.DaemonState{Pid: 7, StartedAt: 1, Components: []*reefv1.Component{
		{Name: "tunnel", Status: "ok", Detail: "https://private.example", LastError: "a private cause", UpdatedAt: 60, RestartCount: 2},
	}}, nil
}

func (f *fixture) Do(ctx context.Context, work dispatch.Work, emit func(*reefv1.Event)) (dispatch.Outcome, error) {
	if first, known := f.outcomes.Load(work.Key); known {
		return first.(dispatch.Outcome), nil
	}
	if work.Prompt == "busy" {
		return dispatch.Outcome{}, dispatch.ErrBusy
	}
	if emit == nil {
		emit = func(*reefv1.Event) {}
	}
	f.turns.Add(1)
	reply, err := f.turn(ctx, work.Prompt, emit)
	outcome := dispatch.Outcome{Reply: reply, Conversation: work.Conversation, Model: "m"}
	if err != nil {
		outcome.Failure = &reefv1.Failure{Message: err.Error()}
	}
	repeat := outcome
	repeat.Repeat = true
	f.outcomes.Store(work.Key, repeat)
	return outcome, nil
}

func (f *fixture) Ask(ctx context.Context, who policy.Who, req *reefv1.SendRequest, emit func(*reefv1.Event)) (*reefv1.Done, error) {
	if who != policy.Remote {
		f.Errorf("the turn is for %v", who)
	}
	f.asked <- req
	reply, err := f.turn(ctx, req.GetText(), emit)
	return &reefv1.Done{Reply: reply, Session: req.GetSession()}, err
}

func (f *fixture) Answer(_ context.Context, answer *reefv1.AnswerRequest) (*reefv1.Empty, error) {
	f.answers <- answer
	return &reefv1.Empty{}, nil
}

func (f *fixture) Conn(*registry.Plugin) grpc.ClientConnInterface {
	f.pluginCalls.Add(1)
	return f.plugin()
}

func headers(lines ...string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return header
}

// open makes a request such as "GET /health", and leaves its body to be read.
func (f *fixture) open(request string, body io.Reader, header ...string) *http.Response {
	f.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(f.Context(), method, f.url+path, body)
	f.must(err)
	r.Header = headers(header...)
	r.Host = r.Header.Get("Host")
	r.Close = true
	response, err := http.DefaultClient.Do(r)
	f.must(err)
	return response
}

type answer struct {
	status int
	header http.Header
	text   string
	json   object
}

func (f *fixture) call(request, body string, header ...string) answer {
	f.Helper()
	response := f.open(request, strings.NewReader(body), header...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	f.must(err)
	a := answer{status: response.StatusCode, header: response.Header, text: string(text)}
	_ = json.Unmarshal(text, &a.json)
	return a
}

// expect makes a request, whose answer must have a status and hold some text.
func (f *fixture) expect(status int, text, request, body string, header ...string) answer {
	f.Helper()
	a := f.call(request, body, header...)
	if a.status != status || !strings.Contains(a.text, text) {
		f.Errorf("%s with %q gave %d %s, want %d and %q", request, header, a.status, a.text, status, text)
	}
	return a
}

// elsewhere is a listener that says it has another address, so that no test opens a public one.
type elsewhere struct {
	net.Listener
	address net.Addr
}

func (e elsewhere) Addr() net.Addr { return e.address }
func (e elsewhere) Close() error   { return nil }
