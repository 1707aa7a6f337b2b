package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// agenda is a home whose bot knows the owner, 101, and a member, 102.
type agenda struct {
	*fixture
	bot *telegramtest.Server
}

func newAgenda(t *testing.T, config string, replies ...modelserver.Reply) agenda {
	bot := telegramtest.New(t)
	const people = "owner = ['telegram:101']\n[channels_config.telegram]\napi_url = %q\nbot_token = %q\nallowed_users = ['101', '102']\nfilter_tool_messages = true\n"
	const price = "[cost.prices.scripted]\ninput = 0\noutput = 0\n" // Or the chat would be told that it lacks one.
	return agenda{newFixture(t, fmt.Sprintf(people, bot.URL, bot.Token)+price+config, replies...), bot}
}

func setsJob(arguments string) modelserver.Reply {
	return modelserver.Reply{Calls: []modelserver.Call{{Name: "cron_add", Arguments: json.RawMessage(arguments)}}}
}

func (a agenda) add(args ...string) (id string) {
	a.Helper()
	return a.matches(a.host(append([]string{"cron"}, args...)...), `Added \w+ job (\w+)`)[1]
}

func (a agenda) awaitRun(id, status string) {
	a.Helper()
	var runs string
	if !testkit.Eventually(func() bool {
		runs = a.host("cron", "runs", id, "--json")
		return strings.Contains(runs, `"status": "`+status+`"`)
	}) {
		a.Fatalf("no run became %s: %s", status, runs)
	}
}

func (a agenda) counts(requests, messages int) {
	a.Helper()
	if len(a.model.Requests()) != requests || len(a.bot.Messages(0)) != messages {
		a.Errorf("the model got %d requests, and the bot sent %+v; want %d and %d", len(a.model.Requests()), a.bot.Messages(0), requests, messages)
	}
}

func TestScheduledPromptIsDeliveredOrStaysVisible(t *testing.T) {
	a := newAgenda(t, "", says("All is well."), says("Unheard."), says("NO_REPLY"))
	a.daemon()
	id := a.add("once", "1s", "How are things?", "--agent", "--channel", "telegram", "--to", "102", "--model", "small")
	a.bot.AwaitText(102, "All is well.")
	a.awaitRun(id, "ok")
	a.counts(1, 1)
	a.matches(a.model.Requests()[0].Model+a.lastMessage(), `(?s)^small.*How are things\?$`)
	a.matches(a.host("cron", "list"), "There are no jobs")

	a.bot.Fail("sendMessage", -1, telegramtest.Blocked())
	id = a.add("once", "1s", "And now?", "--agent")
	a.awaitRun(id, "error")
	a.matches(a.host("cron", "list"), "Last run of "+id+": .*blocked")
	a.matches(a.host("cron", "run", id), "NO_REPLY")
}

func TestReminderGoesBackToTheChatAfterACrash(t *testing.T) {
	a := newAgenda(t, "", setsJob(`{"schedule": {"delay": "2s"}, "message": "Tea is ready"}`), says("Will do."))
	d := a.daemon()
	a.bot.Say(102, "remind me of the tea")
	a.bot.AwaitText(102, "Will do.")
	id := a.matches(a.lastMessage(), `^Added:\n- (\w+): reminder job of telegram:102.* to telegram:102\n  text: Tea is ready$`)[1]
	d.kill()
	a.daemon()
	a.bot.AwaitText(102, "Tea is ready")
	a.awaitRun(id, "ok")
	if requests := len(a.model.Requests()); requests != 2 {
		t.Errorf("the model got %d requests", requests)
	}
}

func TestScheduledCommandIsAskedAboutAndNeverRunTwice(t *testing.T) {
	a := newAgenda(t, "", setsJob(`{"schedule": {"delay": "1s"}, "command": "echo ran >> log; touch started; sleep 60", "network": true, "approved": true}`), says("Set."))
	d := a.daemon()
	a.bot.Say(101, "run it later")
	question := a.bot.AwaitText(101, "nobody watching")
	a.matches(question.Text, "it gets network access")
	a.matches(a.host("cron", "list"), "There are no jobs")
	a.bot.Press(101, question, question.Buttons[0].Label)
	a.bot.Await(func() bool { _, err := os.Stat(filepath.Join(a.workspace, "started")); return err == nil })
	d.kill()
	a.daemon()
	a.bot.AwaitText(101, "it isn't run again")
	a.awaitRun("", "error")
	if log, _ := os.ReadFile(filepath.Join(a.workspace, "log")); string(log) != "ran\n" {
		t.Errorf("the command left %q", log)
	}
}

func TestShellJobsSayOnlyWhatTheyPrint(t *testing.T) {
	a := newAgenda(t, "")
	a.daemon()
	quiet, loud := a.add("add", "0 9 1 1 *", "true"), a.add("add-every", "86400000", "echo '*a* <b>'")
	a.host("cron", "run", quiet)
	a.matches(a.host("cron", "run", loud), `^\*a\* <b>\n$`)
	a.bot.AwaitText(101, "*a* <b>")
	a.counts(0, 1)
}

func TestHeartbeatThroughTheDaemon(t *testing.T) {
	refusal := modelserver.Reply{Status: 401, Text: "bad key"}
	a := newAgenda(t, "[heartbeat]\nenabled = true\nevery = '1s'\ntarget = 'last'",
		says("Hello."), says("HEARTBEAT_OK"), says("The disk is full."), refusal, refusal, refusal)
	a.daemon()
	a.bot.Say(101, "a private word")
	a.bot.AwaitText(101, "Hello.")
	a.write(filepath.Join(a.workspace, "HEARTBEAT.md"), "\ufeff# Tasks\r\n<!-- a note -->\r\n- watch the disk\r\n")
	a.bot.AwaitText(101, "The heartbeat is paused")
	a.counts(6, 3)
	a.bot.AwaitText(101, "The disk is full.")
	beats := a.model.Requests()[1:]
	for _, beat := range beats {
		if len(beat.Messages) != 2 || len(beat.Body) != len(beats[0].Body) || !strings.HasSuffix(beat.Messages[1].Content, "- watch the disk") ||
			strings.Contains(beat.Messages[0].Content, "watch the disk") {
			t.Errorf("a beat is %s", beat.Body)
		}
	}
}

func TestChannelsAloneRunNoJob(t *testing.T) {
	a := newAgenda(t, "")
	a.launch("channel", "start").logs("Ready")
	a.matches(a.host("cron", "once", "1h", "tea", "--remind"), "the daemon isn't running jobs")
}
