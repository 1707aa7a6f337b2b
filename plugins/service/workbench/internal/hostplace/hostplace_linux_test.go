package hostplace

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

func TestEndingTheContextEndsJobsInGroupsOfTheirOwn(t *testing.T) {
	ctx, end := context.WithCancel(t.Context())
	defer end()
	dir := t.TempDir()
	cmd, _ := New(dir, dir).Command(ctx, bench.Program{
		Argv: []string{"bash", "-c", `set -m; sleep 600 & sleep 600 & echo "$WORD $PWD $HOME"; wait`}, Dir: dir, Env: []string{"WORD=ready"},
	})
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready "+dir+" "+dir+"\n" || len(members(cmd.Process.Pid)) != 3 {
		t.Errorf("it said %q, with the processes %v", line, members(cmd.Process.Pid))
	}
	end()
	if _ = cmd.Wait(); len(members(cmd.Process.Pid)) > 0 {
		t.Errorf("%v are left", members(cmd.Process.Pid))
	}
}

func TestFindLooksInTheHomeAndNeverInAProject(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("PATH", ".:own:")
	for _, name := range []string{".local/bin/agent", "own/agent", "own/planted", "planted"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	p := New(home, home)
	usual, _ := p.Find(t.Context(), "agent")
	first, _ := p.Find(t.Context(), "agent", "~/own")
	if _, err := p.Find(t.Context(), "planted"); usual != home+"/.local/bin/agent" || first != home+"/own/agent" || !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("it found %q and %q, and for a project's: %v", usual, first, err)
	}
}
