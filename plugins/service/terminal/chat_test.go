package main

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

func startChat(t *testing.T, env ...string) *program {
	t.Helper()
	p := start(t, "acme", env, "chat")
	p.see("medium (acme)", "/srv/workspace", "/help", "›")
	return p
}

func (p *program) send(keys ...string) *turn {
	p.t.Helper()
	p.press(append(keys, enter)...)
	return receive(p, p.turns)
}

// The test sees a failed Send as something that never appears.
func (t *turn) emit(event *reefv1.Event) { _ = t.Send(event) }

func (t *turn) text(text string) { t.emit(&reefv1.Event{Event: &reefv1.Event_Text{Text: text}}) }

func (t *turn) started(tool *reefv1.ToolActivity) {
	t.emit(&reefv1.Event{Event: &reefv1.Event_ToolStarted{ToolStarted: tool}})
}

func (t *turn) finished(tool *reefv1.ToolActivity) {
	t.emit(&reefv1.Event{Event: &reefv1.Event_ToolFinished{ToolFinished: tool}})
}

func (t *turn) ask(approval *reefv1.Approval) {
	t.emit(&reefv1.Event{Event: &reefv1.Event_Approval{Approval: approval}})
}

func (t *turn) done(reply string) {
	t.emit(&reefv1.Event{Event: &reefv1.Event_Done{Done: &reefv1.Done{Session: t.GetSession(), Reply: reply}}})
	t.end <- nil
}

func question() *reefv1.Approval {
	return &reefv1.Approval{
		Id: "q1", Question: "Run this command?", Detail: "make clean", Reason: "make is not listed",
		Choices: []reefv1.Verdict{reefv1.Verdict_VERDICT_ONCE, reefv1.Verdict_VERDICT_DENY},
	}
}

func TestLongReplyStreamsAndAppearsOnce(t *testing.T) {
	p := startChat(t)
	turn := p.send("hello")
	testkit.Equal(t, turn.GetCanAnswer(), true)
	testkit.Equal(t, turn.GetFolder(), p.cmd.Dir)
	p.see("waiting")
	turn.emit(&reefv1.Event{Event: &reefv1.Event_Reasoning{Reasoning: "private"}})
	p.see("thinking")
	turn.text("Some **bold** text\n\n```go\n")
	for i := range 60 {
		if i == 30 {
			turn.text("```\n\n")
		}
		turn.text(fmt.Sprintf("- row(%d)\n", i))
		if i%10 == 0 {
			p.see(fmt.Sprintf("row(%d)", i))
		}
	}
	turn.done("the same reply")
	p.press("/quit", enter)
	p.exits(0)
	p.see("Some bold text", "• row(59)", "host agent --session "+turn.GetSession())
	for i := range 60 {
		p.count(fmt.Sprintf("row(%d)", i), 1)
	}
	for _, gone := range []string{"private", "Ctrl-C stops", "the same reply", "```"} {
		p.count(gone, 0)
	}
}

func TestEditing(t *testing.T) {
	p := startChat(t)
	long := strings.Repeat("all:\r\n\tgo build\r\n", 6000)
	for i, step := range [][2]string{
		{"你好界\x1b[D世", "你好世界"},
		{up + "!", "你好世界!"},
		{"discard" + ctrlC + "one\x1b\rtwo\\\rthree", "one\ntwo\nthree"},
		{paste("a\rb\r\nc"), "a\nb\nc"},
		{"see " + paste(long), "see " + strings.ReplaceAll(long, "\r", "")},
		{strings.Repeat("word ", 150), strings.Repeat("word ", 150)},
		{"/etc/hosts", "/etc/hosts"},
		{" /new", " /new"},
	} {
		turn := p.send(step[0])
		if turn.GetText() != step[1] {
			t.Errorf("typed %.60q, and sent %.60q", step[0], turn.GetText())
		}
		turn.done(fmt.Sprint("reply ", i))
		p.see(fmt.Sprint("reply ", i))
	}
}

func TestCommandsAndSessions(t *testing.T) {
	p := start(t, "acme", nil, "chat", "--session", "my plans")
	p.see("›")
	p.press(ctrlC)
	p.see("Press Ctrl-D")
	p.press("/help", enter, "/hlep", enter)
	p.see("Alt-Enter", "/hlep is not a command")
	first := p.send("one")
	testkit.Equal(t, first.GetSession(), "my plans")
	p.press("/new", enter, "two", enter)
	p.see("queued: two")
	first.done("ok")
	if name := receive(p, p.turns).GetSession(); name == "" || name == "my plans" {
		t.Errorf("the new conversation is named %q", name)
	}
	p.see("host agent --session 'my plans'")
}

func TestLeavingInSilence(t *testing.T) {
	p := startChat(t)
	p.press(ctrlD)
	p.exits(0)
	p.count("--session", 0)
}

func TestChatOutlivesAnInterruptAndAnError(t *testing.T) {
	p := startChat(t)
	first := p.send("one")
	first.text("Half a")
	p.see("Half a")
	p.press(ctrlC)
	receive(p, first.ServerStreamingServer.Context().Done())
	p.see("Stopped.")
	p.count("Half a", 1)

	second := p.send("two")
	testkit.Equal(t, second.GetSession(), first.GetSession())
	second.end <- status.Error(codes.Unavailable, "the provider\nis down")
	p.see("✗ the provider is down")
	p.send("three").done("unstreamed")
	p.see("unstreamed")
}

func TestHostGoesAway(t *testing.T) {
	p := startChat(t)
	p.send("one")
	p.server.Stop()
	p.exits(1)
	p.see("error: the host has stopped")
}

func TestTerminationRestoresTheTerminal(t *testing.T) {
	p := startChat(t)
	testkit.Must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.exits(1)
}

func TestToolsRetriesAndNotices(t *testing.T) {
	p := startChat(t, "NO_COLOR=yes")
	turn := p.send("go")
	turn.started(&reefv1.ToolActivity{Id: "1", Name: "read", Summary: "a.txt"})
	turn.started(&reefv1.ToolActivity{Id: "2", Name: "read", Summary: "b.txt"})
	p.see("read a.txt", "read b.txt")
	turn.finished(&reefv1.ToolActivity{Id: "2", Name: "read", Summary: "b.txt", Failed: true, Output: "no such file\nmore", DurationMs: 3})
	turn.finished(&reefv1.ToolActivity{Id: "1", Name: "read", Summary: "a.txt", DurationMs: 1500})
	turn.text("false start")
	p.see("false start")
	turn.emit(&reefv1.Event{Event: &reefv1.Event_Retry{Retry: &reefv1.Notice{Text: "trying again"}}})
	turn.emit(&reefv1.Event{Event: &reefv1.Event_Notice{Notice: &reefv1.Notice{Text: "history was trimmed"}}})
	turn.done("the `end`")
	p.see("✗ read b.txt · 3ms", "no such file", "✓ read a.txt · 1.5s", "trying again", "history was trimmed", "the end")
	p.count("a.txt", 1)
	p.count("more", 0)
	p.count("false start", 0)
	testkit.Equal(t, regexp.MustCompile(`\x1b\[(\d+;)*[39]\d[;m]`).FindString(p.output()), "")
}

func TestOutsideTextStaysText(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J\u202e"
	p := startChat(t)
	turn := p.send("go")
	turn.text(hostile + " &#27;]0;title&#7; &#x202e; [x](&#27;]0;title)")
	tool := &reefv1.ToolActivity{Name: hostile, Summary: hostile, Output: hostile, Failed: true}
	turn.started(tool)
	turn.ask(&reefv1.Approval{Question: hostile, Detail: hostile, Reason: hostile})
	turn.finished(tool)
	turn.emit(&reefv1.Event{Event: &reefv1.Event_Notice{Notice: &reefv1.Notice{Text: hostile}}})
	turn.emit(&reefv1.Event{Event: &reefv1.Event_Retry{Retry: &reefv1.Notice{Text: hostile}}})
	turn.end <- status.Error(codes.Unknown, "last"+hostile)
	p.see("last␛]0;title␇<U+009B>2J<U+202E>")
	testkit.Equal(t, regexp.MustCompile("\x1b]|\a|\u009b|\u202e").FindString(p.output()), "")
}

func TestApprovalShowsEverythingAndDefaultsToDeny(t *testing.T) {
	p := startChat(t)
	approval := question()
	approval.Detail = "@@ -1 +1,40 @@\n-old\n" + strings.Repeat("+new\n", 40)
	p.send("go").ask(approval)
	p.see("Run this command?", "make is not listed", "❯ n  Deny", "Allow once")
	p.count("│ +new", 40)
	p.count("Always", 0)
	testkit.Equal(t, strings.Contains(p.output(), "\x1b[31m-old"), true)
	p.press(enter)
	testkit.Equal(t, receive(p, p.answers).GetVerdict(), reefv1.Verdict_VERDICT_DENY)
}

func TestTypingAheadAnswersNothing(t *testing.T) {
	p := startChat(t)
	turn := p.send("go")
	p.press("wh")
	p.see("› wh")
	turn.ask(question())
	p.see("❯ n  Deny")
	p.press("y", enter, paste("y\r"))
	p.see("Your typing is kept", "❯ n  Deny")
	testkit.Equal(t, len(p.answers), 0)

	p.press(down, enter)
	answer := receive(p, p.answers)
	testkit.Equal(t, answer.GetId(), "q1")
	testkit.Equal(t, answer.GetVerdict(), reefv1.Verdict_VERDICT_ONCE)
	p.see("Allowed once.", "› whyy")
}

func TestWrongCodeCanBeCorrected(t *testing.T) {
	p := startChat(t)
	approval := question()
	approval.NeedsCode = true
	p.send("go").ask(approval)
	p.see("❯ n  Deny")
	p.press("y", enter, "000000", enter)
	p.see("that code is wrong", "One-time code:")
	p.press(paste("123 456"), enter)
	testkit.Equal(t, receive(p, p.answers).GetCode(), "123456")
}

func TestQuestionCloses(t *testing.T) {
	p := startChat(t)
	turn := p.send("go")
	expiring := question()
	expiring.ExpiresAt = time.Now().Unix()
	turn.ask(expiring)
	p.see("has expired")
	turn.ask(question())
	p.see("Esc denies")
	turn.text("Moving on")
	p.see("no longer open", "Ctrl-C stops")
	p.count("Esc denies", 0)

	asker, other := &reefv1.ToolActivity{Id: "1", Name: "asker"}, &reefv1.ToolActivity{Id: "2", Name: "other"}
	turn.started(asker)
	turn.started(other)
	turn.ask(question())
	turn.finished(other)
	p.see("✓ other", "Esc denies")
	turn.finished(asker)
	p.see("✓ asker", "Ctrl-C stops")
	p.count("no longer open", 2)
	testkit.Equal(t, len(p.answers), 0)
}
