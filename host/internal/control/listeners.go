package control

import (
	"context"
	"time"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// listenerParts are the services that have a port of their own, and are switched on.
func (r *resident) listenerParts(c *core) (parts []daemon.Part) {
	active, err := c.config.Find(config.ActiveAgent)
	if err != nil {
		return nil
	}
	for p, settings := range active.SwitchedOn(c.agent.Catalog, manifest.Listener) {
		parts = append(parts, daemon.Part{
			Name: p.Name, Settings: []any{p, settings, active.AgentID}, Last: true,
			Run: func(ctx context.Context, ready func(string)) error { return r.runListener(ctx, p, active.ID(), ready) },
		})
	}
	return parts
}

func (r *resident) runListener(ctx context.Context, p *registry.Plugin, agentID string, ready func(string)) error {
	s, err := r.serviceOf(ctx, agentID)
	if err != nil {
		return err
	}
	// The call outlasts the context a little, since the process may be killed as soon as it has ended.
	call, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cut) })()
	stream, err := reefv1.NewListenerClient(s.plugins.Conn(p)).Run(call)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = stream.CloseSend() })()
	for {
		address, err := stream.Recv()
		if err != nil {
			return err
		}
		ready(address.GetUrl())
	}
}
