package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// forward has a plugin answer. Every limit is applied first, because the call is what starts the plugin.
func (c *call) forward(route registry.Route) error {
	if err := c.admitTo(route); err != nil {
		return err
	}
	if err := c.findServer(route.Plugin); err != nil {
		return err
	}
	request, err := c.requestFor(route)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(c.r.Context())
	defer cancel()
	answer, err := reefv1.NewWebClient(c.agent.Conn(route.Plugin)).Serve(ctx, request)
	var piece *reefv1.WebResponse
	if err == nil {
		piece, err = answer.Recv()
	}
	if err == nil && (piece.GetStatus() < http.StatusOK || piece.GetStatus() > 599) {
		err = errors.New("its answer has no valid status")
	}
	if err != nil {
		c.logFailure(route, err)
		c.w.Header().Set("X-Should-Retry", "false") // It may have acted already, and OpenAI's clients repeat a 502 by themselves.
		return refuse(http.StatusBadGateway, "the plugin %s failed; `host plugins logs %[1]s` has the cause", route.Plugin.Name)
	}
	c.writeHead(route.Plugin, piece)
	for ; err == nil; piece, err = answer.Recv() {
		if c.send(piece.GetBody()) != nil {
			return nil // The caller has left.
		}
	}
	if !errors.Is(err, io.EOF) {
		c.logFailure(route, err)
		panic(http.ErrAbortHandler) // Only a dropped connection tells the caller that this wasn't all.
	}
	return nil
}

func (c *call) logFailure(route registry.Route, err error) {
	if c.r.Context().Err() == nil {
		c.Log.Error("A route failed", "plugin", route.Plugin.Name, "route", route.Path, "cause", err)
	}
}

func (c *call) admitTo(route registry.Route) error {
	switch p := route.Plugin; {
	case p.Role == manifest.Exporter && c.config.Observability.Backend != p.Name:
		return refuse(http.StatusNotFound, "this route is served only while observability.backend is %s", p.Name)
	case route.Open && p.Kind == manifest.Channel:
		// Behind a tunnel all callers have one address, so a limit would let a stranger's junk shut the service out.
		return nil
	}
	reads, rateKey := c.r.Method == http.MethodGet || c.r.Method == http.MethodHead, route.Path+" "+c.network()
	if !route.Open {
		id, err := c.identify(c.bearer())
		if err != nil {
			return err
		} else if id == anonymous && route.Manages && !reads { // A command that the model runs can reach this machine's ports.
			return refuse(http.StatusUnauthorized, "only a client with a token may change things; pair with `host gateway get-paircode`")
		}
		rateKey = id
	}
	if route.Unmetered == manifest.UnmeteredAll || route.Unmetered == manifest.UnmeteredReads && reads {
		return nil
	}
	return c.limitRate(c.config, rateKey)
}

// findServer finds the agent whose process of a plugin answers, and so whom that plugin calls back.
func (c *call) findServer(p *registry.Plugin) error {
	switch {
	case p.Role == manifest.Exporter:
		c.agentID = config.DefaultAgent
	case p.Kind == manifest.Channel: // A chat service's address must lead to the same bot, whichever agent is active.
		if err := c.findAgent(config.DefaultAgent); err != nil {
			return err
		} else if cfg, _ := c.agent.Current(); !cfg.Channels()[p.Name].On() {
			return refuse(http.StatusNotFound, "this route is served only while the channel %s is set up and enabled", p.Name)
		}
		return nil
	}
	return c.findAgent(config.ActiveAgent)
}

func (c *call) requestFor(route registry.Route) (*reefv1.WebRequest, error) {
	body, err := c.body(route.MaxBodyKB)
	if err != nil {
		return nil, err
	}
	header := endToEnd(c.r.Header.Clone())
	header.Del("X-Pairing-Code")
	header.Del(secretHeader)
	header.Del(tokenHeader)
	// On an open route the header may be the plugin's own, with a signature from its service.
	if id, err := holder(c.config, c.Journal, c.authorization()); !route.Open || id != "" || err != nil {
		header.Del("Authorization")
	}
	if !route.Plugin.Bundled { // A browser sends the cookies of whatever else runs on this host.
		header.Del("Cookie")
	}
	request := &reefv1.WebRequest{
		Method: c.r.Method, Target: strings.ToValidUTF8(c.r.URL.RequestURI(), "?"), Body: body,
		Host: c.r.Host, RemoteAddress: c.address().String(),
	}
	for name, values := range header {
		for _, value := range values {
			request.Headers = append(request.Headers, &reefv1.WebHeader{Name: name, Value: strings.ToValidUTF8(value, "?")})
		}
	}
	return request, nil
}

func (c *call) writeHead(p *registry.Plugin, head *reefv1.WebResponse) {
	header := http.Header{}
	for _, h := range head.GetHeaders() {
		header.Add(h.GetName(), h.GetValue())
	}
	if !p.Bundled { // Its pages must not count as the gateway's own, which may call every route.
		header.Del("Set-Cookie")
		header.Add("Content-Security-Policy", "sandbox allow-scripts")
	}
	for name, values := range endToEnd(header) {
		if !strings.HasPrefix(name, "Access-Control-") { // Only allowed_origins decides that.
			c.w.Header()[name] = values
		}
	}
	c.w.WriteHeader(int(head.GetStatus()))
}

// endToEnd removes the headers that are about one connection.
func endToEnd(header http.Header) http.Header {
	for _, name := range []string{"Connection", "Keep-Alive", "Proxy-Authorization", "Te", "Trailer", "Transfer-Encoding", "Upgrade"} {
		header.Del(name)
	}
	return header
}
