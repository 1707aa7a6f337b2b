// Package gateway is the daemon's HTTP server: pairing, webhooks, chat, and the routes of plugins.
package gateway

import (
	"context"
	"net/http"
	"net/netip"
	"sync"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// Name is the gateway's, as a part of the daemon and as the source of work.
const Name = "gateway"

// Host is the daemon behind the gateway.
type Host interface {
	// Current gives the home's settings and the plugins that are in force.
	Current() (*config.Config, *registry.Catalog)
	// TunnelURL is where a tunnel leads here from, or "".
	TunnelURL() string
	GetDaemon(context.Context, *reefv1.Empty) (*reefv1.DaemonState, error)
	// Find gives the agent of an id, as [config.Config.Find] reads it.
	Find(ctx context.Context, id string) (Agent, error)
}

// Agent is one of the daemon's. The errors of Ask and Answer hold no secret.
type Agent interface {
	// Current gives its own settings.
	Current() (*config.Config, *registry.Catalog)
	Do(context.Context, dispatch.Work, func(*reefv1.Event)) (dispatch.Outcome, error)
	Ask(context.Context, policy.Who, *reefv1.SendRequest, func(*reefv1.Event)) (*reefv1.Done, error)
	Answer(context.Context, *reefv1.AnswerRequest) (*reefv1.Empty, error)
	Conn(*registry.Plugin) grpc.ClientConnInterface
}

// Gateway serves one address. Its settings, apart from that address, are read anew for each request.
type Gateway struct {
	Host    Host
	Journal *journal.Journal
	Log     hclog.Logger
	*Door

	bound netip.AddrPort
	// open ends when no further work is to be begun.
	open context.Context
	// sockets are the connections that the HTTP server has handed over, and no longer waits for.
	sockets sync.WaitGroup
	newKeys window
}

// call is one request, with the settings that were in force when it came.
type call struct {
	*Gateway
	w       http.ResponseWriter
	r       *http.Request
	config  *config.Config
	catalog *registry.Catalog
	// nestedErrors is the route's wish.
	nestedErrors bool
	// agentID is as the request gives it, and agent is nil until the route has found it.
	agentID string
	agent   Agent
}

// ServeHTTP answers a request.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Gateway: g, w: w, r: r}
	c.config, c.catalog = g.Host.Current()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := c.serve(); err != nil {
		c.fail(err)
	}
}

func (c *call) serve() error {
	c.dropPrefix()
	c.nameAgent()
	route, declared := c.catalog.Route(c.r.URL.Path)
	c.nestedErrors = route.NestedErrors
	for _, check := range []func() error{c.checkBind, c.checkHost, c.checkOrigin} {
		if err := check(); err != nil {
			return err
		}
	}
	if c.answerPreflight() {
		return nil
	}
	switch path := c.r.URL.Path; {
	case path == "/health":
		return c.only(http.MethodGet, c.health)
	case path == "/pair":
		return c.only(http.MethodPost, c.pair)
	case path == "/webhook":
		return c.only(http.MethodPost, c.webhook)
	case path == "/ws/chat":
		return c.only(http.MethodGet, c.chat)
	case declared && registry.CleanPath(path):
		return c.forward(route)
	}
	return refuse(http.StatusNotFound, "there is no such route; the gateway has /health, /pair, /webhook, /ws/chat and those of its plugins")
}

func (c *call) only(method string, handle func() error) error {
	if c.r.Method == method || c.r.Method == http.MethodHead && method == http.MethodGet {
		return handle()
	}
	c.w.Header().Set("Allow", method)
	return refuse(http.StatusMethodNotAllowed, "%s takes %s", c.r.URL.Path, method)
}
