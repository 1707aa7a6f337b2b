package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/terminal/internal/screen"
	"github.com/reef/reef/proto/reefv1"
)

// quietTime is how long the keyboard must rest, with a question in sight, before a key is meant for it.
const quietTime = 600 * time.Millisecond

type choice struct {
	verdict          reefv1.Verdict
	key, label, done string
}

// choicesFor lists what is on offer. Denying always is, and comes first.
func choicesFor(offered []reefv1.Verdict) []choice {
	choices := slices.DeleteFunc([]choice{
		{reefv1.Verdict_VERDICT_DENY, "n", "Deny", "Denied."},
		{reefv1.Verdict_VERDICT_ONCE, "y", "Allow once", "Allowed once."},
		{reefv1.Verdict_VERDICT_CONVERSATION, "c", "Allow in this conversation", "Allowed in this conversation."},
		{reefv1.Verdict_VERDICT_ALWAYS, "a", "Always allow", "Always allowed."},
	}, func(c choice) bool {
		return c.verdict != reefv1.Verdict_VERDICT_DENY && !slices.Contains(offered, c.verdict)
	})
	if len(choices) > 1 {
		choices[1].key = "y" // The narrowest yes, even where once isn't on offer.
	}
	return choices
}

// question is an approval that waits for its answer.
type question struct {
	*reefv1.Approval
	choices  []choice
	selected int
	lettered bool      // A letter has chosen. Another would be part of a word, so it may only deny.
	code     *editor   // Not nil while the code is being typed.
	readyAt  time.Time // Zero until the question has been drawn.
}

// effect is what a key or a paste did to a question.
type effect int

const (
	passed effect = iota // It was meant for the next message.
	taken
	answered
)

func (q *question) markShown(now time.Time) {
	if q.readyAt.IsZero() {
		q.readyAt = now.Add(quietTime)
	}
}

func (q *question) reset() { q.selected, q.lettered, q.code = 0, false, nil }

func (q *question) ready(now time.Time) bool { return !q.readyAt.IsZero() && now.After(q.readyAt) }

// handle takes drafting to mean that a message is half typed. Letters then carry on with
// it, however long the pause before them, and only the arrows can begin an answer.
func (q *question) handle(event uv.Event, now time.Time, drafting bool) effect {
	key := keyName(event)
	if q.code != nil {
		return q.handleCode(event)
	}
	shortcut := slices.IndexFunc(q.choices, func(c choice) bool { return c.key == strings.ToLower(key) })
	switch {
	case !q.ready(now):
		return q.pass(now)
	case key == "up":
		q.selected = max(q.selected-1, 0)
	case key == "down":
		q.selected = min(q.selected+1, len(q.choices)-1)
	case key == "esc":
		q.selected = 0
		return answered
	case shortcut >= 0 && !drafting && (shortcut == 0 || !q.lettered):
		q.selected, q.lettered = shortcut, true
	case key == "enter" && q.selected > 0 && q.GetNeedsCode():
		q.code = newEditor("One-time code: ")
	case key == "enter" && (q.selected > 0 || !drafting):
		return answered
	default:
		return q.pass(now)
	}
	return taken
}

// pass treats input as a sign that the person is busy with something else, and waits for quiet again.
func (q *question) pass(now time.Time) effect {
	if q.reset(); !q.readyAt.IsZero() {
		q.readyAt = now.Add(quietTime)
	}
	return passed
}

func (q *question) handleCode(event uv.Event) effect {
	switch keyName(event) {
	case "esc":
		q.reset()
	case "enter":
		if q.typedCode() != "" {
			return answered
		}
	default:
		q.code.handle(event)
	}
	return taken
}

// typedCode drops spaces, which authenticator apps show between the digits.
func (q *question) typedCode() string {
	if q.code == nil {
		return ""
	}
	return strings.Join(strings.Fields(q.code.area.Value()), "")
}

func (q *question) frame(now time.Time, width int) screen.Frame {
	if q.code != nil {
		frame := q.code.frame(width, 1)
		frame.Rows = append(frame.Rows, display.Dim.Styled("Enter sends it · Esc goes back"))
		return frame
	}
	var rows []string
	for i, c := range q.choices {
		row := fmt.Sprintf("%s  %s", c.key, c.label)
		switch {
		case !q.ready(now):
			rows = append(rows, display.Dim.Styled("  "+row))
		case i == q.selected:
			rows = append(rows, display.Accent.Styled("❯ ")+display.Bold.Styled(row))
		default:
			rows = append(rows, "  "+row)
		}
	}
	return screen.Frame{Rows: append(rows, display.Hang("  ", display.Dim.Styled("↑↓ choose · Enter confirms · Esc denies"), width)...)}
}
