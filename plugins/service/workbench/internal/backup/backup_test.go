package backup_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/backup"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// workbench has a chat in a workspace, whose records are in a folder.
type workbench struct {
	*benchtest.Server
	data, site, records, file string
	chat                      bench.Session
}

func start(t *testing.T) *workbench {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert, func(o *app.Options) { o.Settings.Containers.DeployTargets = true })
	w := &workbench{Server: s, data: s.Bench.DataDir, site: s.Folder("site"), file: filepath.Join(t.TempDir(), "b.tar.gz")}
	w.chat = s.Ann.Create(bench.Session{Kind: bench.Chat, Dir: w.site})
	found, _ := filepath.Glob(w.site + "/.cc-web/sessions/*/*")
	w.records = found[0]
	return w
}

func (w *workbench) lose(t *testing.T) {
	w.Stop()
	testkit.Must(t, os.Rename(w.data, w.data+".lost"), os.RemoveAll(w.site+"/.cc-web"))
}

func TestBothHalvesAndTheHomesComeBack(t *testing.T) {
	w := start(t)
	home := w.data + "/environments/ann"
	testkit.Must(t, write(w.records+"/chat.jsonl", "hello"), write(home+"/bin/tool", "#!"), os.Chmod(home+"/bin/tool", 0o755), os.Symlink(w.Home, home+"/link"), write(w.Home+"/outside", "x"))
	saved, err := backup.Save(t.Context(), w.data, "", w.file)
	if info, _ := os.Stat(w.file); err != nil || len(saved.Gaps) > 0 || info.Mode().Perm() != 0o600 {
		t.Fatalf("%+v, %v", saved, err)
	}
	if _, err := backup.Restore(t.Context(), w.data, w.file); !errors.Is(err, store.ErrInUse) {
		t.Errorf("under a running server: %v", err)
	}
	w.lose(t)
	restored, err := backup.Restore(t.Context(), w.data, w.file)
	testkit.Must(t, err)
	link, _ := os.Readlink(home + "/link")
	if tool, _ := os.Stat(home + "/bin/tool"); restored.Files != saved.Files || read(w.records+"/chat.jsonl") != "hello" || link != w.Home || tool.Mode().Perm() != 0o755 {
		t.Errorf("it saved %+v and restored %+v", saved, restored)
	}
	w.Resume() // Her browser has the same cookie, and trusts the same authority.
	w.Ann.Call("POST", "/api/sessions/"+w.chat.ID+"/start", nil, nil)
}

func TestAProjectOnTheHostComesBackWholeOrIsLeftAlone(t *testing.T) {
	w := start(t)
	var project struct{ ID string }
	w.Ann.Call("POST", "/api/projects", map[string]string{"name": "notes"}, &project)
	testkit.Await(t, "the project ran", func() bool {
		return strings.Contains(w.Ann.Do("GET", "/api/projects/"+project.ID, nil).Body, `"running"`)
	})
	chat := w.Ann.Create(bench.Session{Kind: bench.Chat, Project: project.ID})
	record, err := w.Sessions.Get(t.Context(), w.Ann.ID, chat.ID)
	testkit.Must(t, err, write(record.Root+"/src/a.txt", "a"))
	saved, err := backup.Save(t.Context(), w.data, "", w.file)
	if testkit.Must(t, err); len(saved.Gaps) > 0 || saved.Archives != 2 {
		t.Fatalf("%+v", saved)
	}
	w.lose(t)
	testkit.Must(t, os.Remove(record.Root+"/src/a.txt"))
	if _, err := backup.Restore(t.Context(), t.TempDir(), w.file); err != nil || read(record.Root+"/src/a.txt") != "" {
		t.Errorf("a deleted file came back into a live project, or: %v", err)
	}
	testkit.Must(t, os.RemoveAll(filepath.Dir(record.Root)))
	if _, err := backup.Restore(t.Context(), w.data, w.file); err != nil || read(record.Root+"/src/a.txt") != "a" || read(record.Root+"/.cc-web/.gitignore") == "" {
		t.Errorf("the project isn't back: %v", err)
	}
}

func TestADataDirectoryThatHoldsWorkspacesDoesNotMove(t *testing.T) {
	w := start(t)
	_, err := w.Bench.DB.Exec("INSERT INTO roots VALUES (?, ?)", w.data+"/environments/ann", w.Ann.ID)
	_, failure := backup.Save(t.Context(), w.data, "", w.file)
	testkit.Must(t, err, failure)
	if _, err := backup.Restore(t.Context(), t.TempDir(), w.file); err == nil || !strings.Contains(err.Error(), "must be "+w.data) {
		t.Errorf("it gave %v", err)
	}
}

func TestAnIndexNeverOutrunsItsLog(t *testing.T) {
	w := start(t)
	done := make(chan struct{})
	var writing sync.WaitGroup
	files := map[string]*os.File{}
	for _, name := range []string{"history.log", "history.idx"} {
		file, err := os.Create(filepath.Join(w.records, name))
		testkit.Must(t, err)
		defer file.Close()
		files[name] = file
	}
	writing.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				fmt.Fprint(files["history.log"], "x")
				fmt.Fprint(files["history.idx"], "x")
			}
		}
	})
	testkit.Await(t, "it wrote", func() bool { return read(w.records+"/history.idx") != "" })
	_, err := backup.Save(t.Context(), w.data, "", w.file)
	close(done)
	writing.Wait()
	w.lose(t)
	_, failure := backup.Restore(t.Context(), w.data, w.file)
	testkit.Must(t, err, failure)
	if index, log := len(read(w.records+"/history.idx")), len(read(w.records+"/history.log")); index == 0 || index > log {
		t.Errorf("the index has %d, and the log %d", index, log)
	}
}

func TestWhatIsLeftOutIsReported(t *testing.T) {
	w := start(t)
	gone := w.Folder("gone")
	w.Bob.Create(bench.Session{Kind: bench.Chat, Dir: gone})
	testkit.Must(t, os.RemoveAll(gone), os.Symlink(w.data+"/tls/ca.key", w.records+"/chat.jsonl"))
	report, err := backup.Save(t.Context(), w.data, "", w.file)
	if gaps := strings.Join(report.Gaps, "\n"); err != nil || len(report.Gaps) != 1 || strings.Join(report.Gone, "\n") != gone || !strings.Contains(gaps, "UNSAFE_WORKSPACE_STORAGE") {
		t.Errorf("%+v, %v", report, err)
	}
	for _, file := range []string{w.file, w.data + "/b.tar.gz"} {
		if _, err := backup.Save(t.Context(), w.data, "", file); err == nil {
			t.Errorf("it wrote %s", file)
		}
	}
}

func TestARestoreLosesNothing(t *testing.T) {
	w := start(t)
	testkit.Must(t, write(w.records+"/chat.jsonl", "old"))
	_, err := backup.Save(t.Context(), w.data, "", w.file)
	testkit.Must(t, err, write(w.records+"/chat.jsonl", "old and new"))
	w.Stop()
	fresh := filepath.Join(t.TempDir(), "data")
	refused := func(dir, file, says string) {
		t.Helper()
		if _, err := backup.Restore(t.Context(), dir, file); err == nil || !strings.Contains(err.Error(), says) || read(fresh+"/tls/ca.crt") != "" {
			t.Errorf("want %q, and got %v", says, err)
		}
	}
	whole := read(w.file)
	testkit.Must(t, write(w.file+".cut", whole[:len(whole)-4]), os.Rename(w.site, w.site+".moved"))
	refused(w.data, w.file, "has a database already")
	refused(fresh, w.file+".cut", "damaged")
	refused(fresh, w.data+"/tls/ca.crt", "no backup")
	refused(fresh, w.file, w.site)
	testkit.Must(t, os.Rename(w.site+".moved", w.site))
	if report, err := backup.Restore(t.Context(), fresh, w.file); err != nil || report.Kept != 2 || read(w.records+"/chat.jsonl") != "old and new" {
		t.Errorf("%+v, %v", report, err)
	}
}
