package chat

import (
	"context"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func (c *chat) openQuestion() *question {
	if c.turn == nil {
		return nil
	}
	return c.turn.question
}

// ask prints the question to the scrollback, where there is room for all of it.
func (c *chat) ask(approval *reefv1.Approval) {
	c.finishReply()
	title := display.Bold.Styled(display.Line(approval.GetQuestion()))
	c.print(asking, display.Hang(display.Warn.Styled("? "), title, c.width())...)
	c.term.Print(detailRows(approval.GetDetail(), c.width())...)
	if reason := display.Line(approval.GetReason()); reason != "" {
		c.say("  ", display.Dim.Styled(reason))
	}
	if remembers := approval.GetRemembers(); len(remembers) > 0 {
		c.say("  ", display.Dim.Styled(display.Line("If remembered, Reef may: "+strings.Join(remembers, "; "))))
	}
	c.turn.question = &question{Approval: approval, choices: choicesFor(approval.GetChoices())}
}

// detailRows puts every row behind a bar, so that none can pose as the chat's own.
// The bar is dotted where a row only continues a long line.
func detailRows(detail string, width int) []string {
	var rows []string
	isDiff := strings.HasPrefix(detail, "@@ ") || strings.Contains(detail, "\n@@ ")
	for line := range strings.Lines(display.Exact(detail)) {
		var style uv.Style
		if isDiff {
			style = diffStyle(line)
		}
		pieces := strings.Split(ansi.Hardwrap(strings.TrimSuffix(line, "\n"), max(width-4, 2), true), "\n")
		for i, piece := range pieces {
			pieces[i] = style.Styled(piece)
		}
		rows = append(rows, display.Prefix(pieces, display.Dim.Styled("  │ "), display.Dim.Styled("  ┆ "))...)
	}
	return rows
}

func diffStyle(line string) uv.Style {
	switch line[0] {
	case '+':
		return display.Good
	case '-':
		return display.Bad
	case '@':
		return display.Accent
	default:
		return uv.Style{}
	}
}

// offerToQuestion reports whether an open question has dealt with the input.
func (c *chat) offerToQuestion(ctx context.Context, event uv.Event) bool {
	q := c.openQuestion()
	if q == nil {
		return false
	}
	switch q.handle(event, time.Now(), !c.editor.empty()) {
	case answered:
		c.answer(ctx, q)
	case passed:
		if keyName(event) != "enter" { // Nothing is sent while the editor is out of sight.
			c.editor.handle(event)
		}
		if !c.editor.empty() {
			c.hint = "Your typing is kept for the next message. Answer with ↑↓ and Enter."
		}
	case taken:
	}
	return true
}

func (c *chat) answer(ctx context.Context, q *question) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	chosen := q.choices[q.selected]
	_, err := c.control.Answer(ctx, &reefv1.AnswerRequest{Id: q.GetId(), Verdict: chosen.verdict, Code: q.typedCode(), AtTerminal: true})
	if err == nil {
		c.closeQuestion(chosen.done)
		return
	}
	c.say(display.Bad.Styled("  ✗ "), display.Line(sdk.ErrorText(err)))
	if q.code != nil {
		q.code.clear()
	} else {
		q.reset()
	}
}

func (c *chat) expire(now time.Time) {
	if q := c.openQuestion(); q != nil && q.GetExpiresAt() != 0 && now.Unix() >= q.GetExpiresAt() {
		c.closeQuestion("Denied: the question has expired.")
	}
}

func (c *chat) withdrawQuestion() {
	if c.openQuestion() != nil {
		c.closeQuestion("The question is no longer open.")
	}
}

func (c *chat) closeQuestion(outcome string) {
	c.say(display.Accent.Styled("  → "), outcome)
	c.turn.question, c.turn.last, c.hint = nil, message, ""
}
