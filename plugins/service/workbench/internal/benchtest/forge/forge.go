// Package forge serves git repositories to a test: git's own HTTP back end, behind TLS and a token.
package forge

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves only the test.
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// Token opens every repository.
const Token = "forge-s3cret-t0ken"

// Forge has one repository, whose main branch has the files "file" and ".gitignore".
type Forge struct {
	// URL is the repository's, and Dir its folder.
	URL, Dir string
	// Before, if set, sees each request first, and says whether it has answered.
	Before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// Trust is for TestMain, and has git trust the forges.
func Trust() (undo func()) {
	server := httptest.NewTLSServer(nil) // All have the same certificate.
	defer server.Close()
	file, err := os.CreateTemp("", "reef-forge")
	if err != nil {
		panic(err)
	}
	if err := errors.Join(pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), file.Close(), os.Setenv("GIT_SSL_CAINFO", file.Name())); err != nil {
		panic(err)
	}
	return func() { _ = os.Remove(file.Name()) }
}

// New serves until the test ends.
func New(t testing.TB) *Forge {
	t.Helper()
	git := testkit.Program(t, "git")
	root := t.TempDir()
	Shell(t, root, `git init -qb main seed; cd seed; echo one >file; echo ignored >.gitignore; git add .; git commit -qm first; git clone -q --bare --template= . ../app.git`)
	f := &Forge{Dir: filepath.Join(root, "app.git")}
	backEnd := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=ann"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before := f.Before.Load(); before != nil && (*before)(w, r) {
			return
		}
		if _, password, _ := r.BasicAuth(); password != Token {
			w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(r.Body) // CGI takes no chunks.
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backEnd.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL + "/app.git"
	return f
}

// Identity lets git commit, and reads no config of this machine's.
func Identity() []string {
	return []string{
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=ann", "GIT_AUTHOR_EMAIL=ann@example.com", "GIT_COMMITTER_NAME=ann", "GIT_COMMITTER_EMAIL=ann@example.com",
	}
}

// Shell runs a script in a folder, and gives what it prints.
func Shell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(Identity(), "PATH="+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}
