package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

const (
	patience = 20 * time.Second

	enter, ctrlC, ctrlD, up, down = "\r", "\x03", "\x04", "\x1b[A", "\x1b[B"
)

func paste(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// TestMain makes the test binary the plugin's program when it is run as the host runs that.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "command" {
		main()
	}
	os.Exit(m.Run())
}

// host is a Control server whose turns the test plays by hand.
type host struct {
	reefv1.UnimplementedControlServer
	server   *grpc.Server
	turns    chan *turn
	answers  chan *reefv1.AnswerRequest
	onboards chan *reefv1.OnboardRequest

	mu       sync.Mutex
	provider string
	chatApp  chatApp
}

type turn struct {
	*reefv1.SendRequest
	grpc.ServerStreamingServer[reefv1.Event]
	end chan error
}

func (h *host) Send(req *reefv1.SendRequest, stream grpc.ServerStreamingServer[reefv1.Event]) error {
	t := &turn{req, stream, make(chan error, 1)}
	h.turns <- t
	select {
	case err := <-t.end:
		return err
	case <-stream.Context().Done():
		return stream.Context().Err()
	}
}

func (h *host) Answer(_ context.Context, req *reefv1.AnswerRequest) (*reefv1.Empty, error) {
	if req.GetCode() == "000000" {
		return nil, status.Error(codes.PermissionDenied, "that code is wrong")
	}
	h.answers <- req
	return &reefv1.Empty{}, nil
}

func (h *host) GetStatus(context.Context, *reefv1.Empty) (*reefv1.Status, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return &reefv1.Status{Provider: h.provider, Workspace: "/srv/workspace", ConfigPath: "/srv/config.toml", MemoryBackend: "sqlite"}, nil
}

func (h *host) ResolveModel(context.Context, *reefv1.Empty) (*reefv1.ModelChoice, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.provider == "" {
		return nil, status.Error(codes.FailedPrecondition, "no model is configured")
	}
	return &reefv1.ModelChoice{Provider: h.provider, Model: "medium"}, nil
}

func (*host) ListProviders(context.Context, *reefv1.Empty) (*reefv1.ProviderList, error) {
	return &reefv1.ProviderList{Providers: []*reefv1.ProviderInfo{
		{Id: "acme", Title: "Acme", Url: "https://acme.invalid", DefaultModel: "medium"},
		{Id: "desk", Title: "Desk", Url: "http://desk.invalid", Local: true, KeyOptional: true},
		{Id: "found", Title: "Found", Url: "https://found.invalid", KeyEnv: []string{"FOUND_KEY"}, KeyFound: true},
	}}, nil
}

func (*host) ProbeProvider(_ context.Context, setup *reefv1.Setup) (*reefv1.ModelList, error) {
	if setup.GetApiKey() == "wrong" || setup.GetProvider() == "custom" {
		return nil, status.Error(codes.Unknown, "the server refused\x1b]0;title\a")
	}
	models := []*reefv1.Model{{Id: "small"}}
	for i := range 300 {
		models = append(models, &reefv1.Model{Id: fmt.Sprint("model-", i)})
	}
	return &reefv1.ModelList{Models: append(models, &reefv1.Model{Id: "medium"})}, nil
}

func (h *host) Onboard(ctx context.Context, req *reefv1.OnboardRequest) (*reefv1.Status, error) {
	h.onboards <- req
	h.mu.Lock()
	h.provider = req.GetSetup().GetProvider()
	h.mu.Unlock()
	return h.GetStatus(ctx, nil)
}

// serve admits only the methods that the manifest names, as the real host does.
func serve(t *testing.T, provider string) (h *host, address string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "reef") // t.TempDir is often too long for a socket's path.
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "control"))
	testkit.Must(t, err)
	h = &host{
		provider: provider, turns: make(chan *turn, 8),
		answers: make(chan *reefv1.AnswerRequest, 8), onboards: make(chan *reefv1.OnboardRequest, 8),
	}
	h.server = reefv1.NewServer(func(_, method string) error {
		if !slices.Contains(plugin().Permissions.Control, path.Base(method)) {
			return status.Error(codes.PermissionDenied, method+" was not granted")
		}
		return nil
	})
	reefv1.RegisterControlServer(h.server, h)
	go func() { _ = h.server.Serve(listener) }()
	t.Cleanup(h.server.Stop)
	return h, listener.Addr().String()
}

// program is the plugin, running on a pseudo-terminal that an emulator displays.
type program struct {
	*host
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	tty      *os.File
	cooked   *term.State
	exited   chan int

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
}

// start runs a command on a terminal of 60 by 16 cells. Provider is the one that is already configured.
func start(t *testing.T, provider string, env []string, args ...string) *program {
	t.Helper()
	t.Parallel()
	h, address := serve(t, provider)
	keyboard, tty, err := pty.Open()
	testkit.Must(t, err)
	testkit.Must(t, pty.Setsize(keyboard, &pty.Winsize{Cols: 60, Rows: 16}))
	self, err := os.Executable()
	testkit.Must(t, err)

	p := &program{host: h, t: t, keyboard: keyboard, tty: tty, exited: make(chan int, 1), emulator: vt.NewEmulator(60, 16)}
	p.cooked, err = term.GetState(int(tty.Fd()))
	testkit.Must(t, err)
	p.cmd = exec.CommandContext(t.Context(), self, append([]string{"command"}, args...)...)
	p.cmd.Env = append([]string{"TERM=xterm-256color", "GORACE=atexit_sleep_ms=0", reefv1.EnvControl + "=" + address}, env...)
	p.cmd.Dir, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = t.TempDir(), tty, tty, tty
	testkit.Must(t, p.cmd.Start())
	t.Cleanup(func() { _, _ = tty.Close(), keyboard.Close() })

	go func() { _, _ = io.Copy(p, keyboard) }()
	go func() { _, _ = io.Copy(keyboard, p.emulator) }() // Its replies to queries.
	go func() {
		_ = p.cmd.Wait()
		p.exited <- p.cmd.ProcessState.ExitCode()
	}()
	return p
}

func (p *program) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.raw.Write(output)
	return p.emulator.Write(output)
}

// output is every byte that the program wrote.
func (p *program) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.raw.String()
}

// shown is the scrollback and the screen.
func (p *program) shown() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var text strings.Builder
	for _, line := range p.emulator.Scrollback().Lines() {
		fmt.Fprintln(&text, line.String())
	}
	return text.String() + p.emulator.String()
}

func (p *program) press(keys ...string) {
	p.t.Helper()
	_, err := p.keyboard.WriteString(strings.Join(keys, ""))
	testkit.Must(p.t, err)
}

func (p *program) see(texts ...string) {
	p.t.Helper()
	deadline := time.Now().Add(patience)
	for _, text := range texts {
		for !strings.Contains(p.shown(), text) {
			if time.Now().After(deadline) {
				p.t.Fatalf("%q never appeared in:\n%s", text, p.shown())
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (p *program) count(text string, want int) {
	p.t.Helper()
	if got := strings.Count(p.shown(), text); got != want {
		p.t.Fatalf("%q appears %d times, not %d, in:\n%s", text, got, want, p.shown())
	}
}

// exits also checks that the terminal was left as it was found.
func (p *program) exits(want int) {
	p.t.Helper()
	testkit.Equal(p.t, receive(p, p.exited), want)
	state, err := term.GetState(int(p.tty.Fd()))
	testkit.Must(p.t, err)
	if !reflect.DeepEqual(state, p.cooked) {
		p.t.Error("the terminal's mode was not restored")
	}
}

func receive[T any](p *program, from <-chan T) (value T) {
	p.t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		p.t.Fatalf("no %T arrived; the terminal shows:\n%s", value, p.shown())
	}
	return value
}
