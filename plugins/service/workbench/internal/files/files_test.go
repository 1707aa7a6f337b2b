package files_test

import (
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

type fixture struct {
	*testing.T
	server  *benchtest.Server
	session bench.Session
}

// start has a session in the folder top/app, which a script fills.
func start(t *testing.T, script string) *fixture {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert)
	f := &fixture{t, s, s.Ann.Create(bench.Session{Kind: bench.Terminal, Dir: s.Folder("top/app")})}
	f.shell(script)
	return f
}

func (f *fixture) shell(script string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "sh", "-ec", "git() { command git -c user.name=ann -c user.email=ann@example.com \"$@\"; }\n"+script)
	cmd.Dir, cmd.Env = f.session.Dir, append(os.Environ(), "HOME="+f.server.Home)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func (f *fixture) at(route, path string) string {
	return "/api/sessions/" + f.session.ID + route + "?path=" + url.QueryEscape(path)
}

func (f *fixture) expect(method, address string, body any, want string) benchtest.Answer {
	f.Helper()
	answer := f.server.Ann.Do(method, address, body)
	if !strings.Contains(answer.Body, want) {
		f.Errorf("%s %s: want %s, got %d %.500s", method, address, want, answer.Status, answer.Body)
	}
	return answer
}

func TestBounds(t *testing.T) {
	f := start(t, `mkdir .git src; echo secret | tee ../secret >.git/config; echo fine >src/a; mkfifo pipe
		ln -s .. up; ln -s ../missing gone; ln -s .git repo; ln -s .cc-web archive; ln -s "$PWD/src" Inside`)
	f.expect(http.MethodGet, f.at("/files", ""), nil, `[{"name":"Inside","folder":true},{"name":"src","folder":true},{"name":"archive","folder":false},`)
	f.expect(http.MethodGet, f.at("/files/text", "Inside/a"), nil, "fine")
	f.expect(http.MethodGet, f.at("/files/text", "pipe"), nil, "no regular file")
	f.expect(http.MethodGet, f.at("/files/text", "src/b"), nil, "not_found")
	for code, paths := range map[string][]string{
		"outside_session": {"../secret", f.session.Dir + "/../secret", "up/secret", "up/missing", "gone/a", "a\x00"},
		"inside_git":      {".git/config", ".GIT/config", "repo/config", "src/../.cc-web/.gitignore", "archive/.gitignore"},
	} {
		for _, path := range paths {
			for _, route := range []string{"/files", "/files/text", "/files/content"} {
				f.expect(http.MethodGet, f.at(route, path), nil, code)
			}
			f.expect(http.MethodPut, f.at("/files/text", path), map[string]string{}, code)
			f.expect(http.MethodPut, f.at("/files/content", path)+"&overwrite=true", []byte("x"), code)
		}
	}
	f.shell("cd ..; mv app moved; mkdir other; ln -s other app")
	f.expect(http.MethodGet, f.at("/files", ""), nil, "outside_session")
}

func TestTheDataDirectoryIsClosed(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert, func(o *app.Options) { o.Settings.DataDir = o.Settings.WorkingDir + "/.reef/workbench" })
	f := &fixture{t, s, s.Ann.Create(bench.Session{Kind: bench.Terminal, Dir: s.Base})}
	f.shell("ln -s .reef/workbench link; ln link/app.sqlite-shm twin")
	for _, path := range []string{".reef/workbench/app.sqlite", "link/tls/ca.key", "twin"} {
		f.expect(http.MethodGet, f.at("/files/text", path), nil, "inside_data_dir")
		f.expect(http.MethodGet, f.at("/files/content", path), nil, "inside_data_dir")
		f.expect(http.MethodPut, f.at("/files/content", path)+"&overwrite=true", []byte("x"), "inside_data_dir")
	}
	f.expect(http.MethodPost, "/api/sessions", bench.Session{Kind: bench.Terminal, Dir: "link/tls"}, "inside_data_dir")
}

func TestALongListingHasItsFolders(t *testing.T) {
	f := start(t, "seq 2100 | xargs touch; mkdir $(seq -f z%g 200)")
	if got := strings.Count(f.expect(http.MethodGet, f.at("/files", ""), nil, `"truncated":true`).Body, `"folder":true`); got != 200 {
		t.Errorf("it has %d", got)
	}
}

func TestEditing(t *testing.T) {
	f := start(t, `printf '\357\273\277a\r\n' >run; chmod 775 run; ln -s run link; printf 'caf\351' >latin; head -c 3000000 /dev/zero >big`)
	var opened map[string]string
	f.server.Ann.Call(http.MethodGet, f.at("/files/text", "link"), nil, &opened)
	opened["text"] += "b\n"
	f.expect(http.MethodPut, f.at("/files/text", "link"), opened, `{"version"`)
	opened["text"] = "from an older copy"
	f.expect(http.MethodPut, f.at("/files/text", "run"), opened, "stale")
	if got := f.shell("test -L link; ls -l run | cut -c 1-10; cat run; ls -A"); got != "-rwxrwxr-x\n\ufeffa\r\nb\r\n.cc-web\nbig\nlatin\nlink\nrun\n" {
		t.Errorf("the folder has %q", got)
	}
	f.expect(http.MethodGet, f.at("/files/text", "latin"), nil, "not_text")
	f.expect(http.MethodGet, f.at("/files/text", "big"), nil, "file_too_large")
}

func TestTransfers(t *testing.T) {
	f := start(t, "mkdir src; touch shared locked; chmod 666 shared; chmod 444 locked")
	for name, c := range map[string]struct{ content, kind string }{
		"src/été #1.html": {"<html><script>", "application/octet-stream"},
		"drawing.svg":     {"<svg/>", "application/octet-stream"},
		"dot.gif":         {"GIF89a", "image/gif"},
	} {
		address := f.at("/files/content", name)
		f.expect(http.MethodPut, address, []byte("first"), "{}")
		f.expect(http.MethodPut, address, []byte("second"), "exists")
		f.expect(http.MethodGet, address, nil, "first")
		f.expect(http.MethodPut, address+"&overwrite=true", []byte(c.content), "{}")
		header := f.expect(http.MethodGet, address, nil, c.content).Header
		if header.Get("Content-Type") != c.kind || !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") || !strings.Contains(header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%s comes with %v", name, header)
		}
	}
	f.expect(http.MethodPut, f.at("/files/content", "src")+"&overwrite=true", []byte("x"), "conflict")
	f.expect(http.MethodPut, f.at("/files/content", "shared")+"&overwrite=true", []byte("x"), "{}")
	f.shell("ls -l shared | grep ^-rw-rw-rw-")
	if os.Geteuid() != 0 {
		f.expect(http.MethodPut, f.at("/files/content", "locked")+"&overwrite=true", []byte("x"), "permission_denied")
	}
}

func TestChanges(t *testing.T) {
	f := start(t, `echo one | tee ../beside 'a *' >'a b'`)
	f.expect(http.MethodGet, f.at("/changes", ""), nil, "no_repository")
	f.shell("git init -qb main ..; git add ..")
	f.expect(http.MethodGet, f.at("/changes/diff", "a b"), nil, `\n+one\n`)
	f.shell(`git commit -qm first; echo two | tee ../beside 'a *' >new; rm 'a b'`)
	f.expect(http.MethodGet, f.at("/changes", ""), nil,
		`{"branch":"main","changes":[{"path":"a *","status":" M"},{"path":"a b","status":" D"},{"path":"new","status":"??"}]`)
	f.expect(http.MethodGet, f.at("/changes/diff", "a *"), nil, `\n-one\n+two\n"}`)
	f.shell(`mkdir ../elsewhere; git config core.worktree "$PWD/../elsewhere"`)
	f.expect(http.MethodGet, f.at("/changes", ""), nil, "no_repository")
}

func TestChangesStartNoProgramOfTheRepository(t *testing.T) {
	f := start(t, `
		fill() { git init -q; echo one >a; echo one >b; printf 'a filter=x diff=x\nb filter=y\n' >.gitattributes; git add . 2>&1; git commit -qm first; }
		arm() {
			for key in core.fsmonitor core.pager diff.external diff.x.textconv diff.x.command filter.x.clean filter.y.process; do
				git config $key "echo $key >>$HOME/ran; false"
			done
			git config filter.x.required true
			printf '#!/bin/sh\necho hook >>"$HOME/ran"' >.git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
			echo two | tee a >b
		}
		mkdir sub; (cd sub; fill); fill; arm; (cd sub; arm)`)
	f.expect(http.MethodGet, f.at("/changes", ""), nil, `{"path":"a","status":" M"},{"path":"b","status":" M"}]`)
	f.expect(http.MethodGet, f.at("/changes/diff", "a"), nil, `-one\n+two`)
	f.expect(http.MethodGet, f.at("/changes/diff", "sub"), nil, `"diff":""`)
	if ran := f.shell(`cat "$HOME/ran" 2>/dev/null || true`); ran != "" {
		t.Errorf("these ran: %s", ran)
	}
	f.shell(`git status || true; test -s "$HOME/ran"`) // Left to itself, git does start them.
}
