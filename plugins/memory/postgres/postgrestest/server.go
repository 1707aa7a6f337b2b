// Package postgrestest starts a real PostgreSQL server for a test.
package postgrestest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

const (
	// Variable names the folder of initdb, pg_ctl and psql, in an installation that has pgvector.
	Variable = "REEF_TEST_POSTGRES"
	// Password is that of the superuser, postgres.
	Password = "correct-horse-7"
	nobody   = 65534
)

// Server listens on a free port of the loopback interface, and on no Unix socket.
type Server struct {
	tb       testing.TB
	bin, dir string
	// Port stays the same across restarts.
	Port int
}

// New starts a server, and stops it when the test ends.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{tb: tb, bin: os.Getenv(Variable)}
	if s.bin == "" {
		testkit.Unavailable(tb, "set "+Variable+" to the bin folder of a PostgreSQL with pgvector")
	}
	var err error
	s.dir, err = os.MkdirTemp("", "reef-postgres") // The test's own folder is closed to other users.
	s.check(err)
	tb.Cleanup(func() {
		_ = s.command("pg_ctl", "stop", "-m", "immediate").Run() // The test may have stopped it.
		_ = os.RemoveAll(s.dir)
	})
	if os.Geteuid() == 0 {
		s.check(os.Chown(s.dir, nobody, nobody))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.Port = listener.Addr().(*net.TCPAddr).Port
	s.check(os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644)) //nolint:gosec // The server's user reads it.
	s.run("initdb", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-locale", "--no-sync")
	s.check(listener.Close())
	s.Start()
	return s
}

// URL is the address of a database, for a user with Password.
func (s *Server) URL(user, database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s", user, Password, net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)), database)
}

// Start returns once the server answers.
func (s *Server) Start() {
	s.tb.Helper()
	s.run("pg_ctl", "start", "-w", "-l", "log", "-o", fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off", s.Port))
}

// Stop ends the server and its connections.
func (s *Server) Stop() {
	s.tb.Helper()
	s.run("pg_ctl", "stop", "-m", "fast")
}

// SQL runs statements as the superuser, and gives what they print.
func (s *Server) SQL(database, statements string) string {
	s.tb.Helper()
	return s.run("psql", "-XAtq", "-c", statements, s.URL("postgres", database))
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=/usr/bin:/bin", "HOME=" + s.dir, "PGDATA=" + filepath.Join(s.dir, "data")}
	if os.Geteuid() == 0 { // PostgreSQL doesn't run as root.
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s *Server) run(program string, args ...string) string {
	s.tb.Helper()
	out, err := s.command(program, args...).CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		s.tb.Fatalf("%s: %v\n%s\n%s", program, err, out, log)
	}
	return string(bytes.TrimSpace(out))
}

func (s *Server) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
