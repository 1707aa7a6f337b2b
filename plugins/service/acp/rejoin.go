package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// rejoin replays the transcript, if asked to. Once the request is answered, it shows the turn that is running.
func (s *session) rejoin(request context.Context, replay bool) error {
	if t := s.current(); t != nil && t.prompted {
		return invalid("a prompt is open in this session; wait for its answer, or cancel it")
	}
	t, before := s.newTurn(false)
	if before != nil && !before.prompted {
		before.leave() // It is followed from its start again.
	}
	began, stream, err := t.join(before)
	if err == nil && replay {
		err = s.replay(request, began)
	}
	if err != nil {
		t.end()
		return failure(err)
	}
	afterAnswer(request, func() {
		defer t.end()
		s.offerCommands()
		if began != nil && !replay {
			t.notice("A turn is still running, and is shown from its start.")
		}
		if began != nil {
			t.follow(began, stream)
		}
	})
	return nil
}

// join asks for the turn that is running, once the client has seen the last of an earlier one. If none runs, began is nil.
func (t *turn) join(before *turn) (began *reefv1.Began, _ events, _ error) {
	if before != nil {
		<-before.ended
	}
	if !t.lasting() {
		return nil, nil, nil
	}
	stream, err := t.control.Follow(t.ctx, t.query())
	if err != nil {
		return nil, nil, err
	}
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return first.GetBegan(), stream, err
}

// follow shows a turn that no open prompt stands for, and then those that waited behind it.
func (t *turn) follow(began *reefv1.Began, stream events) {
	for {
		_, err := t.show(stream)
		if t.ctx.Err() != nil {
			return
		} else if err != nil {
			t.notice("The turn has ended: " + sdk.ErrorText(err))
		}
		t.describe()
		if t.current() != t { // The next is the client's own.
			return
		}
		last := began
		began, stream, _ = t.join(nil) // After a failure there is nothing to show.
		if began.GetAfter() <= last.GetAfter() || t.current() != t {
			return
		}
		t.stopped.Store(false)
		t.showMessage(began.GetAfter()+1, reefv1.Role_ROLE_USER, began.GetText())
	}
}

// replay sends what was said before the running turn, and the message that began it.
func (s *session) replay(ctx context.Context, running *reefv1.Began) error {
	end := uint32(math.MaxUint32)
	if running != nil {
		end = running.GetAfter()
	}
	unanswered := map[string]bool{}
	for query := s.query(); query.GetAfter() < end; {
		page, err := s.control.ReadSession(ctx, query)
		if err != nil {
			return err
		} else if len(page.GetLines()) == 0 {
			break
		}
		for _, line := range page.GetLines() {
			if query.After = line.GetNumber(); line.GetNumber() <= end {
				s.showLine(line, unanswered)
			}
		}
	}
	if running != nil {
		s.showMessage(end+1, reefv1.Role_ROLE_USER, running.GetText())
		return nil
	}
	for id := range unanswered {
		s.update(toolFinished(interrupted(id)))
	}
	return nil
}

func (s *session) showLine(line *reefv1.TranscriptLine, unanswered map[string]bool) {
	switch m := line.GetMessage(); m.GetRole() {
	case reefv1.Role_ROLE_USER:
		s.showMessage(line.GetNumber(), m.GetRole(), line.GetSaid())
	case reefv1.Role_ROLE_ASSISTANT:
		s.showMessage(line.GetNumber(), m.GetRole(), m.GetText())
		for _, call := range m.GetToolCalls() {
			unanswered[call.GetId()] = true
			s.update(toolStarted(&reefv1.ToolActivity{Id: call.GetId(), Name: call.GetName(), Arguments: call.GetArguments()}))
		}
	case reefv1.Role_ROLE_TOOL:
		delete(unanswered, m.GetToolCallId())
		s.update(toolFinished(&reefv1.ToolActivity{Id: m.GetToolCallId(), Output: m.GetText(), Failed: m.GetFailed()}))
	}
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
