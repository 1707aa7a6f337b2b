package chat

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/coder/acp-go-sdk"
)

const (
	// maxWireLine is just under the library's own limit.
	maxWireLine = 10<<20 - 2
	// maxHeard is for one turn. A request counts as more than its size, since it takes a goroutine.
	maxHeard    = 256 << 20
	requestCost = 16 << 10
	maxSteps    = 200
)

// listen reads all that the runtime sends. Updates are dealt with here, which slows a fast runtime down:
// the library would queue them, and hang up once a thousand were waiting.
func (a *agent) listen(output io.Reader, forward io.Writer) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxWireLine)
	for lines.Scan() {
		var head struct {
			Method string
			ID     json.RawMessage
			Params struct{ Update json.RawMessage }
		}
		line := lines.Bytes()
		cost := len(line) + 1
		switch _ = json.Unmarshal(line, &head); { // What isn't JSON leaves it empty.
		case head.ID != nil || head.Method == "$/cancel_request":
			cost += requestCost
			_, _ = forward.Write(append(line[:len(line):len(line)], '\n')) // The library reads until this is closed.
		case head.Method == acp.ClientMethodSessionUpdate:
			a.update(head.Params.Update)
		case head.Method == "":
			_, _ = a.noise.Write(append(line[:len(line):len(line)], '\n'))
		}
		if a.heard.Add(int64(cost)) > maxHeard {
			a.kill(problem("%s was ended, since it sent more than %d MiB in one turn.", a.name, maxHeard>>20))
			return
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		a.kill(problem("%s was ended, since it sent a line of more than 10 MiB.", a.name))
	}
}

// update leaves out what it doesn't know, as ACP asks.
func (a *agent) update(raw json.RawMessage) {
	var u acp.SessionUpdate
	if json.Unmarshal(raw, &u) != nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case u.AvailableCommandsUpdate != nil:
		a.offers.Commands = commandsOf(u.AvailableCommandsUpdate.AvailableCommands)
		a.touch()
	case u.ConfigOptionUpdate != nil:
		a.offer(opened{ConfigOptions: u.ConfigOptionUpdate.ConfigOptions})
	case u.CurrentModeUpdate != nil:
		a.enterMode(string(u.CurrentModeUpdate.CurrentModeId))
	case u.UsageUpdate != nil:
		a.offers.Used, a.offers.Size = u.UsageUpdate.Used, u.UsageUpdate.Size
		a.charge(u.UsageUpdate.Cost)
		a.touch()
	case a.replaying:
	case u.AgentMessageChunk != nil:
		a.say(kindText, textOf(u.AgentMessageChunk.Content))
		a.countCall(raw)
	case u.AgentThoughtChunk != nil:
		a.say(kindThought, textOf(u.AgentThoughtChunk.Content))
	case u.ToolCall != nil, u.ToolCallUpdate != nil:
		var change acp.ToolCallUpdate // A call is its own first update.
		if json.Unmarshal(raw, &change) == nil {
			a.useTool(change)
		}
	case u.Plan != nil:
		a.log.add(event{Kind: kindPlan, Plan: stepsOf(u.Plan.Entries)})
	case u.Notice != nil:
		a.log.add(noticeOf(u.Notice))
	}
}

func (a *agent) say(kind, text string) {
	if text == "" {
		return
	}
	a.log.stream(kind, text)
	if kind == kindText && a.turn != nil {
		a.turn.hear(text)
	}
}

func textOf(block acp.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		return block.Resource.Resource.TextResourceContents.Text
	}
	return "(an image or other data, which isn't shown here)"
}

func stepsOf(entries []acp.PlanEntry) (steps []step) {
	for _, entry := range entries[:min(len(entries), maxSteps)] {
		steps = append(steps, step{clip(entry.Content, 1<<10), clip(string(entry.Status), 20)})
	}
	return steps
}

func noticeOf(n *acp.SessionUpdateNotice) event {
	text := n.Title
	if n.Description != nil {
		text += "\n" + *n.Description
	}
	tone := map[acp.NoticeSeverity]string{"warning": "warn", "error": "bad"}[n.Severity]
	return event{Kind: kindNotice, Tone: tone, Text: clip(strings.TrimSpace(text), maxNoise)}
}
