package registry

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
)

const (
	// The gateway answers its own paths, and keeps the reserved ones for bundled plugins.
	gatewayPaths  = "/health /pair /webhook /ws/chat /agents/ /i/"
	reservedPaths = "/ /api/ /admin/"

	maxRouteBodyKB = 32 << 10
)

// Route is a path of the gateway and the plugin that answers it.
type Route struct {
	manifest.Route
	Plugin *Plugin
}

// Route finds the closest of the usable plugins' routes that covers a path.
func (c *Catalog) Route(path string) (closest Route, found bool) {
	for _, p := range c.usable {
		for _, route := range p.Routes {
			if covers(route.Path, path) && len(route.Path) > len(closest.Path) {
				closest = Route{route, p}
			}
		}
	}
	return closest, closest.Plugin != nil
}

// RouteUnder gives a route, the gateway's or a usable plugin's, that is a path or lies below it, or else "".
func (c *Catalog) RouteUnder(path string) string {
	routes := strings.Fields(gatewayPaths)
	for _, p := range c.usable {
		for _, route := range p.Routes {
			routes = append(routes, route.Path)
		}
	}
	if i := slices.IndexFunc(routes, func(route string) bool { return strings.HasPrefix(route+"/", path+"/") }); i >= 0 {
		return routes[i]
	}
	return ""
}

// CleanPath reports whether a URL's path is absolute, and free of empty and dot segments.
func CleanPath(p string) bool {
	clean := path.Clean("/" + p)
	return p == clean || clean != "/" && p == clean+"/"
}

func covers(route, path string) bool {
	return route == path || route != "/" && strings.HasSuffix(route, "/") && strings.HasPrefix(path, route)
}

func overlap(a, b string) bool { return covers(a, b) || covers(b, a) }

func (p *Plugin) validateRoutes() error {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	if len(p.Routes) > 0 && p.Kind != manifest.Service && p.Kind != manifest.Channel {
		return errors.New("only a service or a channel may have routes")
	}
	forbidden := gatewayPaths
	if !p.Bundled {
		forbidden += " " + reservedPaths
	}
	seen := map[string]bool{}
	for _, route := range p.Routes {
		switch {
		case !CleanPath(route.Path) || strings.Trim(route.Path, letters) != "":
			return fmt.Errorf("the route %q must be a plain path such as /hooks/example, or /hooks/ for all below it", route.Path)
		case seen[route.Path]:
			return fmt.Errorf("it declares the route %s twice", route.Path)
		case route.Unmetered != "" && !p.Bundled:
			return fmt.Errorf("the route %s can't be unmetered, since only a bundled plugin's may", route.Path)
		case route.MaxBodyKB < 0 || route.MaxBodyKB > maxRouteBodyKB:
			return fmt.Errorf("max_body_kb of the route %s must be from 0 to %d", route.Path, maxRouteBodyKB)
		}
		for own := range strings.FieldsSeq(forbidden) {
			if overlap(route.Path, own) {
				return fmt.Errorf("the route %s overlaps %s, which is Reef's own; choose another path", route.Path, own)
			}
		}
		seen[route.Path] = true
	}
	return nil
}

// routeClash is stricter than a claim on a name: a route below another plugin's would take some of its requests.
func (c *Catalog) routeClash(p *Plugin) error {
	for _, wanted := range p.Routes {
		for _, holder := range c.usable {
			for _, held := range holder.Routes {
				if holder.Name != p.Name && overlap(wanted.Path, held.Path) {
					return fmt.Errorf("the route %s is taken by the plugin %s, which has %s; disable one of the two", wanted.Path, holder.Name, held.Path)
				}
			}
		}
	}
	return nil
}

func routeInWords(route manifest.Route) string {
	words := "answer the gateway's requests for " + route.Path
	if route.Path != "/" && strings.HasSuffix(route.Path, "/") {
		words += " and all below it"
	}
	if route.MaxBodyKB > 0 {
		words += fmt.Sprintf(", of up to %d KiB", route.MaxBodyKB)
	}
	if route.Open {
		return words + ", from anyone who can reach it, without a token"
	}
	return words + ", from paired clients"
}
