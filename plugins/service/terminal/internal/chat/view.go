package chat

import (
	"slices"
	"time"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/terminal/internal/screen"
)

// draw shows, from the top: the reply's open block, what the turn is doing, and the editor or a question.
func (c *chat) draw() error {
	c.term.Measure()
	width, height := c.term.Size()
	now := time.Now()

	var frame screen.Frame
	if open := c.openQuestion(); open != nil {
		frame = open.frame(now, width)
	} else {
		frame = c.editor.frame(width, height/2)
	}
	if c.hint != "" {
		frame.Rows = append(frame.Rows, display.Hang("  ", display.Dim.Styled(c.hint), width)...)
	}
	above := []string{""}
	if c.turn != nil && c.turn.question == nil {
		above = append(c.progress(now, width, height-len(frame.Rows)-1), "")
	}
	if frame.Cursor != nil {
		frame.Cursor.Y += len(above)
	}
	frame.Rows = append(above, frame.Rows...)

	err := c.term.Draw(frame)
	if open := c.openQuestion(); open != nil {
		open.markShown(time.Now())
	}
	return err
}

// progress also moves the finished part of the reply to the scrollback.
func (c *chat) progress(now time.Time, width, height int) []string {
	t := c.turn
	state := t.state(now, width)
	for _, waiting := range c.queue {
		state = append(state, display.Dim.Styled(display.Fit("  queued: "+display.Line(waiting.shown), width)))
	}
	settled, preview := t.reply.Advance(width, max(height-len(state)-2, 1))
	c.print(prose, settled...)
	if len(preview) == 0 {
		return append(t.gap(activity), state...)
	}
	return slices.Concat(t.gap(prose), preview, []string{""}, state)
}

func (t *turn) state(now time.Time, width int) []string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := display.Accent.Styled(string(frames[int(now.Sub(t.began)/(2*frameTime))%len(frames)]))
	since := func(began time.Time) string { return now.Sub(began).Truncate(time.Second).String() }

	var rows []string
	for _, running := range t.running {
		rows = append(rows, toolRow(spinner, running.ToolActivity, since(running.began), width))
	}
	if rows != nil {
		return rows
	}
	doing := "waiting"
	if t.thinking {
		doing = "thinking"
	} else if t.streamed {
		doing = "writing"
	}
	return []string{spinner + display.Dim.Styled(display.Fit(" "+doing+" · "+since(t.began)+" · Ctrl-C stops", width-1))}
}
