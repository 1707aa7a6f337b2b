package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
)

// plugins maps the last argument of each of the daemon's children, which for a light plugin is its name, to its process id.
func (d *daemon) plugins() map[string]string {
	found := map[string]string{}
	for _, pid := range descendants(strconv.Itoa(d.cmd.Process.Pid)) {
		if line, _ := os.ReadFile("/proc/" + pid + "/cmdline"); alive(pid) && strings.Contains(string(line), "/plugins/") {
			args := strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
			found[filepath.Base(args[len(args)-1])] = pid
		}
	}
	return found
}

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	c := newChatFixture(t, "", "")
	release := c.echoes()
	d := c.daemon()
	c.ask(theOwner, "one", "re: one")
	before := d.plugins()

	c.configure("default_temperature = 0.1", "allowed_users = [101, 999]")
	d.logs(`(?s)Config loaded.*Config loaded`)
	c.host("plugins", "disable", "git")
	c.ask(aStranger, "two", "re: two")
	c.matches(string(c.model.Requests()[1].Body), `"temperature":0.1`)

	c.write(c.configPath(), "[autonomy")
	d.logs("The last good config stays in force")
	c.telegram.Say(theOwner, "slow")
	c.awaitRequests(3)
	if after := d.plugins(); after["telegram"] != before["telegram"] {
		t.Errorf("the channel was restarted: %v became %v", before, after)
	}

	c.telegram = telegramtest.New(t)
	c.configure("", "")
	c.ask(aMember, "three", "re: three")
	release()
	c.shows(theOwner, "re: slow")
	if after := d.plugins(); after["telegram"] == before["telegram"] || after["openai"] != before["openai"] || after["sqlite"] != before["sqlite"] {
		t.Errorf("%v became %v; want only a new channel", before, after)
	}
}

func TestUpgradedPluginTakesOver(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	installed := filepath.Join(c.home, "lib")
	c.must(exec.Command("sh", "-ec", `mkdir -p "$2/plugins"; cd "$1"; cp host "$2"; cd plugins; cp -r reef-core telegram openai sqlite "$2/plugins"`, "sh", bin, installed).Run())
	d := c.start(filepath.Join(installed, "host"), "daemon", "--port", "0")
	c.ask(theOwner, "one", "re: one")
	c.settles()
	before := d.plugins()
	c.must(exec.Command("sh", "-ec", `cd "$1/plugins"; cp reef-core new; mv new reef-core`, "sh", installed).Run())
	c.telegram.Say(theOwner, "two")
	if !testkit.Eventually(func() bool {
		now := d.plugins()
		return now["telegram"] != "" && now["telegram"] != before["telegram"] && !alive(before["telegram"]) && !alive(before["openai"])
	}) {
		t.Fatalf("%v became %v", before, d.plugins())
	}
	c.telegram.Say(theOwner, "three")
	c.shows(theOwner, "re: one", "re: two", "re: three")
}
