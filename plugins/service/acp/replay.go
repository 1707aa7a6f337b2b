package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
)

// replayer shows a transcript's lines.
type replayer struct {
	session *session
	// held are the calls whose results are yet to be read.
	held []*reefv1.ToolActivity
}

// replay sends what was said before the running turn, and the message that began it.
func (s *session) replay(ctx context.Context, running *reefv1.Began) error {
	end := uint32(math.MaxUint32)
	if running != nil {
		end = running.GetAfter()
	}
	r := &replayer{session: s}
	for query := s.query(); query.GetAfter() < end; {
		page, err := s.control.ReadSession(ctx, query)
		if err != nil {
			return err
		} else if len(page.GetLines()) == 0 {
			break
		}
		for _, line := range page.GetLines() {
			if query.After = line.GetNumber(); line.GetNumber() <= end {
				r.show(line)
			}
		}
	}
	if s.lasting() {
		r.release(acp.ToolCallStatusFailed, noResult)
	} else { // On stdio, another process's turn can't be seen.
		r.release(acp.ToolCallStatusPending, "This call has no result yet. Its turn is running elsewhere, or was cut off.")
	}
	s.showMessage(end+1, reefv1.Role_ROLE_USER, running.GetText())
	return nil
}

func (r *replayer) show(line *reefv1.TranscriptLine) {
	switch m := line.GetMessage(); m.GetRole() {
	case reefv1.Role_ROLE_USER:
		r.release(acp.ToolCallStatusFailed, noResult)
		r.session.showMessage(line.GetNumber(), m.GetRole(), line.GetSaid())
	case reefv1.Role_ROLE_ASSISTANT:
		r.release(acp.ToolCallStatusFailed, noResult)
		r.session.showMessage(line.GetNumber(), m.GetRole(), m.GetText())
		for _, call := range m.GetToolCalls() {
			r.held = append(r.held, &reefv1.ToolActivity{Id: call.GetId(), Name: call.GetName(), Arguments: call.GetArguments()})
		}
	case reefv1.Role_ROLE_TOOL:
		if i := slices.IndexFunc(r.held, func(call *reefv1.ToolActivity) bool { return call.GetId() == m.GetToolCallId() }); i >= 0 {
			r.session.update(toolReplayed(r.held[i], outcomeOf(m), m.GetText()))
			r.held = slices.Delete(r.held, i, i+1)
		}
	}
}

// release shows the calls that have no result.
func (r *replayer) release(state acp.ToolCallStatus, why string) {
	for _, call := range r.held {
		r.session.update(toolReplayed(call, state, why))
	}
	r.held = nil
}

// showMessage sends one whole, with an id that is the same in every replay. Spritz merges replays by it.
func (s *session) showMessage(number uint32, role reefv1.Role, text string) {
	id := new(acp.MessageId(fmt.Sprintf("%s/%d", s.id, number)))
	switch {
	case text == "":
	case role == reefv1.Role_ROLE_USER:
		s.update(acp.SessionUpdate{UserMessageChunk: &acp.SessionUpdateUserMessageChunk{Content: acp.TextBlock(text), MessageId: id}})
	default:
		s.update(acp.SessionUpdate{AgentMessageChunk: &acp.SessionUpdateAgentMessageChunk{Content: acp.TextBlock(text), MessageId: id}})
	}
}
