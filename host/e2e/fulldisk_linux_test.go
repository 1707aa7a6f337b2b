package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// limitFiles has all of the daemon's writes past an offset fail, as they would on a full disk.
func (d *daemon) limitFiles(size uint64) {
	d.Helper()
	d.must(unix.Prlimit(d.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestTheDaemonOutlastsAFullDisk(t *testing.T) {
	c := newChatFixture(t, "autonomy.level = 'full'\nautonomy.allowed_commands = ['*']", "")
	thinking, full := make(chan bool, 10), make(chan bool)
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		if said(r) == "count" && r.Messages[len(r.Messages)-1].Role == "user" {
			thinking <- true
			<-full
			return calls("shell", "command", "echo once >> count.txt")
		}
		return says("re: " + said(r))
	})
	d := c.daemon()
	c.ask(aMember, "before", "re: before") // The plugins start now, and so don't inherit the limit.
	c.telegram.Say(theOwner, "count")
	<-thinking
	c.telegram.Await(func() bool { return c.telegram.Unconfirmed() == 0 })
	d.limitFiles(0)
	close(full)
	c.telegram.Say(aMember, "meanwhile")
	d.logs(`(?s)waits for room on the disk.*free some space`)
	d.logs(`Failed, and will be tried again.*telegram`)
	if c.has("count.txt", false); c.telegram.Unconfirmed() != 1 {
		t.Error("a message that wasn't stored was confirmed")
	}

	d.limitFiles(unix.RLIM_INFINITY)
	c.shows(theOwner, "re: count")
	c.shows(aMember, "re: before", "re: meanwhile")
	c.settles()
	if count := c.contentOf(filepath.Join(c.workspace, "count.txt")); count != "once\n" {
		t.Errorf("the command left %q", count)
	}
}

func TestWhatAFullDiskHasFailedIsNeverRun(t *testing.T) {
	c := newChatFixture(t, "autonomy.level = 'full'\nautonomy.allowed_commands = ['*']", "")
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		if strings.HasPrefix(said(r), "doomed") && r.Messages[len(r.Messages)-1].Role == "user" {
			return calls("shell", "command", "echo ran >> ran.txt")
		}
		return says("re: " + said(r))
	})
	d := c.daemon()
	token := d.gatewayToken()
	post := func(text string) string {
		return d.askGateway("POST", "/webhook", `{"session": "s", "message": "`+text+`"}`, "Authorization", "Bearer "+token)
	}
	c.matches(post("before"), "^200 ")
	d.limitFiles(0)
	c.declines("free some space", "agent", "--session", "t", "-m", "doomed")
	c.matches(post("doomed"), "^500 ")
	d.limitFiles(unix.RLIM_INFINITY)

	c.matches(post("after"), "^200 ") // It waits for whatever is ahead of it in the session.
	c.host("agent", "--session", "t", "-m", "after")
	c.has("ran.txt", false)
	for _, r := range c.model.Requests() {
		if said(r) == "after" && slices.ContainsFunc(r.Messages, func(m modelserver.Message) bool { return strings.HasSuffix(m.Content, "doomed") }) {
			t.Errorf("a later turn was shown the request that had failed: %v", r.Messages[1:])
		}
	}
}

func TestAnAttachmentWaitsForRoom(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	d := c.daemon()
	c.ask(theOwner, "before", "re: before")
	content := strings.Repeat("x", 2<<20)
	d.limitFiles(1 << 20) // The journal has room.
	file := c.telegram.AddFile([]byte(content))
	file["file_name"] = "large.txt"
	c.telegram.Post(theOwner, theOwner, telegramtest.Object{"document": file})
	d.logs("An attachment waits for room on the disk")
	d.limitFiles(unix.RLIM_INFINITY)
	saved := c.matches(c.telegram.AwaitText(theOwner, "Attached").Shown, `Attached: (\S+)`)[1]
	if c.contentOf(filepath.Join(c.workspace, saved)) != content {
		t.Error("the file isn't whole")
	}
}

func TestWritesThatDoNotFitChangeNothing(t *testing.T) {
	f := newFixture(t, "")
	long := filepath.Join(f.workspace, "long.txt")
	f.write(long, "old"+strings.Repeat(".", 1<<20))
	f.write(filepath.Join(f.home, "small.jsonl"), `{"scope": "owner", "key": "pet", "content": "a parrot"}`)
	f.write(filepath.Join(f.home, "large.jsonl"), `{"scope": "owner", "key": "pet", "content": "`+strings.Repeat("a crow ", 8000)+`"}`)
	f.host("memory", "import", "small.jsonl")
	config := f.contentOf(f.inHome("config.toml"))
	for _, test := range [][3]string{
		{"0", `config set default_model other`, `config.toml wasn't written .*free some space`},
		{"100", `memory import large.jsonl`, `memory.db can't be used .*free some space`},
		{"800", `plugins call files file_edit '{"path": "long.txt", "old_string": "old", "new_string": "new"}'`, `long.txt.*too large`},
		{"1", `backup`, `wasn't written .*free some space`},
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -f "+test[0]+"; exec host "+test[1]) // In blocks of 512 bytes.
		cmd.Dir, cmd.Env = f.dir, environment(f.home)
		out, err := cmd.CombinedOutput()
		if f.matches(string(out), test[2]); err == nil {
			t.Errorf("%s succeeded", test[1])
		}
	}
	f.matches(f.host("memory", "get", "pet"), "a parrot")
	left, _ := filepath.Glob(f.inHome("backups/*"))
	if f.contentOf(f.inHome("config.toml")) != config || !strings.HasPrefix(f.contentOf(long), "old") || len(left) > 0 {
		t.Errorf("a file has changed, or one is left of the backup: %q", left)
	}

	stop := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -f 0; exec host estop")
	stop.Env = environment(f.home)
	f.must(stop.Run())
	f.declines("Reef is stopped", "plugins", "call", "files", "file_read", `{"path": "long.txt"}`)
}
