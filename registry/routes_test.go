package registry

import (
	"slices"
	"strings"
	"testing"
)

func withRoutes(routes string) string {
	return strings.Replace(skill, "skill", "service", 1) + "routes = [" + routes + "]\n"
}

func TestBadRoutesBreakOnlyTheirPlugin(t *testing.T) {
	bundled := t.TempDir()
	install(t, bundled, "a", withRoutes("{path = '/a/'}, {path = '/a/open', open = true}, {path = '/deep/x'}, {path = '/api/a'}"))
	broken := map[string][2]string{
		"skill":    {skill + "routes = [{path = '/s'}]", "only a service or a channel"},
		"relative": {withRoutes("{path = 'x'}"), "plain path"},
		"empty":    {withRoutes("{open = true}"), "plain path"},
		"dots":     {withRoutes("{path = '/x/../pair'}"), "plain path"},
		"slashes":  {withRoutes("{path = '//'}"), "plain path"},
		"query":    {withRoutes("{path = '/x?y/z'}"), "plain path"},
		"own":      {withRoutes("{path = '/pair'}"), "Reef's own"},
		"around":   {withRoutes("{path = '/ws/'}"), "Reef's own"},
		"prefix":   {withRoutes("{path = '/i/x'}"), "Reef's own"},
		"twice":    {withRoutes("{path = '/t'}, {path = '/t', open = true}"), "twice"},
		"huge":     {withRoutes("{path = '/h', max_body_kb = 99999}"), "max_body_kb"},
		"same":     {withRoutes("{path = '/deep/x'}"), "taken by the plugin a"},
		"below":    {withRoutes("{path = '/a/b'}"), "taken by the plugin a"},
		"beyond":   {withRoutes("{path = '/deep/'}"), "taken by the plugin a"},
	}
	for folder, b := range broken {
		install(t, bundled, folder, b[0])
	}
	catalog := discover(t, "", Source{Dir: bundled, Bundled: true})
	for folder, b := range broken {
		if err := catalog.Find(folder).Err; err == nil || !strings.Contains(err.Error(), b[1]) {
			t.Errorf("%s: got %v, want %q", folder, err, b[1])
		}
	}
	for path, want := range map[string]string{"/a/": "/a/", "/a/open": "/a/open", "/a/opener": "/a/", "/a": "", "/deep/x/y": "", "/t": ""} {
		if route, found := catalog.Route(path); route.Path != want || found != (want != "") {
			t.Errorf("%s is answered by %q, want %q", path, route.Path, want)
		}
	}
}

func TestAThirdPartyAsksForItsRoutes(t *testing.T) {
	installed := t.TempDir()
	install(t, installed, "hooks", withRoutes("{path = '/hooks/'}, {path = '/hook', open = true}"))
	install(t, installed, "squatter", withRoutes("{path = '/api/x'}"))
	catalog := discover(t, "", Source{Dir: installed, Home: t.TempDir()})
	for _, want := range []string{
		"answer the gateway's requests for /hooks/ and all below it, from paired clients",
		"answer the gateway's requests for /hook, from anyone who can reach it, without a token",
	} {
		if asks := catalog.Find("hooks").Asks(); !slices.Contains(asks, want) {
			t.Errorf("it asks for %q, want %q", asks, want)
		}
	}
	if _, served := catalog.Route("/hook"); served {
		t.Error("a route is served before it is approved")
	}
	if err := catalog.Find("squatter").Err; err == nil || !strings.Contains(err.Error(), "Reef's own") {
		t.Errorf("got %v", err)
	}
}
