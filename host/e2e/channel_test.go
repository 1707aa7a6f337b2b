package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestRefusedSenderIsLoggedWithTheCommandThatAdmitsThem(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	d := c.daemon()
	c.telegram.Say(aStranger, "let me in")
	command := d.logs("run `host (channel allow [^`]+)`")[1]
	c.settles()
	if len(c.model.Requests())+len(c.shown(0)) > 0 {
		t.Fatalf("a stranger reached the model, or was answered: %q", c.shown(0))
	}
	c.host(strings.Fields(command)...)
	c.ask(aStranger, "hello", "re: hello")
}

func TestPairingCodeLinksTheOwnerOnce(t *testing.T) {
	c := newChatFixture(t, "owner = []", "allowed_users = [] # nobody yet")
	c.echoes()
	c.daemon().logs("admits nobody yet")
	code := c.matches(c.host("channel", "pair", "telegram"), `/bind (\S+)`)[1]
	c.ask(aStranger, "/bind AAAAA-AAAAA", "wrong")
	c.telegram.Say(theOwner, "/bind "+strings.ToLower(code))
	c.ask(theOwner, "/status", "You are the owner")
	c.telegram.Say(aMember, "/bind "+code)
	c.telegram.Say(aMember, "hello")
	c.settles()
	c.shows(aMember)
	c.matches(c.host("channel", "list"), `telegram +ok +101 +101`)
	saved, err := os.ReadFile(c.configPath())
	c.must(err)
	c.matches(string(saved), `# nobody yet`)
}

func TestWhatAGroupMustDoToBeAnswered(t *testing.T) {
	for settings, want := range map[string][]string{
		"":                    {"plain", "/paw prefixed", "named", "/pawn"},
		"mention_only = true": {"/paw prefixed", "named", "/pawn"},
		"bot_prefix = '!paw'": {"prefixed", "named"},
	} {
		t.Run(settings, func(t *testing.T) {
			c := newChatFixture(t, "", settings)
			c.model.Respond(func(modelserver.Request) modelserver.Reply { return says("ok") })
			c.daemon()
			texts := []string{"plain", "/paw@" + telegramtest.Username + " prefixed", "@" + telegramtest.Username + " named", "/pawn@" + telegramtest.Username}
			if strings.Contains(settings, "prefix") {
				texts = []string{"plain", "!paw prefixed", texts[2], "!pawn"}
			}
			for _, text := range texts {
				c.telegram.SayIn(aGroup, 7, aMember, text)
			}
			var got []string
			c.telegram.Await(func() bool { return c.telegram.Unconfirmed() == 0 })
			c.status("0 unanswered")
			for _, r := range c.model.Requests() {
				_, text, _ := strings.Cut(said(r), "(102): ")
				got = append(got, text)
			}
			if !slices.Equal(got, want) {
				t.Errorf("the model got %q, want %q", got, want)
			}
			if reply := c.telegram.AwaitText(aGroup, "ok"); reply.Thread != 7 || reply.ReplyTo == 0 {
				t.Errorf("got %+v; want an answer in topic 7", reply)
			}
		})
	}
}

func TestOnlyAllowedGroupsAreHeard(t *testing.T) {
	c := newChatFixture(t, "", "allowed_groups = ["+strconv.FormatInt(aGroup, 10)+"]")
	c.model.Respond(func(modelserver.Request) modelserver.Reply { return says("ok") })
	c.daemon()
	c.telegram.SayIn(aGroup-1, 0, aMember, "@"+telegramtest.Username+" elsewhere")
	c.telegram.SayIn(aGroup, 0, aMember, "here")
	c.telegram.AwaitText(aGroup, "ok")
	c.status("0 unanswered")
	if asked := c.model.Requests(); len(asked) != 1 {
		t.Errorf("the model was asked %d times, want once", len(asked))
	}
}

func TestAGroupSeesNothingPrivate(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.write(filepath.Join(c.workspace, "MEMORY.md"), "The safe's code is marigold.")
	c.daemon()
	c.ask(theOwner, "my passport is in the blue drawer upstairs", "re: ")
	c.matches(c.model.Requests()[0].Messages[0].Content, "marigold")
	c.ask(theOwner, "/new", "Started")
	c.ask(theOwner, "where is my passport, which drawer?", "which drawer")
	c.matches(c.lastMessage(), "blue drawer")

	c.telegram.SayIn(aGroup, 0, theOwner, "where is my passport, which drawer?")
	c.telegram.AwaitText(aGroup, "re: ")
	if body := string(c.model.Requests()[2].Body); strings.Contains(body, "marigold") || strings.Contains(body, "blue drawer") {
		t.Errorf("the group's request has the owner's private notes: %s", body)
	}
}

func TestChatCommands(t *testing.T) {
	c := newChatFixture(t, "cost.prices.other = {input = 1000, output = 0}", "")
	c.echoes()
	c.daemon()
	last := func() modelserver.Request { return c.model.Requests()[len(c.model.Requests())-1] }
	c.matches(c.ask(aMember, "/help", "commands").Shown, `(?s)/new.*/stop.*/model.*/status.*/cost.*/compact.*/help`)
	c.ask(aMember, "/new what is this?", "takes no text")
	c.ask(aMember, "/model other", "Only the owner")
	c.ask(aMember, "/etc/hosts is what?", "re: /etc/hosts")
	c.telegram.Await(func() bool { return len(c.telegram.Calls("setMyCommands")) > 0 })

	for _, text := range []string{"one", "/compact", "two"} {
		c.telegram.Say(theOwner, text)
	}
	c.telegram.AwaitText(theOwner, "re: two")
	if messages := last().Messages; len(messages) != 2 || !strings.HasPrefix(messages[1].Content, "<summary>") {
		t.Errorf("after /compact the model sees %+v; want only the summary before the new message", messages[1:])
	}
	for _, text := range []string{"/new", "/model other", "three"} {
		c.telegram.Say(theOwner, text)
	}
	c.awaitRequests(5)
	if len(last().Messages) != 2 || last().Model != "other" {
		t.Errorf("got %d messages for %s; want a new conversation with the other model", len(last().Messages), last().Model)
	}
	c.telegram.AwaitText(theOwner, "re: three")
	c.matches(c.ask(theOwner, "/cost", "This conversation").Shown, `(?s)\$0\.[1-9]\d+, in 1 calls.*of \$5\.00 a day`)
}

func TestStopEndsTheTurnAndThoseThatWait(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.daemon()
	c.telegram.Say(theOwner, "slow")
	c.telegram.Say(theOwner, "queued")
	c.awaitRequests(1)
	c.telegram.Await(func() bool { return len(c.telegram.Calls("sendChatAction")) > 0 })
	c.telegram.Say(theOwner, "/stop")
	c.telegram.Say(theOwner, "after")
	c.settles()
	if got := slices.Sorted(slices.Values(c.shown(theOwner))); !slices.Equal(got, []string{"Stopped, and dropped 1 more that waited.", "re: after"}) {
		t.Errorf("got %q", got)
	}
}

func TestNewMessageInterruptsAndKeepsWhatWasSaid(t *testing.T) {
	c := newChatFixture(t, "", "interrupt_on_new_message = true")
	c.echoes()
	c.daemon()
	c.telegram.Say(theOwner, "slow: book a table")
	c.awaitRequests(1)
	c.telegram.Say(theOwner, "slow: for four")
	c.ask(theOwner, "at eight", "re: at eight")
	c.shows(theOwner, "re: at eight")
	requests := c.model.Requests()
	c.matches(string(requests[len(requests)-1].Body), `book a table.*for four.*at eight`)
}

func TestOwnerApprovesAMembersCommandByButton(t *testing.T) {
	c := newChatFixture(t, "", "", calls("shell", "command", "touch made # `*_<b>\u202e"), says("done"))
	c.daemon()
	c.ask(aMember, "make it", "I have asked")
	question := c.telegram.AwaitText(theOwner, "touch made # `*_<b>\\u202e")
	c.matches(question.Shown, `For: .*telegram:102`)
	c.ask(aMember, question.Buttons[0].Data, "Only the owner")
	c.has("made", false)

	c.telegram.Press(theOwner, question, "Allow")
	c.telegram.AwaitText(aMember, "done")
	c.has("made", true)
	c.telegram.Await(func() bool { return len(c.telegram.Messages(theOwner)[0].Buttons) == 0 })
	c.ask(theOwner, question.Buttons[0].Data, "no open question")
}

func TestOwnerDeniesByTyping(t *testing.T) {
	c := newChatFixture(t, "", "", calls("shell", "command", "touch made"), says("as you wish"))
	c.daemon()
	c.ask(theOwner, "make it", "touch made")
	c.status("0 unsent")
	c.ask(theOwner, "No.", "as you wish")
	c.has("made", false)
	c.matches(c.lastMessage(), "the owner said no")
}

func TestYesAnswersOnlyAQuestionThatWasShown(t *testing.T) {
	c := newChatFixture(t, "", "filter_tool_messages = true")
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		if last := r.Messages[len(r.Messages)-1]; last.Role == "user" && strings.HasSuffix(last.Content, "make it") {
			return calls("shell", "command", "touch made")
		}
		return says("ok")
	})
	c.daemon()
	c.telegram.SayIn(aGroup, 0, aMember, "make it")
	c.telegram.AwaitText(theOwner, "touch made")
	c.telegram.SayIn(aGroup, 0, theOwner, "Yes!")
	c.telegram.SayIn(aGroup, 0, theOwner, "/approve")
	c.telegram.AwaitText(aGroup, "no question is open")

	c.telegram.Fail("sendMessage", -1, telegramtest.Flood(600))
	c.telegram.Say(theOwner, "make it")
	c.status("will be tried again")
	c.telegram.Say(theOwner, "yes")
	c.status("4 unanswered")
	c.has("made", false)
}

func TestGuestInAGroupSeesNoMembersToolResult(t *testing.T) {
	c := newChatFixture(t, "", "allowed_users = [102, '*']", calls("file_read", "path", "pay.txt"), says("read"), says("hello"))
	c.write(filepath.Join(c.workspace, "pay.txt"), "marigold")
	c.daemon()
	c.telegram.SayIn(aGroup, 0, aMember, "read the file with the salaries in it")
	c.telegram.SayIn(aGroup, 0, aStranger, "what is in the file with the salaries?")
	c.telegram.AwaitText(aGroup, "hello")
	if r := c.model.Requests()[2]; len(r.Messages) != 2 || strings.Contains(string(r.Body), "salaries in it") {
		t.Errorf("the guest's request is %s", r.Body)
	}
}

func TestChineseSurvivesEveryCut(t *testing.T) {
	for shift := range 3 {
		t.Run(fmt.Sprint(shift), func(t *testing.T) {
			word := strings.Repeat("a", shift) + strings.Repeat("海", 200)
			c := newChatFixture(t, "agent.max_tool_output = 1000", "draft_update_interval_ms = 100",
				calls("shell", "command", "touch made; for i in 1 2 3 4 5 6 7 8 9 10; do echo "+word+"; done"), says("done"))
			d := c.daemon()
			question := c.ask(theOwner, "go", word)
			c.telegram.AwaitText(theOwner, "🔧 shell")
			c.telegram.Press(theOwner, question, "Allow")
			c.telegram.AwaitText(theOwner, "✓ shell")
			c.awaitRequests(2)
			for _, text := range append(c.shown(0), c.lastMessage(), d.log(), c.host("audit")) {
				if !utf8.ValidString(text) || strings.ContainsRune(text, utf8.RuneError) {
					t.Errorf("a character was cut in %q", text)
				}
			}
		})
	}
}

func TestToolActivityIsOneEditedLine(t *testing.T) {
	for name, test := range map[string]struct{ top, channel, want string }{
		"by default":      {"", "", "✓ shell sleep 1.3 (2 calls)"},
		"without details": {"show_tool_details = false", "", "✓ shell ... (2 calls)"},
		"filtered":        {"", "filter_tool_messages = true", ""},
		"with thinking":   {"", "filter_tool_messages = true\nfilter_thinking = false", "💭 Let me wait."},
	} {
		t.Run(name, func(t *testing.T) {
			waits := calls("shell", "command", "sleep 1.3")
			waits.Reasoning = "Let me wait."
			c := newChatFixture(t, "autonomy.allowed_commands = ['sleep']\n"+test.top, test.channel, calls("file_read", "path", "SOUL.md"), waits, says("done"))
			c.daemon()
			c.ask(theOwner, "go", "done")
			c.shows(theOwner, slices.DeleteFunc([]string{test.want, "done"}, func(text string) bool { return text == "" })...)
		})
	}
}

func TestDraftBecomesTheReplyEvenAcrossACrash(t *testing.T) {
	c := newChatFixture(t, "", "stream_mode = 'partial'", modelserver.Reply{Text: "Once upon a", Hang: true}, says("Once upon a **time**."))
	d := c.daemon()
	c.ask(theOwner, "a story", "Once upon")
	c.ask(aMember, "/status", "a member") // Its commits follow the draft's.
	d.kill()
	c.daemon()
	c.shows(theOwner, "Once upon a time.")
}

func TestDraftDoesNotOvertakeAnEarlierReply(t *testing.T) {
	c := newChatFixture(t, "", "stream_mode = 'partial'", says("first"), modelserver.Reply{Text: "second", Hang: true})
	c.telegram.Fail("sendMessage", 2, telegramtest.Fault{Status: 503})
	c.daemon()
	c.telegram.Say(theOwner, "one")
	c.telegram.Say(theOwner, "two")
	c.shows(theOwner, "first", "second")
}

func TestResumedTurnLeavesItsAttachmentAlone(t *testing.T) {
	c := newChatFixture(t, "", "filter_tool_messages = true")
	var saved atomic.Value
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		_, note, _ := strings.Cut(said(r), "[Attached: ")
		saved.Store(strings.Fields(note)[0])
		if len(r.Messages) == 2 {
			return calls("file_write", "path", strings.Fields(note)[0], "content", "edited")
		}
		return modelserver.Reply{Text: "done", Hang: len(c.model.Requests()) == 2}
	})
	d := c.daemon()
	c.telegram.Post(theOwner, theOwner, telegramtest.Object{"document": c.telegram.AddFile([]byte("original"))})
	c.awaitRequests(2)
	d.kill()
	c.daemon()
	c.shows(theOwner, "done")
	if text, _ := os.ReadFile(filepath.Join(c.workspace, saved.Load().(string))); string(text) != "edited" {
		t.Errorf("the file holds %q", text)
	}
}

func TestFilesGoBothWays(t *testing.T) {
	c := newChatFixture(t, "", "allowed_users = [101, '*']")
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		if _, saved, ok := strings.Cut(said(r), "[Attached: "); ok && len(r.Messages) == 2 {
			return calls("send_file_to_user", "file_path", strings.Fields(saved)[0])
		}
		return says("re: " + said(r))
	})
	c.daemon()
	for _, user := range []int64{theOwner, aStranger} {
		file := c.telegram.AddFile([]byte("a,b\n1,2\n"))
		file["file_name"] = "../../AGENTS 报告.csv"
		c.telegram.Post(user, user, telegramtest.Object{"document": file, "caption": "look"})
	}
	c.telegram.AwaitText(aStranger, "a guest can't send files")
	c.matches(c.telegram.AwaitText(theOwner, "re: ").Shown, `memory/attachments/[^/]+AGENTS_报告\.csv`)
	if back := c.telegram.Messages(theOwner)[0].File; back == nil || string(back.Data) != "a,b\n1,2\n" {
		t.Errorf("got the file %+v back", back)
	}
	if fetched := len(c.telegram.Calls("getFile")); fetched != 1 {
		t.Errorf("%d files were fetched; want only the owner's", fetched)
	}
}

func TestGuestLearnsNothingFromAFailure(t *testing.T) {
	refusal := modelserver.Reply{Status: 401, Text: "bad key"}
	c := newChatFixture(t, "", "allowed_users = [101, '*']", refusal, refusal)
	c.daemon()
	c.matches(c.ask(theOwner, "hi", "bad key").Text, `run <code>host onboard</code>`)
	c.telegram.Say(aStranger, "hi")
	c.shows(aStranger, "⚠️ I couldn't answer that. Please try again later.")
}

func TestChannelCommands(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.matches(c.host("channel", "doctor"), `(?s)ok +telegram .*@reef_bot.*host service install`)
	c.host("channel", "send", "**to you**")
	c.host("channel", "send", "to them", "--channel-id", "telegram", "--recipient", "-500")
	c.shows(0, "to you", "to them")

	c.echoes()
	d := c.launch("channel", "start")
	c.ask(aMember, "hi", "re: hi")
	c.telegram.Fail("sendMessage", 1, telegramtest.Fault{Status: 503})
	c.status("channel:telegram +ok")
	c.host("channel", "send", "through the outbox")
	c.shows(theOwner, "to you", "through the outbox")
	if strings.Contains(d.log(), "gateway") {
		t.Errorf("the gateway runs too:\n%s", d.log())
	}

	c.host("config", "set", "channels_config.telegram.bot_token", "123:WRONG")
	out, _ := c.command("channel", "doctor", "telegram").CombinedOutput()
	c.matches(string(out), `error +telegram .*token`)
	out, _ = c.command("channel", "allow", "telegram", "ann", "--owner").CombinedOutput()
	c.matches(string(out), `must be named by id`)
	c.host("channel", "remove", "telegram")
	c.matches(c.host("channel", "list"), `telegram +not set up +nobody +-`)
}
