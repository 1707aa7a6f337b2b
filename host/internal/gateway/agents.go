package gateway

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/daemon"
)

const (
	agentHeader = "X-Agent-Id"
	// agentPrefix and an id may precede a route, for a caller that can't set a header: a browser's WebSocket, or a chat service.
	agentPrefix = "/agents/"
)

// nameAgent notes which agent the request names, and leaves it the path of its route.
func (c *call) nameAgent() {
	c.agentID = strings.TrimSpace(c.r.Header.Get(agentHeader))
	if id, route, ok := cutName(c.r.URL.EscapedPath(), agentPrefix); ok {
		c.agentID = id
		c.reroute(route)
	} else if id, route, ok := cutName(c.r.URL.EscapedPath(), "/api"+agentPrefix); ok && route != "/" { // As CoPaw's clients name one.
		c.agentID = id
		c.reroute("/api" + route)
	}
}

// dropPrefix takes off what a proxy has left before the route: base_path, or Spritz's /i/NAME, which no setting tells an instance.
func (c *call) dropPrefix() {
	path, base := c.r.URL.EscapedPath(), c.config.Gateway.BasePath
	if base != "" && strings.HasPrefix(path+"/", base+"/") {
		c.reroute(cmp.Or(path[len(base):], "/"))
	} else if _, route, ok := cutName(path, "/i/"); ok {
		c.reroute(route)
	}
}

// cutName splits a path into the segment that follows a prefix, and the rest.
func cutName(path, prefix string) (name, route string, ok bool) {
	rest, prefixed := strings.CutPrefix(path, prefix)
	name, route, _ = strings.Cut(rest, "/")
	return name, "/" + route, prefixed && name != ""
}

// reroute gives the request another path, which is escaped.
func (c *call) reroute(escaped string) {
	c.r = c.r.Clone(c.r.Context())
	c.r.URL.RawPath = escaped
	c.r.URL.Path, _ = url.PathUnescape(escaped) // It is made of whole segments of a valid one.
}

// findAgent finds the agent that the request names, or else the usual one for its route.
func (c *call) findAgent(usual string) (err error) {
	switch c.agent, err = c.Host.Find(c.r.Context(), cmp.Or(c.agentID, usual)); {
	case err == nil:
		return nil
	case errors.Is(err, config.ErrDisabled):
		return refuse(http.StatusForbidden, "%v", err)
	case errors.Is(err, daemon.ErrNotRunning):
		return refuse(http.StatusServiceUnavailable, "%v", err)
	}
	return refuse(http.StatusNotFound, "%v", err)
}
