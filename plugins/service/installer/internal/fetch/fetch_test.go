package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/installer/internal/archive"
)

const secret = "s3cr3t"

// packed is an archive with one folder, whose file "version" holds the text.
func packed(t *testing.T, text string) []byte {
	var out bytes.Buffer
	testkit.Must(t, archive.Pack(t.Context(), &out, fstest.MapFS{"version": {Data: []byte(text)}}, "top", func(string) bool { return false }))
	return out.Bytes()
}

// tidy fails the test if it leaves a temporary file.
func tidy(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

// gives checks the file "version" of a source, and what the source is recorded as.
func gives(t *testing.T, source, version, recorded string) *Download {
	t.Helper()
	d, err := Get(t.Context(), source)
	testkit.Must(t, err)
	t.Cleanup(d.Discard)
	dir, err := d.Unpack(t.Context())
	testkit.Must(t, err)
	got, err := os.ReadFile(filepath.Join(dir, "version"))
	if err != nil || string(got) != version || d.Source != recorded {
		t.Errorf("%s gave %q from %s (%v), want %q from %s", source, got, d.Source, err, version, recorded)
	}
	return d
}

func fails(t *testing.T, source, want string) {
	t.Helper()
	_, _, err := Folder(t.Context(), source)
	if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, secret) {
		t.Errorf("%s: got %v, want %q and no secret", source, err, want)
	}
}

// serveTLS starts a server that this package's client trusts.
func serveTLS(t *testing.T, handler http.Handler) *httptest.Server {
	server, usual := httptest.NewTLSServer(handler), http.DefaultTransport
	http.DefaultTransport = server.Client().Transport
	t.Cleanup(func() {
		http.DefaultTransport = usual
		server.Close()
	})
	return server
}

func withLogin(address, login string) string {
	return strings.Replace(address, "://", "://"+login+"@", 1)
}

// Parsing reaches no server.
func TestSourcesAreTold(t *testing.T) {
	for text, want := range map[string]string{
		"https://github.com/o/r":                         "git+https://github.com/o/r",
		"https://github.com/o/r.git#v1:a/b/":             "git+https://github.com/o/r#:a/b at v1",
		"https://" + secret + "@github.com/o/r/":         "git+https://github.com/o/r",
		"https://github.com/o/r/tree/main/a%20b?tab=x":   "git+https://github.com/o/r at main/a b",
		"https://github.com/o/r/blob/main/a/SKILL.md":    "git+https://github.com/o/r at main/a",
		"https://gitlab.com/g/s/r/-/tree/main/a":         "git+https://gitlab.com/g/s/r at main/a",
		"git@example.com:o/r.git#dev":                    "git@example.com:o/r.git at dev",
		"ssh://git:" + secret + "@example.com/r":         "git+ssh://git@example.com/r",
		"https://github.com/o/r/archive/refs/tags/1.zip": "fetch.web",
		"https://example.com/o/r":                        "fetch.web",
		"http://[::1]:1/p.zip":                           "fetch.web",
		"file:///a/p.zip":                                "fetch.local",
		"http://example.com/p.zip":                       "use https",
		"http://localhost.example.com/r.git":             "use https",
		"git://example.com/r.git":                        `nothing is fetched over "git"`,
		"git+ext://true":                                 `nothing is fetched over "ext"`,
		"-u@example.com:r":                               "can't start with a dash",
		"https://example.com/r.git#--depth=2":            "not the name of a branch",
		"https://example.com/r.git#:../a":                "outside the repository",
		"https://u:" + secret + "/x@example.com/p.zip":   "percent-encoded",
		"u:" + secret + "@example.com/p.zip":             "no such file",
		"oci://u:" + secret + "@example.com/p":           "docker login",
	} {
		parsed, err := parse(text)
		got := fmt.Sprintf("%T", parsed)
		if r, ok := parsed.(*repository); ok {
			got = strings.TrimSuffix(r.source("")+" at "+r.ref+r.page, " at ")
		}
		if err != nil {
			got = err.Error()
		}
		if got != want && (err == nil || !strings.Contains(got, want)) || strings.Contains(got, secret) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestLocal(t *testing.T) {
	dir := t.TempDir()
	tidy(t)
	file := filepath.Join(dir, "my plugin.tgz")
	testkit.Must(t, errors.Join(os.WriteFile(file, packed(t, "1"), 0o600), os.WriteFile(file+".minisig", []byte("signed"), 0o600)))
	t.Chdir(dir)
	if d := gives(t, "my plugin.tgz", "1", file); string(d.Signature) != "signed" {
		t.Errorf("the signature is %q", d.Signature)
	}
	fails(t, "missing", "there is no file or folder")
	fails(t, file+".minisig", "neither a .tar.gz nor a .zip")

	got, cleanup, err := Folder(t.Context(), ".")
	testkit.Must(t, err)
	cleanup()
	if _, err := os.Stat(file); got != dir || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder must be used in place, and stay: got %s, %v", got, err)
	}
}

func TestWeb(t *testing.T) {
	tidy(t)
	data := packed(t, "1")
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }))
	defer plain.Close()
	server := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch path := r.URL.Path; {
		case r.Referer() != "":
			t.Errorf("a redirect passed on %s", r.Referer())
		case path == "/private.tgz" && password == secret, path == "/p.tgz", path == "/site.tgz", path == "/flaky.tgz":
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(data)
		case path == "/p.tgz.minisig":
			fmt.Fprint(w, "signed")
		case path == "/site.tgz.minisig":
			fmt.Fprint(w, "<html>Welcome</html>")
		case path == "/flaky.tgz.minisig":
			w.WriteHeader(http.StatusBadGateway)
		case path == "/moved":
			http.Redirect(w, r, "/p.tgz", http.StatusFound)
		case path == "/down":
			http.Redirect(w, r, plain.URL+"/p.tgz?"+secret, http.StatusFound)
		case path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case path == "/huge":
			w.Header().Set("Content-Length", "9999999999")
		case path == "/cut":
			w.Header().Set("Content-Length", "999")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	at := server.URL
	if d := gives(t, at+"/p.tgz", "1", at+"/p.tgz"); string(d.Signature) != "signed" {
		t.Errorf("the signature is %q", d.Signature)
	}
	if d := gives(t, at+"/site.tgz", "1", at+"/site.tgz"); d.Signature != nil {
		t.Errorf("a page was taken for a signature: %q", d.Signature)
	}
	gives(t, withLogin(at, "me:"+secret)+"/private.tgz", "1", at+"/private.tgz")
	d := gives(t, at+"/moved?a=b", "1", at+"/moved#query-42144f3939c3ffbbf0bf8b1f12affb5c")
	fails(t, d.Source, "install it from the full address")
	fails(t, withLogin(at, secret)+"/private.tgz?"+secret, "403 Forbidden")
	fails(t, withLogin(at, secret)+"/down?"+secret, "from https to plain http")
	fails(t, at+"/flaky.tgz", "502")
	fails(t, at+"/loop", "redirects ten times")
	fails(t, at+"/huge", "larger than 512 MiB")
	fails(t, at+"/cut", "broke off")
}

type forbidden struct{ *testing.T }

func (f forbidden) RoundTrip(r *http.Request) (*http.Response, error) {
	f.Errorf("%s got past the guard", r.URL)
	return nil, errors.ErrUnsupported
}

// The guard also sees redirects, and the requests for a registry's tokens.
func TestPlainHTTPStaysOnThisMachine(t *testing.T) {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://example.invalid/p.tgz", nil)
	if _, err := (guard{forbidden{t}}).RoundTrip(request); !strings.Contains(fmt.Sprint(err), "use https") { //nolint:bodyclose // There is none.
		t.Errorf("got %v", err)
	}
}

func TestCancellingLeavesNothing(t *testing.T) {
	testkit.Need(t, "git")
	tidy(t)
	for _, name := range []string{"/p.tgz", "/r.git"} {
		ctx, cancel := context.WithCancel(t.Context())
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done() // Close waits for this, so the connection must end too.
		}))
		if _, _, err := Folder(ctx, server.URL+name); err == nil {
			t.Error("it succeeded")
		}
		server.Close()
	}
}
