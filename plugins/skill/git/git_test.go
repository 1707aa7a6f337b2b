package git_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/skill/git"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

const tool = "git_operations"

func TestMain(m *testing.M) { plugintest.Main(m, git.Plugin) }

type args = map[string]any

// repo is a real repository, and the host that runs git in it.
type repo struct {
	reefv1.UnimplementedHostServer
	*plugintest.Process
	t   *testing.T
	dir string
}

func (r *repo) Spawn(ctx context.Context, req *reefv1.SpawnRequest) (*reefv1.SpawnResponse, error) {
	cmd := exec.CommandContext(ctx, req.GetArgv()[0], req.GetArgv()[1:]...)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return nil, err
	}
	return &reefv1.SpawnResponse{Output: string(output), ExitCode: int32(cmd.ProcessState.ExitCode())}, nil
}

// newRepo has one commit, and the settings that get in a program's way.
func newRepo(t *testing.T) *repo {
	testkit.Program(t, "git")
	r := &repo{t: t, dir: t.TempDir()}
	r.git("init", "--initial-branch=main")
	for key, value := range map[string]string{
		"user.name": "Test", "user.email": "test@example.com",
		"color.ui": "always", "core.editor": "false", "diff.external": "false", "diff.loud.textconv": "false",
	} {
		r.git("config", key, value)
	}
	r.write(".git/info/attributes", "* diff=loud\n")
	r.write("a.txt", "one\n")
	r.git("add", ".")
	r.git("commit", "-m", "First")
	r.Process = plugintest.Start(t, plugintest.Options{Host: r})
	return r
}

func (r *repo) git(argv ...string) {
	r.t.Helper()
	if result, err := r.Spawn(r.t.Context(), &reefv1.SpawnRequest{Argv: append([]string{"git"}, argv...)}); err != nil || result.GetExitCode() != 0 {
		r.t.Fatal(argv, result, err)
	}
}

func (r *repo) write(name, content string) {
	r.t.Helper()
	name = filepath.Join(r.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *repo) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

func (r *repo) shows(call args, want string) string {
	r.t.Helper()
	got := r.Succeeds(r.t, tool, call)
	if !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
		r.t.Errorf("%v: got %q, want %q and no colour", call, got, want)
	}
	return got
}

func TestConformance(t *testing.T) {
	plugintest.Tools(t, plugintest.Manifest(t, git.Plugin()), plugintest.Options{Host: newRepo(t)},
		plugintest.ToolCall{Tool: tool, Args: args{"operation": "status"}, Want: "## main"})
}

func TestChangeAndCommit(t *testing.T) {
	r := newRepo(t)
	r.shows(args{"operation": "diff"}, "No unstaged changes.")
	r.write("a.txt", "two\n")
	r.write("my 笔记.txt", "new\n")
	r.shows(args{"operation": "status"}, " M a.txt\n?? \"my 笔记.txt\"\n")
	r.shows(args{"operation": "diff"}, "-one\n+two\n")
	r.shows(args{"operation": "diff", "files": "other"}, `No unstaged changes in ["other"].`)
	r.shows(args{"operation": "diff", "cached": true}, "No staged changes.")
	r.Fails(t, tool, args{"operation": "commit", "message": "Early"}, "no changes added")
	r.shows(args{"operation": "add", "paths": "a.txt\r\nmy 笔记.txt"}, "add 'a.txt'")
	r.shows(args{"operation": "diff", "cached": true, "files": "my 笔记.txt"}, "+new\n")
	r.shows(args{"operation": "commit", "message": "--amend $(x)\n\nBody"}, "2 files changed")
	r.shows(args{"operation": "log"}, "Test: First\n")
	if got := r.shows(args{"operation": "log", "limit": 1}, "--amend $(x)\n"); strings.Contains(got, "First") {
		t.Errorf("limit 1 gave %q", got)
	}
	r.shows(args{"operation": "branch"}, "* main")
}

func TestStash(t *testing.T) {
	r := newRepo(t)
	r.shows(args{"operation": "stash", "action": "list"}, "No stashes.")
	r.write("a.txt", "older\n")
	r.shows(args{"operation": "stash"}, "WIP on main")
	r.write("a.txt", "newer\n")
	r.shows(args{"operation": "stash", "action": "push", "message": "--all"}, "On main: --all")
	r.shows(args{"operation": "stash", "action": "list"}, "stash@{1}")
	r.shows(args{"operation": "stash", "action": "pop", "index": 1}, "Dropped")
	if got := r.read("a.txt"); got != "older\n" {
		t.Errorf("a.txt holds %q", got)
	}
	r.shows(args{"operation": "stash", "action": "drop"}, "Dropped")
	r.shows(args{"operation": "stash", "action": "list"}, "No stashes.")
}

func TestCheckoutKeepsUncommittedWork(t *testing.T) {
	r := newRepo(t)
	r.git("checkout", "-b", "other")
	r.write("a.txt", "other\n")
	r.write("local.env", "committed\n")
	r.git("add", ".")
	r.git("commit", "-m", "Second")
	r.shows(args{"operation": "checkout", "branch": "main"}, "Switched to branch 'main'")

	r.write(".git/info/exclude", "local.env\n")
	r.write("local.env", "mine\n")
	r.Fails(t, tool, args{"operation": "checkout", "branch": "other"}, "local.env")
	r.write("a.txt", "mine\n")
	for _, branch := range []string{"other", "a.txt", ".", ":/", "*", "-f", " --force", "HEAD -- a.txt", "other:", ""} {
		r.Fails(t, tool, args{"operation": "checkout", "branch": branch}, "")
	}
	if got := r.read("a.txt") + r.read("local.env"); got != "mine\nmine\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestPathsStayNames(t *testing.T) {
	r := newRepo(t)
	r.write("a.txt", "two\n")
	for _, name := range []string{"--all", ":/", ":(glob)**", ":!x", "*"} {
		r.Fails(t, tool, args{"operation": "add", "paths": name}, "did not match")
		r.shows(args{"operation": "diff", "files": name}, "No unstaged changes")
	}
	r.write("-n", "dash\n")
	r.shows(args{"operation": "add", "paths": "-n"}, "add '-n'")

	outside := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(outside, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, cached := range []bool{false, true} {
		if got := r.Call(t, tool, args{"operation": "diff", "files": outside + "\na.txt", "cached": cached}); !got.GetFailed() || strings.Contains(got.GetOutput(), "-secret") {
			t.Errorf("a diff outside the repository gave %v", got)
		}
	}
}

func TestReadsLeaveTheIndexAlone(t *testing.T) {
	r := newRepo(t)
	past := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(r.dir, "a.txt"), past, past); err != nil {
		t.Fatal(err)
	}
	index := r.read(".git/index")
	for _, operation := range plugintest.Manifest(t, git.Plugin()).Tools[0].ReadsWhen["operation"] {
		for _, cached := range []bool{false, true} {
			if got := r.Succeeds(t, tool, args{"operation": operation, "cached": cached}); r.read(".git/index") != index || strings.Contains(got, "a.txt") {
				t.Fatalf("%s rewrote the index, or took a touched file for a changed one: %q", operation, got)
			}
		}
	}
}

func TestIncompleteCalls(t *testing.T) {
	r := newRepo(t)
	for reason, call := range map[string]args{
		"needs a message":   {"operation": "commit"},
		"stage them":        {"operation": "commit", "message": "m", "paths": "a.txt"},
		"needs paths":       {"operation": "add"},
		"only lists":        {"operation": "branch", "branch": "new"},
		"takes no paths":    {"operation": "stash", "paths": "a.txt"},
		"unknown action":    {"operation": "stash", "action": "clear"},
		"unknown operation": {"operation": "push"},
	} {
		r.Fails(t, tool, call, reason)
	}
}
