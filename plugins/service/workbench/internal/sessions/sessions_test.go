package sessions_test

import (
	"bufio"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/sessions"
)

func TestARecordOutlivesTheServer(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert)
	session := s.Ann.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell", Dir: s.Folder("site")})
	if session.Name != "site" || s.Ann.State(session.ID) != bench.Idle {
		t.Fatalf("a new session is %+v", session)
	}
	s.Restart()
	if state := s.Ann.State(session.ID); state != bench.Ended {
		t.Fatalf("after a restart it is %s", state)
	}
	s.Ann.Call("POST", "/api/sessions/"+session.ID+"/start", nil, nil)
	if state := s.Ann.State(session.ID); state != bench.Idle {
		t.Fatalf("started again, it is %s", state)
	}
}

func start(t *testing.T) *benchtest.Server {
	t.Parallel()
	return benchtest.Start(t, benchtest.Inert)
}

func chatIn(dir string) bench.Session { return bench.Session{Kind: bench.Chat, Dir: dir} }

func refused(t *testing.T, answer benchtest.Answer, code, says string) {
	t.Helper()
	if answer.Code() != code || !strings.Contains(answer.Body, says) {
		t.Errorf("want %s with %q, and got %d %s", code, says, answer.Status, answer.Body)
	}
}

const unavailable = "workspace_persistence_unavailable"

func TestBadSessionsLeaveNothing(t *testing.T) {
	s := start(t)
	testkit.Must(t, os.Symlink(s.Home, filepath.Join(s.Base, "out")))
	testkit.Must(t, os.WriteFile(filepath.Join(s.Base, "file"), nil, 0o600))
	for code, all := range map[string][]bench.Session{
		"session_outside_base": {chatIn(s.Home), chatIn(".."), chatIn("~"), chatIn(s.Base + "x")},
		"invalid_working_dir":  {chatIn("out"), chatIn("file"), chatIn("none"), chatIn("a\x00"), chatIn(s.Folder("a/.cc-web/b"))},
		"invalid_name":         {{Kind: bench.Chat, Name: strings.Repeat("é", 201)}},
		"validation":           {{Kind: "other"}, {Kind: bench.Chat, Runtime: "missing"}},
	} {
		for _, wanted := range all {
			refused(t, s.Ann.Do("POST", "/api/sessions", wanted), code, "")
		}
	}
	if list := s.Ann.Do("GET", "/api/sessions", nil).Body; list != "[]\n" {
		t.Errorf("the list is %s", list)
	}
	s.Bob.Create(chatIn("")) // Her failed try there didn't bind it.
}

func TestFoldersStayBelowTheBase(t *testing.T) {
	s := start(t)
	for _, name := range []string{"Zoo", ".hidden", "app", ".git", ".cc-web"} {
		s.Folder(name)
	}
	testkit.Must(t, os.Symlink("app", filepath.Join(s.Base, "link")))
	testkit.Must(t, os.Symlink(s.Home, filepath.Join(s.Base, "out")))
	var list struct {
		Parent  string
		Folders []struct{ Name string }
	}
	if s.Ann.Call("GET", "/api/folders", nil, &list); fmt.Sprint(list) != "{ [{app} {link} {Zoo} {.hidden}]}" {
		t.Errorf("the base is listed as %v", list)
	}
	refused(t, s.Ann.Do("GET", "/api/folders?path=out", nil), "invalid_working_dir", "")
}

func TestARootIsOneAccountsUntilItsLastSessionGoes(t *testing.T) {
	s := start(t)
	dir := s.Folder("site")
	testkit.Must(t, os.Symlink(dir, filepath.Join(s.Base, "alias")))
	chat := s.Ann.Create(chatIn(dir))
	shell := s.Ann.Create(bench.Session{Kind: bench.Terminal, Parent: chat.ID, Dir: s.Folder("site/src")})
	for _, name := range []string{dir, "alias", "site/src/.."} {
		refused(t, s.Bob.Do("POST", "/api/sessions", chatIn(name)), unavailable, "another account")
	}
	record, err := s.Sessions.Get(t.Context(), s.Ann.ID, shell.ID)
	if testkit.Must(t, err); record.Root != dir {
		t.Errorf("a chat's shell has the root %s", record.Root)
	}
	for _, shelf := range []bench.Shelf{bench.Records, bench.Attachments, bench.Pasted} {
		folder, err := s.Sessions.Archive(record, shelf)
		testkit.Must(t, err)
		testkit.Must(t, os.WriteFile(folder.Path(shell.ID+".png"), nil, 0o600))
		testkit.Must(t, folder.Close())
	}
	s.Ann.Call("DELETE", "/api/sessions/"+chat.ID, nil, nil)
	refused(t, s.Ann.Do("GET", "/api/sessions/"+shell.ID, nil), "not_found", "")
	testkit.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, chat.ID) || strings.Contains(path, shell.ID) {
			t.Errorf("%s is left", path)
		}
		return err
	}))
	s.Bob.Create(chatIn(dir))
}

func TestARootWithTwoClaimsIsClosedToBoth(t *testing.T) {
	s := start(t)
	dir := s.Folder("site")
	chat := s.Ann.Create(chatIn(dir))
	_, err := s.Bench.DB.Exec("INSERT INTO roots VALUES (?, ?)", dir, s.Bob.ID)
	testkit.Must(t, err)
	s.Restart()
	refused(t, s.Ann.Do("POST", "/api/sessions/"+chat.ID+"/start", nil), unavailable, "several accounts")
	refused(t, s.Bob.Do("POST", "/api/sessions", chatIn(dir)), unavailable, "several accounts")
	refused(t, s.Ann.Do("GET", "/api/sessions/persistence", nil), "", "several accounts")

	testkit.Must(t, sessions.Give(t.Context(), s.Bench.DB, dir, s.Ann.ID))
	s.Ann.Call("POST", "/api/sessions/"+chat.ID+"/start", nil, nil)
	refused(t, s.Bob.Do("POST", "/api/sessions", chatIn(dir)), unavailable, "another account")
}

func TestARootThatIsGoneOrLinkedIsUnavailableUntilItIsBack(t *testing.T) {
	s := start(t)
	dir := s.Folder("a/site")
	chat, parent := s.Ann.Create(chatIn(dir)), filepath.Dir(dir)
	again := "/api/sessions/" + chat.ID + "/start"
	testkit.Must(t, os.Rename(parent, parent+".moved"))
	refused(t, s.Ann.Do("POST", again, nil), unavailable, "no such file")
	testkit.Must(t, os.Symlink(parent+".moved", parent))
	refused(t, s.Ann.Do("POST", again, nil), unavailable, "UNSAFE_WORKSPACE_STORAGE")
	var report struct {
		Sessions    int
		Unavailable []sessions.Root
	}
	if s.Ann.Call("GET", "/api/sessions/persistence", nil, &report); report.Sessions != 1 || len(report.Unavailable) != 1 || report.Unavailable[0].Path != dir {
		t.Errorf("the diagnostics are %+v", report)
	}
	testkit.Must(t, os.Remove(parent))
	testkit.Must(t, os.Rename(parent+".moved", parent))
	s.Ann.Call("POST", again, nil, nil)
}

func TestPagesHearOfTheirOwnChangesOnly(t *testing.T) {
	s := start(t)
	listen := func(a *benchtest.Account) func() string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/api/events", nil)
		response, err := a.Client.Do(request) //nolint:bodyclose // The context does.
		testkit.Must(t, err)
		lines := bufio.NewScanner(response.Body)
		return func() string {
			for lines.Scan() {
				if strings.HasPrefix(lines.Text(), "data:") {
					return lines.Text()
				}
			}
			return ""
		}
	}
	expect := func(event, has string) {
		t.Helper()
		if !strings.Contains(event, has) {
			t.Fatalf("want %q, and got %q", has, event)
		}
	}
	anns, bobs := listen(s.Ann), listen(s.Bob)
	chat := s.Ann.Create(chatIn(""))
	expect(anns(), `"state":"idle"`)
	s.Ann.Call("PATCH", "/api/sessions/"+chat.ID, map[string]string{"name": " new\nname "}, nil)
	expect(anns(), `"name":"new name"`)
	s.Ann.Call("PUT", "/api/tabs", map[string][]string{"order": {chat.ID, "gone", chat.ID}}, nil)
	expect(anns(), `{"order":["`+chat.ID+`"],"splits":[]}`)
	s.Ann.Call("POST", "/api/sessions/"+chat.ID+"/end", nil, nil)
	expect(anns(), `"state":"ended"`)
	s.Ann.Call("DELETE", "/api/sessions/"+chat.ID, nil, nil)
	expect(anns(), `"deleted":"`+chat.ID)
	s.Bob.Call("PUT", "/api/tabs", struct{}{}, nil)
	expect(bobs(), `{"order":[],"splits":[]}`)
}
