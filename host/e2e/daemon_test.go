package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestTwentyHeldMessagesAreAnsweredOnceAfterAKill(t *testing.T) {
	c := newChatFixture(t, "", "allowed_users = ['*']")
	release := c.echoes()
	d := c.daemon()
	for i := range int64(20) {
		c.telegram.Say(200+i/2, fmt.Sprint("slow ", i%2))
	}
	c.status("20 unanswered")
	d.kill()
	release()
	c.daemon()
	c.settles()
	for chat := range int64(10) {
		c.shows(200+chat, "re: slow 0", "re: slow 1")
	}
}

func TestCommandInFlightIsNotRunAgain(t *testing.T) {
	both := calls("shell", "command", "echo first >> log; sleep 600")
	both.Calls = append(both.Calls, calls("shell", "command", "echo second >> log").Calls...)
	c := newChatFixture(t, "autonomy.allowed_commands = ['*']", "filter_tool_messages = true", both, says("checked"))
	log := filepath.Join(c.workspace, "log")
	d := c.daemon()
	c.telegram.Say(theOwner, "go")
	c.telegram.Await(func() bool { text, _ := os.ReadFile(log); return len(text) > 0 })
	d.kill()
	c.daemon()
	c.shows(theOwner, "checked")
	if text, _ := os.ReadFile(log); string(text) != "first\nsecond\n" {
		t.Errorf("the commands wrote %q", text)
	}
	c.matches(c.model.Requests()[1].Messages[3].Content, "may or may not have run")
}

func TestQuestionOutlivesTheDaemon(t *testing.T) {
	for name, end := range map[string]func(*daemon){"killed": (*daemon).kill, "stopped": (*daemon).stop} {
		t.Run(name, func(t *testing.T) {
			c := newChatFixture(t, "", "filter_tool_messages = true", calls("shell", "command", "touch made"), says("done"))
			d := c.daemon()
			question := c.ask(theOwner, "go", "touch made")
			c.status("0 unsent")
			end(d)
			c.daemon()
			c.telegram.Press(theOwner, question, "Allow")
			c.settles()
			c.has("made", true)
			if asked := tally(c.shown(theOwner))[question.Shown]; asked != 1 {
				t.Errorf("it was asked %d times", asked)
			}
		})
	}
}

func TestStoppedMessageStaysStopped(t *testing.T) {
	c := newChatFixture(t, "channels_config.max_concurrent = 1", "")
	release := c.echoes()
	d := c.daemon()
	c.telegram.Say(aMember, "slow")
	c.telegram.Say(theOwner, "delete it all")
	c.ask(theOwner, "/stop", "Stopped.")
	c.status("0 unsent")
	d.kill()
	release()
	c.daemon()
	c.settles()
	c.shows(theOwner, "Stopped.")
}

func TestMessageThatOutlastsTenDaemonsIsGivenUp(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.telegram.Say(theOwner, "slow")
	for n := range 11 {
		d := c.daemon()
		c.awaitRequests(n + 1)
		c.telegram.Await(func() bool { return c.telegram.Unconfirmed() == 0 })
		d.kill()
	}
	c.daemon()
	c.telegram.AwaitText(theOwner, "given up")
}

func TestGatewaysTurnsCountTowardsTheLimit(t *testing.T) {
	c := newChatFixture(t, "channels_config.max_concurrent = 1\ngateway.require_pairing = false", "")
	release := c.echoes()
	d := c.daemon()
	answered := make(chan error, 1)
	go func() {
		response, err := http.Post(d.URL+"/v1/chat/completions", "application/json", strings.NewReader(`{"messages":[{"role":"user","content":"slow"}]}`))
		if err == nil {
			err = response.Body.Close()
		}
		answered <- err
	}()
	c.awaitRequests(1)
	c.telegram.Say(theOwner, "next")
	c.ask(theOwner, "/status", "You are")
	if n := len(c.model.Requests()); n != 1 {
		t.Errorf("%d turns ran at once", n)
	}
	release()
	c.must(<-answered)
	c.telegram.AwaitText(theOwner, "re: next")
}

func TestTerminationDrains(t *testing.T) {
	c := newChatFixture(t, "", "")
	release := c.echoes()
	d := c.daemon()
	c.telegram.Say(theOwner, "slow")
	c.telegram.Say(theOwner, "next")
	c.status("2 unanswered")
	c.must(d.cmd.Process.Signal(syscall.SIGTERM))
	d.logs("Stopping")
	release()
	c.must(d.wait())
	c.shows(theOwner, "re: slow")
	c.daemon()
	c.shows(theOwner, "re: slow", "re: next")
}

func TestOneDaemonAHome(t *testing.T) {
	c := newChatFixture(t, "", "")
	first := c.daemon()
	second := c.launch("channel", "start")
	if second.wait() == nil {
		t.Fatal("a second daemon ran")
	}
	c.matches(second.log(), fmt.Sprintf(`already \(process %d\)`, first.cmd.Process.Pid))
	first.stop()
	c.status("Daemon +not running")
}

func TestDaemonRefusesABrokenConfig(t *testing.T) {
	c := newChatFixture(t, "autonomy.level = 'read_only", "")
	d := c.launch("daemon", "--port", "0")
	if d.wait() == nil || len(c.telegram.Calls("getUpdates")) > 0 {
		t.Fatal("it started")
	}
	c.matches(d.log(), `config\.toml:5\b`)
}

func TestTerminalGoesThroughTheDaemonWithItsOverrides(t *testing.T) {
	c := newChatFixture(t, "autonomy.non_cli_excluded_tools = ['file_read']\ncost.prices.flagged = {input = 0, output = 0}", "",
		calls("file_read", "path", "SOUL.md"), says("one"), says("two"), modelserver.Reply{Status: 401, Text: "bad key"})
	c.daemon()
	cmd := c.command("agent", "-m", "hi", "--model", "flagged")
	cmd.Env = append(cmd.Env, "REEF_TEMPERATURE=0.25")
	if out, err := cmd.Output(); string(out) != "one\n" || err != nil {
		t.Fatalf("got %q, %v", out, err)
	}
	c.ask(theOwner, "hi", "two")
	requests := c.model.Requests()
	c.matches(string(requests[0].Body), `"temperature":0.25`)
	if requests[0].Model != "flagged" || requests[2].Model != "scripted" || strings.Contains(requests[1].Messages[3].Content, "Refused") {
		t.Errorf("the models were %s and %s, and the terminal's call gave %q", requests[0].Model, requests[2].Model, requests[1].Messages[3].Content)
	}
	if requests[0].Remote != requests[2].Remote {
		t.Error("the terminal had a provider process of its own")
	}
	out, err := c.command("agent", "-m", "hi").CombinedOutput()
	if c.matches(string(out), `^error: .*bad key`); err == nil {
		t.Error("a failed turn exited with 0")
	}
}

func TestADaemonHidesNoFaultInATerminalsOverrides(t *testing.T) {
	f := newFixture(t, acpPriced, says("unchanged"))
	file := filepath.Join(f.home, ".reef", "config.toml")
	good, err := os.ReadFile(file)
	f.must(err)
	faults := func() (said string) {
		for _, c := range [][2]string{{string(good), "REEF_TEMPERATURE=warm"}, {string(good) + "[broken", "REEF_MODEL=other"}} {
			f.write(file, c[0])
			cmd := f.command("agent", "-m", "hi")
			cmd.Env = append(cmd.Env, c[1])
			out, err := cmd.CombinedOutput()
			said += fmt.Sprintln(string(out), err)
		}
		return said
	}
	alone := faults()
	f.matches(alone, `(?s)^error: REEF_TEMPERATURE.*exit status.*error: .*not valid TOML.*exit status`)
	f.write(file, string(good))
	f.daemon()
	if forwarded := faults(); forwarded != alone {
		t.Errorf("through the daemon:\n%s\nalone:\n%s", forwarded, alone)
	}
	f.matches(f.host("agent", "-m", "hi"), "unchanged") // With nothing to override, the last good config serves.
}

func TestDisabledChannelKeepsItsMessages(t *testing.T) {
	c := newChatFixture(t, "", "")
	release := c.echoes()
	c.daemon()
	c.telegram.Say(theOwner, "slow")
	c.telegram.Say(theOwner, "next")
	c.status("2 unanswered")
	c.host("config", "set", "channels_config.telegram.enabled", "false")
	release()
	c.status("1 unanswered")
	c.configure("", "")
	c.shows(theOwner, "re: slow", "re: next")
}

func TestSenderWhoIsRemovedGetsNoFurtherAnswers(t *testing.T) {
	c := newChatFixture(t, "", "")
	release := c.echoes()
	c.daemon()
	c.telegram.Say(aMember, "slow")
	c.telegram.Say(aMember, "queued")
	c.status("2 unanswered")
	c.awaitRequests(1)
	c.host("config", "set", "channels_config.telegram.allowed_users", "101")
	release()
	c.settles()
	c.shows(aMember, "re: slow")
}
