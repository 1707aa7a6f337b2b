package fetch

import (
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// history makes o/r: the tag v1, the branch feature/x, and main. It prints the first commit.
const history = `
git init -q -b main o/r; cd o/r
commit() { echo -n "$1" > version; echo -n "sub $1" > 'skills/a b/version'; git add -A; git commit -qm "$1"; }
mkdir -p 'skills/a b'
ln -s version link
echo 'version filter=spy export-ignore' > .gitattributes
commit 1; git tag -a -m v1 v1; git rev-parse HEAD
git checkout -qb feature/x; commit x
git checkout -q main; commit 2
git config uploadpack.allowAnySHA1InWant true`

func TestGit(t *testing.T) {
	testkit.Need(t, "git")
	root := t.TempDir()
	config, spy := filepath.Join(root, "gitconfig"), filepath.Join(root, "ran")
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	testkit.Must(t, os.WriteFile(config, []byte("[user]\nname = Test\nemail = test@example.com\n"), 0o600))
	script := exec.CommandContext(t.Context(), "bash", "-ec", history)
	script.Dir = root
	commit, err := script.Output()
	testkit.Must(t, err)

	// From here on, the user's config has a hook and a filter, and neither may run.
	testkit.Must(t, errors.Join(
		os.WriteFile(filepath.Join(root, "reference-transaction"), []byte("#!/bin/sh\ntouch "+spy), 0o700),
		os.WriteFile(config, []byte("[core]\nhooksPath = "+root+"\n[filter \"spy\"]\nsmudge = touch "+spy+"\n"), 0o600),
	))
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	plain := httptest.NewServer(backend)
	defer plain.Close()
	server := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, down := strings.CutPrefix(r.RequestURI, "/down"); down {
			http.Redirect(w, r, plain.URL+rest, http.StatusFound)
		} else if _, password, _ := r.BasicAuth(); password != secret {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	authority := filepath.Join(root, "ca.pem")
	testkit.Must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("GIT_SSL_CAINFO", authority)
	tidy(t)

	at := plain.URL + "/o/r"
	repo := "git+" + at
	d := gives(t, repo, "2", repo)
	if _, err := os.Lstat(filepath.Join(d.dir, "link")); err == nil {
		t.Error("a link came along")
	}
	gives(t, repo+"#v1", "1", repo)
	gives(t, repo+"#"+strings.TrimSpace(string(commit)), "1", repo)
	gives(t, repo+"#feature/x", "x", repo+"#feature/x")
	gives(t, at+"/tree/main/skills/a%20b", "sub 2", repo+"#:skills/a b")
	d = gives(t, at+"/tree/feature/x/skills/a%20b", "sub x", repo+"#feature/x:skills/a b")
	if gives(t, d.Source, "sub x", d.Source); filepath.Base(d.dir) != "a b" {
		t.Errorf("the folder is %s", d.dir)
	}
	gives(t, "git+file://"+root+"/o/r", "2", "git+file://"+root+"/o/r")
	private := "git+" + server.URL + "/o/r"
	gives(t, withLogin(private, "me:"+secret), "2", private)

	fails(t, withLogin(private, secret), "private or doesn't exist")
	fails(t, withLogin(private, "me:"+secret)+"x", "not found")
	fails(t, "git+"+server.URL+"/down/o/r", "git can't fetch")
	fails(t, repo+"#nothing", "nothing")
	fails(t, repo+"#:version", `has no folder "version"`)
	fails(t, "ext::touch "+spy, "there is no file or folder")
	if _, err := os.Stat(spy); err == nil {
		t.Error("a hook, a filter or a transport ran")
	}
}
