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
	listener := reefv1.NewListenerClient(s.plugins.Conn(p))
	stream, err := listener.Run(ctx, &reefv1.Empty{})
	for err == nil {
		var address *reefv1.ListenerAddress
		if address, err = stream.Recv(); err == nil {
			ready(address.GetUrl())
		}
	}
	if ctx.Err() != nil { // Its process may be killed next.
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_, _ = listener.Wait(closing, &reefv1.Empty{})
	}
	return err
}
