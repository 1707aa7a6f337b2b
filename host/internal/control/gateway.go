package control

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/daemon"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/gateway"
	"github.com/reef/reef/host/internal/service"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// gatewayGrace is how long the requests that are open may go on once the gateway has closed.
// It outlasts the drain, so that a turn which is cancelled then can still say so.
const gatewayGrace = drainTime + 3*time.Second

// gatewayParts has no settings, since the gateway moves by itself.
func (r *resident) gatewayParts(*core) []daemon.Part {
	return []daemon.Part{{Name: gateway.Name, Vital: true, Run: r.runGateway}}
}

func (r *resident) runGateway(ctx context.Context, ready func(string)) error {
	var closing sync.WaitGroup // The next address needn't wait for the requests to the last.
	defer closing.Wait()
	for cfg := r.lastCore().config; cfg != nil; {
		inherited, err := service.Listener()
		if err != nil {
			return err
		}
		listener, err := gateway.Listen(cfg, inherited)
		if err != nil {
			return err
		}
		ready("http://" + listener.Addr().String())
		serving, stop := context.WithCancel(ctx)
		next := make(chan *config.Config, 1)
		go func() {
			defer stop()
			next <- r.awaitMove(serving, cfg.Gateway, listener.Addr())
		}()
		g := &gateway.Gateway{Host: gatewayHost{r}, Journal: r.journal, Log: r.log, Door: &r.door}
		finish, err := g.Serve(serving, listener)
		closing.Go(func() { finish(gatewayGrace) })
		stop()
		if cfg = <-next; err != nil {
			return err
		}
	}
	return nil
}

// awaitMove gives the first config that names another address which can be had, or nil once the context has ended.
func (r *resident) awaitMove(ctx context.Context, from config.Gateway, bound net.Addr) *config.Config {
	var complaint string
	for pause.For(ctx, watchEvery) == nil {
		cfg := r.lastCore().config
		if cfg.Gateway.Host == from.Host && cfg.Gateway.Port == from.Port {
			complaint = ""
			continue
		}
		err := gateway.CheckMove(cfg, bound)
		if err == nil {
			r.log.Info("The gateway moves", "from", bound)
			return cfg
		}
		if err.Error() != complaint {
			complaint = err.Error()
			r.log.Error("The gateway stays where it is", "address", bound, "cause", err)
		}
	}
	return nil
}

// gatewayHost is the daemon as the gateway sees it.
type gatewayHost struct{ *resident }

func (h gatewayHost) Current() (*config.Config, *registry.Catalog) {
	c := h.lastCore()
	return c.config, c.agent.Catalog
}

func (h gatewayHost) Find(ctx context.Context, id string) (gateway.Agent, error) {
	s, err := h.serviceOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return gatewayHost{s.resident.Load()}, nil
}

func (h gatewayHost) TunnelURL() string { return h.keeper.Component("tunnel").GetDetail() }

func (h gatewayHost) Conn(p *registry.Plugin) grpc.ClientConnInterface { return h.plugins.Conn(p) }

func (h gatewayHost) Do(ctx context.Context, work dispatch.Work, emit func(*reefv1.Event)) (dispatch.Outcome, error) {
	return h.hub.Do(ctx, work, emit)
}

// PairGateway makes a code that a client trades for a token. No daemon need be running.
func (s *Service) PairGateway(context.Context, *reefv1.Empty) (*reefv1.PairingCode, error) {
	return withCore(s, func(*core) (*reefv1.PairingCode, error) { return gateway.NewCode(s.home.journal) })
}

// AdmitClient applies the gateway's rules for a service that has a listener of its own.
func (s *Service) AdmitClient(_ context.Context, who *reefv1.Admission) (*reefv1.Empty, error) {
	return withCore(s.home, func(c *core) (*reefv1.Empty, error) {
		return &reefv1.Empty{}, s.home.door.Admit(c.config, s.home.journal, who)
	})
}

// ListGatewayClients lists those that have a token.
func (s *Service) ListGatewayClients(context.Context, *reefv1.Empty) (*reefv1.GatewayClientList, error) {
	return withCore(s, func(c *core) (*reefv1.GatewayClientList, error) {
		clients, err := gateway.Clients(c.config, s.home.journal)
		return &reefv1.GatewayClientList{Clients: clients}, err
	})
}

// RevokeGatewayClient makes a client's token worthless, from its next request or frame on.
func (s *Service) RevokeGatewayClient(_ context.Context, client *reefv1.GatewayClient) (*reefv1.Empty, error) {
	return withCore(s, func(c *core) (*reefv1.Empty, error) {
		return &reefv1.Empty{}, gateway.Revoke(c.config, s.home.journal, client.GetId())
	})
}
