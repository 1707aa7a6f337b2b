package main

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
)

// narrator retells a turn in agentscope-runtime's events: a response that holds messages, which hold content.
type narrator struct {
	send     func(any)
	sent     int
	response agentResponse
	output   []agentMessage
	// open is the message whose text is still coming, if any.
	open *agentMessage
	text strings.Builder
	// replied says that there has been text since the last tool call.
	replied bool
}

func narrate(source eventSource, sessionID string, send func(any)) {
	n := &narrator{send: send, output: []agentMessage{}}
	n.response = agentResponse{Object: "response", ID: "response_" + uuid.NewString(), SessionID: sessionID, CreatedAt: time.Now().Unix()}
	n.report("created", nil)
	n.report(inProgress, nil)
	for {
		event, err := source.Recv()
		if errors.Is(err, io.EOF) {
			err = status.Error(codes.Internal, "the turn ended without a reply")
		}
		if err != nil {
			n.fail(err)
			return
		}
		if done := event.GetDone(); done != nil {
			n.finish(done)
			return
		}
		n.take(event)
	}
}

func (n *narrator) take(event *reefv1.Event) {
	switch e := event.GetEvent().(type) {
	case *reefv1.Event_Text:
		n.write("message", e.Text)
		n.replied = true
	case *reefv1.Event_Reasoning:
		n.write("reasoning", e.Reasoning)
	case *reefv1.Event_Retry:
		n.close(incomplete)
		n.replied = false
	case *reefv1.Event_ToolStarted:
		n.whole(callMessage(e.ToolStarted.GetId(), e.ToolStarted.GetName(), e.ToolStarted.GetArguments()))
		n.replied = false
	case *reefv1.Event_ToolFinished:
		n.whole(outputMessage(e.ToolFinished.GetId(), e.ToolFinished.GetName(), e.ToolFinished.GetOutput()))
	case *reefv1.Event_File:
		n.whole(newMessage("assistant", "message", filePart(e.File.GetName(), e.File.GetMediaType(), e.File.GetData())))
	case *reefv1.Event_Notice:
		n.aside(e.Notice.GetText())
	case *reefv1.Event_Approval:
		n.aside("The turn waits for an answer where it was begun: " + e.Approval.GetQuestion())
	}
}

// write adds a piece to the open message, or to a new one if that is of another kind.
func (n *narrator) write(kind, piece string) {
	if n.open == nil || n.open.Type != kind {
		n.close(completed)
		n.open = new(newMessage("assistant", kind))
		n.begin(*n.open)
	}
	n.text.WriteString(piece)
	part := n.open.next(textPart(piece))
	part.Progress, part.Delta = n.step(inProgress), true
	n.send(part)
}

// close ends the open message. Only a completed one is part of the output.
func (n *narrator) close(state string) {
	if n.open == nil {
		return
	}
	message := *n.open
	message.Status = state
	message.Content = []agentContent{message.next(textPart(n.text.String()))}
	if n.end(message); state == completed {
		n.output = append(n.output, message)
	}
	n.open = nil
	n.text.Reset()
}

func (n *narrator) whole(message agentMessage) {
	n.close(completed)
	n.begin(message)
	n.end(message)
	n.output = append(n.output, message)
}

// aside passes on Reef's own words. They aren't output, whose last message clients take for the reply.
func (n *narrator) aside(text string) {
	message := newMessage("system", "message", textPart(text))
	n.begin(message)
	n.end(message)
}

func (n *narrator) begin(message agentMessage) {
	message.Progress, message.Content = n.step(inProgress), nil
	n.send(message)
}

func (n *narrator) end(message agentMessage) {
	for _, part := range message.Content {
		part.Progress = n.step(message.Status)
		n.send(part)
	}
	message.Progress = n.step(message.Status)
	n.send(message)
}

func (n *narrator) finish(done *reefv1.Done) {
	if !n.replied && done.GetReply() != "" { // A summary isn't streamed.
		n.write("message", done.GetReply())
	}
	n.close(completed)
	n.response.Usage = &tokenCount{Input: done.GetUsage().GetInputTokens(), Output: done.GetUsage().GetOutputTokens()}
	n.conclude(completed, nil)
}

func (n *narrator) fail(err error) {
	n.close(incomplete)
	if status.Code(err) == codes.Aborted {
		n.conclude("canceled", nil)
		return
	}
	cause := failureOf(err)
	n.conclude("failed", &turnError{Code: cause.Code, Message: cause.Text})
}

func (n *narrator) conclude(state string, cause *turnError) {
	n.response.Output, n.response.CompletedAt = n.output, new(time.Now().Unix())
	n.report(state, cause)
}

func (n *narrator) report(state string, cause *turnError) {
	n.response.Progress = n.step(state)
	n.response.Error = cause
	n.send(n.response)
}

func (n *narrator) step(state string) Progress {
	n.sent++
	return Progress{Sequence: new(n.sent - 1), Status: state}
}
