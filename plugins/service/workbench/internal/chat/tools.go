package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	// maxDiffed is of a file's old and new text together.
	maxDiffed = 4 << 20
	// maxShown is of each of a call's input, output and diff in the log.
	maxShown = 64 << 10
	// outputPause is the least time between two entries of a running call's output, each of which holds it all.
	outputPause = 5 * time.Second
)

// tool is a call of this turn, with the last that the log has of it.
type tool struct {
	bench.ToolCall
	logged   bench.ToolCall
	loggedAt time.Time
}

func (a *agent) useTool(change acp.ToolCallUpdate) {
	t := a.tools[change.ToolCallId]
	if t == nil {
		t = &tool{ToolCall: bench.ToolCall{ID: clip(string(change.ToolCallId), 200)}}
		a.tools[change.ToolCallId] = t
		if a.turn != nil {
			a.turn.ToolCalls++
			a.turn.reply = ""
		}
	}
	t.ToolCall = changed(t.ToolCall, change)
	shown := shorten(t.ToolCall)
	over := t.Status == string(acp.ToolCallStatusCompleted) || t.Status == string(acp.ToolCallStatusFailed)
	if over {
		t.ToolCall = shown // Nobody will be asked about it.
	}
	if shown != t.logged && (over || shown.Status != t.logged.Status || shown.Title != t.logged.Title || time.Since(t.loggedAt) > outputPause) {
		t.logged, t.loggedAt = shown, time.Now()
		a.log.add(event{Kind: kindTool, Tool: &shown})
	}
}

func shorten(call bench.ToolCall) bench.ToolCall {
	call.Title, call.Input, call.Output, call.Diff = clip(call.Title, 4<<10), clip(call.Input, maxShown), clip(call.Output, maxShown), clip(call.Diff, maxShown)
	return call
}

// changed is a call after an update. A diff stays when later content has none, since it says what was done.
func changed(call bench.ToolCall, change acp.ToolCallUpdate) bench.ToolCall {
	if title, ok := change.Title.Value(); ok {
		call.Title = title
	}
	if kind, ok := change.Kind.Value(); ok {
		call.Kind = clip(string(kind), 20)
	}
	if status, ok := change.Status.Value(); ok {
		call.Status = clip(string(status), 20)
	}
	if input, ok := change.RawInput.Value(); ok {
		call.Input = string(input)
	}
	if content, ok := change.Content.Value(); ok {
		output, diff := contentOf(content)
		call.Output, call.Diff = output, cmp.Or(diff, call.Diff)
	}
	if raw, ok := change.RawOutput.Value(); ok && call.Output == "" && call.Diff == "" && json.Unmarshal(raw, &call.Output) != nil {
		call.Output = string(raw)
	}
	return call
}

func contentOf(content []acp.ToolCallContent) (output, diff string) {
	var texts, diffs []string
	for _, item := range content {
		if item.Content != nil {
			texts = append(texts, unfenced(textOf(item.Content.Content)))
		} else if item.Diff != nil {
			diffs = append(diffs, diffOf(item.Diff))
		}
	}
	return strings.Join(texts, "\n"), strings.Join(diffs, "")
}

// unfenced is the content of a text that is one block of code. All output is shown as one anyway.
func unfenced(text string) string {
	fence, rest, _ := strings.Cut(text, "\n")
	inside, closed := strings.CutSuffix(strings.TrimSuffix(rest, "\n"), "\n"+fence)
	if !closed || len(fence) < 3 || strings.Trim(fence, "`") != "" || strings.Contains(inside, fence) {
		return text
	}
	return inside
}

func diffOf(d *acp.ToolCallContentDiff) string {
	from, before := "/dev/null", ""
	if d.OldText != nil {
		from, before = d.Path, *d.OldText
	}
	if len(before)+len(d.NewText) > maxDiffed {
		return fmt.Sprintf("%s goes from %d to %d bytes, which is too much to compare.\n", d.Path, len(before), len(d.NewText))
	}
	return cmp.Or(udiff.Unified(from, d.Path, before, d.NewText), d.Path+" gets no new text.\n")
}
