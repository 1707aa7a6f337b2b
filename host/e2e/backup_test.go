package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
)

// declines runs a command that must fail with a message.
func (f *fixture) declines(pattern string, args ...string) {
	f.Helper()
	out, err := f.command(args...).CombinedOutput()
	if err == nil {
		f.Fatalf("host %q succeeded:\n%s", args, out)
	}
	f.matches(string(out), pattern)
}

func (f *fixture) inHome(name string) string { return filepath.Join(f.home, ".reef", name) }

// leavePending gives a running daemon a reply that it can't send, and a message that it can't answer until release.
func (c *chatFixture) leavePending() (release func()) {
	c.Helper()
	answer := c.echoes()
	c.ask(theOwner, "first", "re: first")
	c.settles()
	released := make(chan struct{})
	release = sync.OnceFunc(func() { answer(); close(released) })
	c.Cleanup(release)
	c.telegram.Hook("sendMessage", func(telegramtest.Call) *telegramtest.Fault {
		<-released
		return nil
	})
	c.telegram.Say(theOwner, "unsent")
	c.telegram.Say(aMember, "slow")
	c.status(`1 unanswered, 1 unsent`)
	return release
}

func TestARestoreRepeatsNothingAndKeepsWhatItReplaces(t *testing.T) {
	c := newChatFixture(t, "autonomy.allowed_roots = ['~/notes']", "")
	c.write(filepath.Join(c.home, "notes", "a.txt"), "")
	c.host("agents", "add", "work")
	d := c.daemon()
	release := c.leavePending()

	var busy sync.WaitGroup
	busy.Go(func() {
		for i := range 3 {
			_ = c.command("--agent-id", "work", "agent", "--session", "busy", "-m", fmt.Sprint("note ", i)).Run()
		}
	})
	file := c.matches(c.host("backup"), `(?s)Saved \d+ files .* in (\S+)\n.*holds your keys.*Not in it: the allowed root \S+notes`)[1]
	busy.Wait()
	c.declines("a daemon.* is running", "restore", file)

	release()
	c.telegram.AwaitText(aMember, "re: slow")
	c.telegram.AwaitText(theOwner, "re: unsent")
	c.settles()
	d.stop()
	c.write(filepath.Join(c.workspace, "later.txt"), "written since")
	c.write(c.configPath(), "not = toml = at all")
	c.write(c.inHome("journal.db"), "no database")
	asked, sent := len(c.model.Requests()), len(c.shown(theOwner))

	aside := c.matches(c.host("restore", file), `(?s)What was there is in (\S+)\. .*taken up again: 1\n.*resend.: 1`)[1]
	if c.has("later.txt", false); c.contentOf(filepath.Join(aside, "workspace", "later.txt")) != "written since" {
		t.Error("the replaced home lost a file")
	}
	c.daemon()
	c.ask(aMember, "again", "re: again")
	c.settles()
	if c.shows(aMember, "re: slow", "re: again"); len(c.model.Requests()) != asked+1 || len(c.shown(theOwner)) != sent {
		t.Errorf("the model was asked %d times more, and the owner has %q", len(c.model.Requests())-asked, c.shown(theOwner))
	}
	c.host("channel", "resend")
	c.telegram.Await(func() bool { return tally(c.shown(theOwner))["re: unsent"] == 2 })
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	f := newFixture(t, "[observability]\nruntime_trace_mode = 'rolling'")
	f.write(filepath.Join(f.workspace, "skills", "skill", "SKILL.md"), "---\nname: skill\ndescription: A skill.\n---\nBe kind.")
	const newer = `{"format":2,"plugins":[],"profiles":{}}` + "\n"
	for _, test := range [][3]string{
		{"config.toml", "format = 2", "config set default_model other"},
		{"config.toml", "api_key = 'enc3:00'", "status"},
		{"key-profiles.json", newer, "auth paste-token --provider openai --token key-0123456789"},
		{"plugins.lock", newer, "plugins disable clock"},
		{"skills.lock", newer, "skills remove skill"},
		{"estop-state.json", newer, "estop"},
		{"state/runtime-trace.jsonl", newer, "doctor traces"},
		{"data/sqlite/.format", "2", "memory list"},
	} {
		path := f.inHome(test[0])
		before, missing := os.ReadFile(path)
		f.write(path, test[1])
		if f.declines("a newer Reef wrote it.*upgrade Reef", strings.Fields(test[2])...); f.contentOf(path) != test[1] {
			t.Errorf("%s was changed", test[0])
		}
		f.refusesItsBackup(func() {
			if f.must(os.Remove(path)); missing == nil {
				f.write(path, string(before))
			}
		})
	}
	f.host("memory", "list")
	f.host("status")
	for _, name := range []string{"journal.db", "data/sqlite/memory.db"} {
		const setFormat = "PRAGMA user_version = %d; SELECT 0"
		format := f.query(name, "PRAGMA user_version")
		f.query(name, fmt.Sprintf(setFormat, format+1))
		f.refusesItsBackup(func() { f.query(name, fmt.Sprintf(setFormat, format)) })
	}
}

// refusesItsBackup saves a home of which a file is in a newer format, and has undo make it a working one again.
func (f *fixture) refusesItsBackup(undo func()) {
	f.Helper()
	file := filepath.Join(f.TempDir(), "newer.tar.gz")
	f.host("backup", file)
	undo()
	f.declines("a newer Reef wrote it.*upgrade Reef", "restore", "--check", file)
	f.declines("nothing was changed.*a newer Reef wrote it.*upgrade Reef", "restore", file)
	if replaced, _ := filepath.Glob(f.inHome("backups/*")); len(replaced) > 0 {
		f.Errorf("it left %q", replaced)
	}
}

func TestARestoreKeepsTheStopAndTellsOfWhatItDrops(t *testing.T) {
	c := newChatFixture(t, "security.estop.state_file = 'stop.json'", "")
	c.write(filepath.Join(c.home, "notes.md"), "")
	c.must(os.MkdirAll(c.workspace, 0o700))
	c.must(os.Symlink(filepath.Join(c.home, "notes.md"), filepath.Join(c.workspace, "MEMORY.md")))
	c.host("status")
	const linked = `Not in it: \S+MEMORY.md, which is a link to \S+notes.md`
	c.matches(c.host("backup", "early.tar.gz"), linked)
	d := c.daemon()
	release := c.leavePending()
	d.kill()
	release()
	c.host("estop", "--level", "network-kill")

	c.matches(c.host("restore", "early.tar.gz"), "(?s)"+linked+".*emergency stop.*hadn't answered.*: 1\n.*hadn't sent.*: 1\n")
	c.status("Stopped +the network")
	c.daemon()
	c.telegram.AwaitText(aMember, "Send it again")
}

func TestARestoreRefusesAFolderThatIsNoHome(t *testing.T) {
	f := newFixture(t, "")
	f.host("backup", "b.tar.gz")
	site := filepath.Join(f.home, "site")
	f.write(filepath.Join(site, "config.toml"), "title = 'A site'")
	f.write(filepath.Join(site, "content", "a.md"), "text")
	f.declines("site holds content, and is no home", "restore", "b.tar.gz", "--config-dir", site)
	if entries, _ := os.ReadDir(site); f.contentOf(filepath.Join(site, "content", "a.md")) != "text" {
		t.Errorf("it holds %v", entries)
	}
	f.must(os.Mkdir(filepath.Join(f.home, "empty"), 0o700))
	f.host("restore", "b.tar.gz", "--config-dir", "empty")
}
