package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/terminal/internal/markdown"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// section is a kind of output. A blank row sets one kind apart from the next.
type section int

const (
	message section = iota
	prose
	activity
	asking
)

type turn struct {
	updates <-chan update
	cancel  context.CancelFunc
	began   time.Time

	last     section
	reply    markdown.Stream
	streamed bool // Text has come since the last tool call.
	thinking bool
	running  []call
	question *question // Nil unless one is open.
}

// update is a turn's next event, or the error that ends it.
type update struct {
	event *reefv1.Event
	err   error
}

type call struct {
	*reefv1.ToolActivity
	began time.Time
}

func (c *chat) startTurn(ctx context.Context, text string) {
	ctx, cancel := context.WithCancel(ctx)
	updates := make(chan update)
	request := &reefv1.SendRequest{Text: text, Session: c.session, CanAnswer: true, Interactive: true, Folder: c.folder, Compact: isCompact(text)}
	go func() {
		stream, err := c.control.Send(ctx, request)
		for next := (update{err: err}); ; {
			if next.err == nil {
				next.event, next.err = stream.Recv()
			}
			select {
			case updates <- next:
			case <-ctx.Done(): // Every way of ending a turn cancels it.
				return
			}
		}
	}()
	c.turn, c.spoken = &turn{updates: updates, cancel: cancel, began: time.Now()}, true
}

func (c *chat) onEvent(event *reefv1.Event) {
	t := c.turn
	t.thinking = false
	switch event := event.GetEvent().(type) {
	case *reefv1.Event_Text:
		c.withdrawQuestion()
		t.reply.Add(event.Text)
		t.streamed = t.streamed || event.Text != ""
	case *reefv1.Event_Reasoning:
		c.withdrawQuestion()
		t.thinking = true
	case *reefv1.Event_Retry:
		c.withdrawQuestion()
		c.onRetry(event.Retry.GetText())
	case *reefv1.Event_Notice:
		c.report(display.Warn.Styled("! "), display.Line(event.Notice.GetText()))
	case *reefv1.Event_ToolStarted:
		c.finishReply()
		t.streamed, t.running = false, append(t.running, call{event.ToolStarted, time.Now()})
	case *reefv1.Event_ToolFinished:
		c.onToolFinished(event.ToolFinished)
	case *reefv1.Event_Approval:
		c.withdrawQuestion()
		c.ask(event.Approval)
	case *reefv1.Event_Settled:
		if q := c.openQuestion(); q != nil && q.GetId() == event.Settled {
			c.withdrawQuestion()
		}
	case *reefv1.Event_Done:
		if !t.streamed {
			t.reply.Add(event.Done.GetReply())
		}
		c.endTurn("", "")
	}
}

// onRetry drops the text that is still live. What has reached the scrollback can only be disowned.
func (c *chat) onRetry(why string) {
	t := c.turn
	why = display.Line(why)
	if t.streamed && t.last == prose {
		why += " (the reply starts over)"
	}
	t.reply, t.streamed = markdown.Stream{}, false
	c.report(display.Warn.Styled("↻ "), display.Dim.Styled(why))
}

func (c *chat) onToolFinished(tool *reefv1.ToolActivity) {
	t := c.turn
	c.finishReply()
	t.streamed = false
	t.running = slices.DeleteFunc(t.running, func(running call) bool { return running.GetId() == tool.GetId() })
	if len(t.running) == 0 { // Until then, the question may be another call's.
		c.withdrawQuestion()
	}
	took := duration(time.Duration(tool.GetDurationMs()) * time.Millisecond)
	if !tool.GetFailed() {
		c.print(activity, toolRow(display.Good.Styled("✓"), tool, took, c.width()))
		return
	}
	c.print(activity, toolRow(display.Bad.Styled("✗"), tool, took, c.width()))
	if why, _, _ := strings.Cut(strings.TrimSpace(tool.GetOutput()), "\n"); why != "" {
		c.say("  ", display.Dim.Styled(display.Fit(display.Line(why), 3*c.width())))
	}
}

func (c *chat) onFailure(ctx context.Context, err error) error {
	if status.Code(err) == codes.Unavailable && !c.hostAnswers(ctx) {
		return errHostGone
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the turn ended without a reply")
	}
	c.endTurn(display.Bad.Styled("✗ "), display.Line(sdk.ErrorText(err)))
	return nil
}

// hostAnswers tells a host that has gone from one that passes on a plugin's UNAVAILABLE.
func (c *chat) hostAnswers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.control.GetStatus(ctx, &reefv1.Empty{})
	return status.Code(err) != codes.Unavailable
}

// interrupt stops the turn, if there is one, and whatever was to follow it.
func (c *chat) interrupt() {
	if c.turn == nil {
		return
	}
	text := "Stopped."
	if len(c.queue) > 0 {
		text += " Queued messages were not sent; Up brings them back."
	}
	c.queue, c.turn.question = nil, nil
	c.endTurn(display.Warn.Styled("■ "), display.Dim.Styled(text))
}

// endTurn settles all that is live, and prints the last word, if any.
func (c *chat) endTurn(marker, lastWord string) {
	c.turn.cancel()
	c.withdrawQuestion()
	c.finishReply()
	for _, running := range c.turn.running {
		c.print(activity, toolRow(display.Dim.Styled("■"), running.ToolActivity, "unfinished", c.width()))
	}
	if lastWord != "" {
		c.report(marker, lastWord)
	}
	c.turn = nil
}

func (c *chat) finishReply() { c.print(prose, c.turn.reply.Finish(c.width())...) }

// report prints a line about the turn, after the text that came before it.
func (c *chat) report(marker, text string) {
	c.finishReply()
	c.print(activity, display.Hang(marker, text, c.width())...)
}

func (c *chat) print(kind section, rows ...string) {
	if len(rows) > 0 {
		c.term.Print(c.turn.gap(kind)...)
		c.term.Print(rows...)
		c.turn.last = kind
	}
}

func (t *turn) gap(next section) []string {
	if next == t.last {
		return nil
	}
	return []string{""}
}

// toolRow shortens the summary, so that the outcome stays in sight.
func toolRow(mark string, tool *reefv1.ToolActivity, outcome string, width int) string {
	row := mark + " " + display.Bold.Styled(display.Line(tool.GetName()))
	if summary := display.Line(tool.GetSummary()); summary != "" {
		row += " " + summary
	}
	outcome = " · " + outcome
	return display.Fit(row, width-ansi.StringWidth(outcome)) + display.Dim.Styled(outcome)
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	default:
		return d.Round(time.Second).String()
	}
}
