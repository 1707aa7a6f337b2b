package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/coder/acp-go-sdk"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Prompt runs a turn. The library ends its context if the client cancels it, sends the next one or leaves.
func (a *agent) Prompt(ctx context.Context, req acp.PromptRequest) (none acp.PromptResponse, _ error) {
	s, err := a.open(a.life, req.SessionId, noFolder)
	if err != nil {
		return none, err
	}
	send, err := messageOf(req.Prompt)
	if err != nil {
		return none, err
	}
	if name := commandIn(send); name == "status" || name == "help" {
		return acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, failure(s.inform(name))
	}
	t, before := s.newTurn(true)
	defer t.end()
	defer context.AfterFunc(ctx, t.stop)()
	if before != nil && before.prompted {
		<-before.ended // It is being stopped, which would drop a message that waits behind it.
	}
	if ctx.Err() != nil {
		return acp.PromptResponse{StopReason: acp.StopReasonCancelled}, nil
	}
	reason, err := t.answer(send, before)
	if ctx.Err() != nil {
		reason, err = acp.StopReasonCancelled, nil
	}
	return withUsage(acp.PromptResponse{StopReason: reason}, t.done), failure(err)
}

// withUsage adds what a turn took, if that is known. ACP counts cached input apart from the rest.
func withUsage(response acp.PromptResponse, done *reefv1.Done) acp.PromptResponse {
	used := done.GetUsage()
	if used == nil {
		return response
	}
	input, output, read, written := int64(used.GetInputTokens()), int64(used.GetOutputTokens()), int64(used.GetCachedInputTokens()), int64(used.GetCacheWriteTokens())
	response.Usage = &acp.Usage{
		InputTokens: max(0, input-read-written), OutputTokens: output, CachedReadTokens: &read, CachedWriteTokens: &written, TotalTokens: input + output,
	}
	model, _ := json.Marshal(done.GetModel()) // A string always encodes.
	response.Meta = acp.Meta{"model": model}
	if cost, err := json.Marshal(used.CostUsd); err == nil && used.CostUsd != nil {
		response.Meta["costUsd"] = cost
	}
	return response
}

func (t *turn) answer(send *reefv1.SendRequest, before *turn) (acp.StopReason, error) {
	if commandIn(send) == "compact" {
		send = &reefv1.SendRequest{Compact: true}
	}
	t.session.nextMessage(send)
	t.session.keep(send.GetServers())

	stream, err := t.session.control.Send(t.ctx, send)
	t.takeOver(before) // The message is safe with the host meanwhile.
	if err == nil {
		t.done, err = t.show(stream)
		t.session.describe()
	}
	return t.stopReason(t.done, err)
}

func (t *turn) stopReason(done *reefv1.Done, err error) (acp.StopReason, error) {
	switch code := status.Code(err); {
	case code == codes.Aborted, code == codes.Canceled && !t.session.lasting():
		return acp.StopReasonCancelled, nil
	case code == codes.Canceled:
		return "", errors.New("this connection is closing, and the turn goes on; connect again, and load the session")
	case code == codes.OutOfRange:
		t.notice(sdk.ErrorText(err))
		return acp.StopReasonMaxTurnRequests, nil
	case done.GetTruncated():
		return acp.StopReasonMaxTokens, nil
	}
	return acp.StopReasonEndTurn, err
}

// Cancel stops a turn that no open prompt stands for. The library sees to the others.
func (a *agent) Cancel(ctx context.Context, req acp.CancelNotification) error {
	s := a.opened(req.SessionId)
	if s == nil || !a.lasting() {
		return nil
	}
	if t := s.current(); t != nil && t.prompted {
		return nil
	} else if t != nil {
		t.stopped.Store(true)
	}
	if !a.mayStop() {
		return nil
	}
	_, err := a.control.StopTurn(ctx, s.query())
	return err
}

// mayStop is false for a client that is gone or revoked. Stopping is allowed past the rate.
func (a *agent) mayStop() bool {
	_ = a.admit(a.life)
	return !a.gone()
}
