package projects_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/forge"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/podman"
	"github.com/reef/reef/plugins/service/workbench/internal/projects"
)

// The step before which the archive is aside, and nothing else has moved.
const aside = 3

// crash leaves a project as a server would that died before a step of a reclaim, and gives the archive that it had.
func (f *fixture) crash(step int) (bench.Session, os.FileInfo) {
	session := f.session()
	f.inside("echo history >.cc-web/note; echo dirty >app/file; mkdir app/locked; touch app/locked/in; chmod 500 app/locked app")
	before, _ := os.Stat(f.root + "/.cc-web")
	f.all().CrashBefore(step)
	f.do(http.MethodPost, "/reclaim", "")
	f.is(projects.Reclaiming)
	return session, before
}

func (f *fixture) hasArchive(before os.FileInfo) {
	f.Helper()
	if now, _ := os.Stat(f.root + "/.cc-web"); !os.SameFile(before, now) {
		f.Error("the archive is another")
	}
	f.same(forge.Shell(f, f.root, "cat .cc-web/note"), "history")
}

func TestTheArchiveSurvivesACrashBeforeEachStep(t *testing.T) {
	t.Parallel()
	for step := range projects.Steps() {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			_, before := f.crash(step)
			f.s.Restart()
			f.is(projects.Stopped)
			f.hasArchive(before)
			f.same(forge.Shell(t, f.root, "ls -A .."), f.id)
			f.same(f.saved(), "dirty")
			f.inside("git -C app fsck; chmod -R u+w .")
		})
	}
}

func TestOnlyTheVeryArchiveIsPutBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	session, before := f.crash(aside)
	session.Owner, session.Root = f.s.Bob.ID, f.root
	if _, err := f.s.Bench.Sessions.Archive(session, bench.Records); err == nil {
		t.Error("an empty archive was made")
	}
	retained := filepath.Base(archive.Retained(f.root))
	forge.Shell(t, f.root, "chmod -R u+w app; cd ..; mv "+retained+" real; cp -R real "+retained)
	f.s.Restart()
	f.is(projects.Unavailable)
	f.same(f.s.Bob.Do(http.MethodPost, "/api/sessions/"+session.ID+"/start", nil).Code(), "project_unavailable")

	forge.Shell(t, f.root, "mkdir .cc-web; echo newcomer >.cc-web/note; cd ..; rm -r "+retained+"; mv real "+retained)
	f.s.Bob.Call(http.MethodPost, "/api/sessions/"+session.ID+"/start", nil, nil)
	f.hasArchive(before)
	f.same(forge.Shell(t, f.root, "cat ../.*.displaced/*/.cc-web/note"), "newcomer")
}

func TestTheArchiveStaysAsideUntilTheEngineAnswers(t *testing.T) {
	t.Parallel()
	f := newFixture(t, podman.Need(t))
	_, before := f.crash(aside)
	forge.Shell(t, f.root, "chmod -R u+w app")
	f.s.Options.Settings.Containers.Engine = "docker" // Whose socket, for these tests, isn't there.
	f.s.Restart()
	f.is(projects.Unavailable)
	f.same(forge.Shell(t, f.root, "ls -A | xargs; cat "+archive.Retained(f.root)+"/note"), "app\nhistory")
	f.s.Options.Settings.Containers.Engine = "podman"
	f.s.Restart()
	f.is(projects.Stopped)
	f.hasArchive(before)
}
