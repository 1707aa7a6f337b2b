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
	c.declines("a daemon .* is running", "restore", file)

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
		if f.must(os.Remove(path)); missing == nil {
			f.write(path, string(before))
		}
	}
}
