package agent

import (
	"context"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// ClearUrl takes an address that a running call has come upon through the gate.
func (h *Host) ClearUrl(ctx context.Context, req *reefv1.UrlRequest) (*reefv1.Empty, error) { //nolint:revive // It is the protocol's name.
	return serve(ctx, h, func(call *runningCall) (*reefv1.Empty, error) {
		defer call.pause()()
		return &reefv1.Empty{}, call.clearURL(call.ctx, call.cancel, call.cleared.Tool, req.GetUrl(), true)
	})
}

// clearURL returns nil once an address may be fetched. From then on, an emergency stop that covers it ends the context.
func (t *turn) clearURL(ctx context.Context, cancel context.CancelCauseFunc, tool, address string, running bool) error {
	hop := &gate.Call{
		Subject: address, Detail: func() string { return address },
		Request: policy.Request{Tool: tool, Effect: manifest.Reads, URLs: []string{address}, Running: running},
	}
	if err := t.Gate.Clear(ctx, t.Caller, hop); err != nil {
		return err
	}
	watched, stop := t.Gate.Watch(ctx, t.Caller, hop.Request)
	context.AfterFunc(watched, func() {
		cancel(context.Cause(watched))
		stop()
	})
	return nil
}
