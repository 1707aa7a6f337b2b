package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/gateway"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

var (
	errUnpairedTunnel = errors.New("without pairing, a tunnel would let strangers act as you; run `host config set gateway.require_pairing true`")
	errGatewayMoved   = errors.New("the gateway no longer listens where the tunnel led")
)

// tunnelParts is the tunnel that the config names. One that can't open is a part that says why.
func (r *resident) tunnelParts(c *core) []daemon.Part {
	if !c.config.Tunnel.On() {
		return nil
	}
	p, err := c.config.TunnelPlugin(c.agent.Catalog)
	var settings string
	if !c.config.Gateway.RequirePairing {
		err = errUnpairedTunnel
	} else if err == nil {
		settings, err = c.config.PluginSettings(p)
	}
	if err != nil {
		return []daemon.Part{{Name: "tunnel", Settings: err.Error(), Run: func(context.Context, func(string)) error { return err }}}
	}
	return []daemon.Part{{
		Name: "tunnel", Settings: []any{p, settings}, Last: true,
		Run: func(ctx context.Context, ready func(string)) error { return r.runTunnel(ctx, p, ready) },
	}}
}

func (r *resident) runTunnel(ctx context.Context, p *registry.Plugin, ready func(string)) error {
	local, err := r.awaitGateway(ctx)
	if err != nil {
		return err
	}
	request, err := tunnelRequest(local)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { // Another program could take the port that the gateway has left.
		for pause.For(ctx, time.Second) == nil {
			if state := r.keeper.Component(gateway.Name); state.GetStatus() != "starting" && state.GetDetail() != local {
				stop(errGatewayMoved)
			}
		}
	}()
	return r.keepTunnel(ctx, p, request, ready)
}

// OpenTunnel runs a tunnel plugin for a command, with that command's settings.
func (s *Service) OpenTunnel(req *reefv1.OpenTunnelRequest, stream reefv1.Control_OpenTunnelServer) error {
	if s.plugins.Commander(stream.Context()) == nil {
		return errNoCommand
	}
	if _, err := s.core(); err != nil {
		return s.public(err)
	}
	p := s.catalog().Named(req.GetProvider())
	if p == nil || p.Role != manifest.Tunnel || !slices.Contains(s.catalog().Usable(), p) {
		return fmt.Errorf("%q is no usable tunnel; see `host plugins list`", req.GetProvider())
	}
	for key, setting := range p.Settings() {
		if setting.Secret {
			s.secrets.Add(req.GetSettings()[key])
		}
	}
	settings, _ := json.Marshal(req.GetSettings()) // They are strings.
	own := new(*p)
	s.lent.Store(own, string(settings))
	defer s.lent.Delete(own)
	defer s.plugins.Retire(own)
	return s.public(s.keepTunnel(stream.Context(), own, req.GetTo(), func(url string) {
		_ = stream.Send(&reefv1.TunnelAddress{Url: url}) // If the command has left, the context ends.
	}))
}

func (s *Service) keepTunnel(ctx context.Context, p *registry.Plugin, request *reefv1.TunnelRequest, ready func(string)) error {
	stream, err := reefv1.NewTunnelClient(s.plugins.Conn(p)).Open(ctx, request)
	for err == nil {
		var public *reefv1.TunnelAddress
		if public, err = stream.Recv(); err == nil {
			ready(public.GetUrl())
		}
	}
	return err
}

// awaitGateway gives the gateway's URL, once it listens.
func (r *resident) awaitGateway(ctx context.Context) (string, error) {
	for {
		switch state := r.keeper.Component(gateway.Name); {
		case state.GetStatus() == "ok":
			return state.GetDetail(), nil
		case state.GetStatus() != "starting":
			return "", errors.New("the gateway isn't running; see `host status`")
		case pause.For(ctx, 20*time.Millisecond) != nil:
			return "", ctx.Err()
		}
	}
}

func tunnelRequest(gatewayURL string) (*reefv1.TunnelRequest, error) {
	listening, err := netip.ParseAddrPort(strings.TrimPrefix(gatewayURL, "http://"))
	if err != nil {
		return nil, fmt.Errorf("a tunnel can't lead to %s; have the gateway listen on an IP address and a port", gatewayURL)
	}
	host := listening.Addr().Unmap().String()
	if listening.Addr().IsUnspecified() {
		host = "127.0.0.1"
	}
	return &reefv1.TunnelRequest{Host: host, Port: uint32(listening.Port())}, nil
}
