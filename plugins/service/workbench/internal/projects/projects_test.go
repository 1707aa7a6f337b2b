package projects_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/forge"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/podman"
	"github.com/reef/reef/plugins/service/workbench/internal/projects"
)

func TestMain(m *testing.M) {
	defer forge.Trust()()
	podman.Run(m)
}

type object = map[string]any

func gateOn(o *app.Options) { o.Settings.Containers.DeployTargets = true }

// fixture is a server on which Bob has a project.
type fixture struct {
	*testing.T
	s     *benchtest.Server
	forge *forge.Forge
	id    string
	root  string
}

func newFixture(t *testing.T, changes ...func(*app.Options)) *fixture {
	t.Helper()
	f := &fixture{T: t, forge: forge.New(t), s: benchtest.Start(t, append(changes, gateOn)...)}
	f.s.Bob.Call(http.MethodPut, "/api/git-tokens", object{"host": f.forge.URL, "token": forge.Token + "\n"}, nil)
	if f.s.Options.Settings.Containers.Enabled {
		f.isKeptFromLoopback()
		f.s.Ann.Call(http.MethodPut, "/api/git-tokens", object{"host": f.forge.URL, "token": "hers"}, nil)
	}
	f.create(object{"repository": f.forge.URL}, projects.Running)
	return f
}

func (f *fixture) isKeptFromLoopback() {
	f.Helper()
	f.forge.Before.Store(new(func(http.ResponseWriter, *http.Request) bool {
		f.Error("a confined account has reached the server's loopback")
		return true
	}))
	defer f.forge.Before.Store(nil)
	for host, want := range map[string]string{"127.0.0.1": "local to the server", "localhost": "local to the server", "127.1": "usual form"} {
		if answer := f.s.Bob.Do(http.MethodPost, "/api/projects", object{"repository": strings.Replace(f.forge.URL, "127.0.0.1", host, 1)}); !strings.Contains(answer.Body, want) {
			f.Errorf("%s: %s", host, answer.Body)
		}
	}
}

func (f *fixture) create(wanted object, state projects.State) {
	f.Helper()
	var p projects.Project
	f.s.Bob.Call(http.MethodPost, "/api/projects", wanted, &p)
	if f.id, f.root = p.ID, filepath.Join(f.s.Home, ".cc-web/workspaces", p.ID); p.Target != "" {
		f.root = filepath.Join(f.s.Bench.DataDir, "environments/projects", p.ID)
	}
	f.is(state)
}

func (f *fixture) all() *projects.Projects { return f.s.Bench.Projects.(*projects.Projects) }

// is waits until nothing is being done to the project.
func (f *fixture) is(state projects.State) (p projects.Project) {
	f.Helper()
	testkit.Await(f, "the project settles", func() bool {
		time.Sleep(30 * time.Millisecond)
		f.s.Bob.Call(http.MethodGet, "/api/projects/"+f.id, nil, &p)
		return p.Progress == ""
	})
	f.s.Bob.Call(http.MethodGet, "/api/projects/"+f.id, nil, &p) // That answer's state may be from just before the work ended.
	if p.State != state {
		f.Fatalf("the project is %s, and not %s: %s", p.State, state, p.Problem)
	}
	return p
}

func (f *fixture) do(method, rest, code string) string {
	f.Helper()
	answer := f.s.Bob.Do(method, "/api/projects/"+f.id+rest, nil)
	if answer.Code() != code {
		f.Fatalf("%s %s: %s", method, rest, answer.Body)
	}
	return answer.Body
}

func (f *fixture) same(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got %q, and not %q", got, want)
	}
}

// inside runs a script in the project's own place.
func (f *fixture) inside(script string) string {
	f.Helper()
	place, err := f.s.Bench.Places.Place(f.Context(), f.s.Bob.User, f.id)
	if err != nil {
		f.Fatal(err)
	}
	return podman.Shell(f, place, script, forge.Identity()...)
}

func (f *fixture) session() bench.Session {
	return f.s.Bob.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell", Project: f.id, Dir: "app", Command: "sleep 600"})
}

// saved is what the WIP branches have in "file".
func (f *fixture) saved() string {
	return forge.Shell(f, f.forge.Dir, "git for-each-ref --format='%(refname)' refs/heads/cc-web | while read ref; do git show $ref:file; done | sort | xargs")
}

func TestAProjectsLifeOnPodman(t *testing.T) {
	t.Parallel()
	f := newFixture(t, podman.Need(t))
	session := f.session()
	f.same(session.Dir, "/workspace/app")
	f.inside(`touch ~/mine /tmp/theirs; mkdir -p ~/dot/git; echo .env >~/dot/git/ignore; ln -s ~/dot ~/.config
		cd app; touch .env; git switch -qc side; echo committed >file; git commit -qam c; git switch -q main; echo dirty >file
		! grep -r ` + forge.Token + ` /workspace ~`)
	archive, _ := os.Stat(f.root + "/.cc-web")

	day := 24 * time.Hour
	f.all().Sweep(time.Now().Add(30 * day))
	f.is(projects.Running)
	f.s.Bob.Call(http.MethodPost, "/api/sessions/"+session.ID+"/end", nil, nil)
	f.all().Sweep(time.Now().Add(59 * time.Minute))
	f.is(projects.Running)
	f.all().Sweep(time.Now().Add(61 * time.Minute))
	f.all().Sweep(time.Now().Add(6 * day))
	f.is(projects.Stopped)
	f.forge.Before.Store(new(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}))
	f.all().Sweep(time.Now().Add(8 * day))
	if p := f.is(projects.Stopped); !strings.Contains(p.Problem, "put off") {
		t.Errorf("after an outage, its problem is %q", p.Problem)
	}
	f.forge.Before.Store(nil)
	f.all().Sweep(time.Now().Add(8 * day))
	if p := f.is(projects.Reclaimed); len(p.Saved) != 2 {
		t.Errorf("it saved %v", p.Saved)
	}
	f.same(f.saved(), "committed dirty")
	f.same(forge.Shell(t, f.forge.Dir, "git log --all --oneline -- .env"), "")
	f.same(forge.Shell(t, f.root, "ls -A . .. | xargs"), ".: .cc-web ..: "+f.id)
	if now, _ := os.Stat(f.root + "/.cc-web"); !os.SameFile(archive, now) {
		t.Error("the archive is another")
	}

	f.s.Bob.Call(http.MethodPost, "/api/sessions/"+session.ID+"/start", nil, nil)
	f.same(f.inside("cat app/file; ls ~; ls /tmp; echo last >app/file"), "one\ndot\nmine")
	f.s.Ann.Call(http.MethodPut, "/api/deploy-targets/default", object{"name": "default", "engine": "podman", "image": podman.Image}, nil)
	f.same(f.s.Ann.Do(http.MethodDelete, "/api/deploy-targets/default", nil).Code(), "target_in_use")
	f.same(f.s.Ann.Do(http.MethodDelete, "/api/projects/"+f.id, nil).Code(), "not_found")
	f.do(http.MethodDelete, "", "")
	f.same(f.saved(), "committed dirty last")
	f.same(forge.Shell(t, filepath.Dir(f.root), "ls -A; podman ps -aq --filter name="+f.id), "")
	f.same(f.s.Bob.Do(http.MethodGet, "/api/sessions/"+session.ID, nil).Code(), "not_found")
}

func TestWorkThatIsNotSavedBlocks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	session := f.session()
	f.inside("echo dirty >app/file")
	forge.Shell(t, f.forge.Dir, "git config http.receivepack false")
	f.do(http.MethodPost, "/rebuild", "preserve_failed")
	f.same(string(f.s.Bob.State(session.ID)), "ended")
	f.do(http.MethodDelete, "", "preserve_failed")
	f.s.Restart()
	f.all().Sweep(time.Now().AddDate(1, 0, 0))
	f.same(f.is(projects.Blocked).Pending, "delete")
	f.same(f.s.Bob.Do(http.MethodPost, "/api/sessions/"+session.ID+"/start", nil).Code(), "blocked")

	forge.Shell(t, f.forge.Dir, "git config http.receivepack true")
	f.do(http.MethodPost, "/rebuild", "")
	f.same(f.saved()+" "+f.inside("cat app/file; git init -q app/nested"), "dirty one")
	f.do(http.MethodPost, "/reclaim", "preserve_failed")
	f.do(http.MethodPost, "/reclaim?discard=true", "")

	f.s.Bob.Call(http.MethodDelete, "/api/git-tokens/"+strings.Split(f.forge.URL, "/")[2], nil, nil)
	f.do(http.MethodPost, "/start", "")
	f.is(projects.Unavailable)
	f.same(forge.Shell(t, f.root, "ls -A"), ".cc-web")

	f.create(object{"name": "No repository"}, projects.Running)
	f.inside("touch only")
	if _, err := f.s.Bench.DB.ExecContext(t.Context(), "UPDATE projects SET state = ? WHERE id = ?", projects.Failed, f.id); err != nil {
		t.Fatal(err)
	}
	f.all().Sweep(time.Now().Add(2 * time.Hour))
	f.is(projects.Stopped)
	f.all().Sweep(time.Now().AddDate(1, 0, 0))
	f.is(projects.Stopped)
	f.do(http.MethodDelete, "", "preserve_failed")
	f.do(http.MethodDelete, "?discard=true", "")
	f.do(http.MethodGet, "", "not_found")
}

func TestLimitsAndTokens(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ann, first := f.s.Ann, f.id
	f.same(ann.Do(http.MethodPost, "/api/projects", object{"repository": f.forge.URL}).Code(), "credential_required")
	f.same(ann.Do(http.MethodPut, "/api/git-tokens", object{"host": "example.com", "token": "a\nurl=b"}).Code(), "validation")
	f.same(ann.Do(http.MethodGet, "/api/git-tokens", nil).Body+ann.Do(http.MethodGet, "/api/projects", nil).Body, "[]\n[]\n")
	f.same(f.s.Bob.Do(http.MethodPost, "/api/projects", object{"repository": f.forge.URL + "x"}).Code(), "repo_unreachable")
	f.same(forge.Shell(t, f.s.Home, "grep -rl "+forge.Token+" . "+f.s.Bench.DataDir+" || :"), "")
	if listed := f.s.Bob.Do(http.MethodGet, "/api/git-tokens", nil).Body; strings.Contains(listed, forge.Token) || !strings.Contains(listed, "127.0.0.1") {
		t.Errorf("the tokens are %s", listed)
	}

	var usual projects.Lifetime
	ann.Call(http.MethodGet, "/api/project-lifetime", nil, &usual)
	f.same(fmt.Sprintf("%+v", usual), "{MaxRunning:3 StopMinutes:60 ReclaimDays:7}")
	f.same(ann.Do(http.MethodPut, "/api/project-lifetime", projects.Lifetime{MaxRunning: 1, StopMinutes: 1440, ReclaimDays: 1}).Code(), "invalid_settings")
	ann.Call(http.MethodPut, "/api/project-lifetime", projects.Lifetime{MaxRunning: 1, StopMinutes: 5, ReclaimDays: 1}, nil)
	f.create(object{"name": "Second"}, projects.Stopped)
	if refusal := f.do(http.MethodPost, "/start", "run_limit"); !strings.Contains(refusal, first) {
		t.Errorf("the refusal is %s", refusal)
	}
	f.same(f.s.Bob.Do(http.MethodGet, "/api/folders?project="+f.id, nil).Code(), "run_limit")
	f.s.Bob.Call(http.MethodPost, "/api/projects/"+first+"/stop", nil, nil)
	f.do(http.MethodPost, "/start", "")
	f.is(projects.Running)
}

func TestTheInstallerSetsHowLongProjectsLast(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.s.Ann.Call(http.MethodPut, "/api/project-lifetime", projects.Lifetime{MaxRunning: 3, StopMinutes: 5, ReclaimDays: 1}, nil)
	f.all().Sweep(time.Now().Add(6 * time.Minute))
	f.is(projects.Stopped)
	f.all().Sweep(time.Now().Add(25 * time.Hour))
	f.is(projects.Reclaimed)
}
