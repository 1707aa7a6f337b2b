// Package benchtest gives a test a real workbench on loopback, with all its parts and two accounts signed in.
// It imports the parts, so their tests that use it are in packages named NAME_test.
package benchtest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
)

// Server is a running workbench.
type Server struct {
	*app.App
	Options app.Options
	GitHub  *GitHub
	// Base bounds the folders, and Home is programs' HOME: put stand-ins for runtimes in its .local/bin.
	Base, Home string
	// Ann signed in first, and so is the installer.
	Ann, Bob *Account

	t testing.TB
	// stop gives the error that the server ended with.
	stop func() error
}

// The accounts that may sign in.
var (
	ann = bench.User{ID: 101, Login: "ann", Name: "Ann", Email: "ann@example.com", Installer: true}
	bob = bench.User{ID: 202, Login: "bob", Name: "Bob", Email: "bob@example.com"}
)

// Start runs a workbench until the test ends. Each change may alter what it is made from.
func Start(t testing.TB, changes ...func(*app.Options)) *Server {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	s := &Server{t: t, GitHub: newGitHub(t, ann, bob), Base: filepath.Join(dir, "work"), Home: filepath.Join(dir, "home")}
	testkit.Must(t, os.Mkdir(s.Base, 0o700))
	testkit.Must(t, os.Mkdir(s.Home, 0o700))

	set := settings.Defaults()
	set.Port, set.Bind, set.DataDir, set.WorkingDir = 0, "127.0.0.1", filepath.Join(dir, "data"), s.Base
	set.GitHubURL, set.GitHubClientID, set.GitHubClientSecret, set.AllowedGitHubIDs = s.GitHub.URL, ClientID, ClientSecret, []int64{ann.ID, bob.ID}
	set.NPMRegistry, set.XtermDir = s.GitHub.URL, os.Getenv("REEF_TEST_XTERM") // No test asks a real registry.
	s.Options = app.Options{Settings: set, Home: s.Home, Log: slog.New(slog.NewTextHandler(newLog(t), nil))}
	for _, change := range changes {
		change(&s.Options)
	}
	s.Resume()
	t.Cleanup(s.Stop)
	s.Ann, s.Bob = s.SignInAs(ann), s.SignInAs(bob)
	return s
}

// Resume starts a server that was stopped, on the same port and data. Accounts stay signed in.
func (s *Server) Resume() {
	s.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	running, err := app.New(ctx, s.Options)
	if err != nil {
		cancel()
		s.t.Fatal(err)
	}
	s.App, s.Options.Settings.Port = running, running.Address.Port
	ended := make(chan error, 1)
	go func() { ended <- running.Run() }()
	s.stop = func() error {
		cancel()
		s.stop = func() error { return nil }
		return <-ended
	}
}

// Stop ends the server as a signal would.
func (s *Server) Stop() {
	s.t.Helper()
	if err := s.stop(); err != nil {
		s.t.Errorf("the server ended with: %v", err)
	}
}

// Restart is Stop and Resume.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.Resume()
}

// Folder makes one below the base. Accounts can't share one.
func (s *Server) Folder(name string) string {
	s.t.Helper()
	dir := filepath.Join(s.Base, name)
	testkit.Must(s.t, os.MkdirAll(dir, 0o700))
	return dir
}

// Trusting is the TLS config of a client that trusts only the authority in a data directory.
func Trusting(t testing.TB, dataDir string) *tls.Config {
	t.Helper()
	authority, err := os.ReadFile(filepath.Join(dataDir, "tls", "ca.crt"))
	testkit.Must(t, err)
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(authority)
	return &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
}

// testLog is a test's output, until the test ends.
type testLog struct {
	mu sync.Mutex
	t  testing.TB
}

func newLog(t testing.TB) *testLog {
	l := &testLog{t: t}
	t.Cleanup(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.t = nil
	})
	return l
}

func (l *testLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.t == nil {
		return len(line), nil
	}
	return l.t.Output().Write(line)
}
