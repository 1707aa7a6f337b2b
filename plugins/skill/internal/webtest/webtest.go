// Package webtest runs the web skills in tests and benchmarks.
package webtest

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
	"github.com/reef/reef/sdk/plugintest"
	"github.com/reef/reef/sdk/plugintest/webproxy"
)

// Options launch a skill for which site.test, other.test and stopped.test are served by a handler, and nothing else exists.
// The host refuses stopped.test.
func Options(tb testing.TB, site http.Handler, config map[string]any) plugintest.Options {
	proxy := webproxy.Start(tb)
	for _, name := range []string{"site.test", "other.test", "stopped.test"} {
		proxy.Serve(name, site)
	}
	return plugintest.Options{Config: config, Env: proxy.Env(), Host: host{}}
}

type host struct{ reefv1.UnimplementedHostServer }

func (host) ClearUrl(_ context.Context, req *reefv1.UrlRequest) (*reefv1.Empty, error) { //nolint:revive // It is the protocol's name.
	if strings.Contains(req.GetUrl(), "//stopped.test") {
		return nil, errors.New("the policy says no")
	}
	return &reefv1.Empty{}, nil
}

// Client is a host that clears addresses as the one of [Options] does, for a skill in the test's own process.
type Client struct{ sdk.HostClient }

// ClearUrl refuses stopped.test.
func (Client) ClearUrl(ctx context.Context, req *reefv1.UrlRequest, _ ...grpc.CallOption) (*reefv1.Empty, error) { //nolint:revive // It is the protocol's name.
	return host{}.ClearUrl(ctx, req)
}

// Call is one for a skill in the test's own process.
func Call() *sdk.Call {
	return &sdk.Call{Env: sdk.Env{Host: Client{}}, MaxOutput: 32 << 10, Owner: true}
}

// Guard reaches site.test, which a handler serves, from the test's own process.
func Guard(tb testing.TB, site http.Handler) *netguard.Guard {
	proxy := webproxy.Start(tb)
	proxy.Serve("site.test", site)
	guard, err := netguard.New("test", []string{"*"}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	guard.Router.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	return guard
}

// Split parts a result from the cursor that ends it, if any.
func Split(result string) (part, cursor string) {
	if match := regexp.MustCompile(`(?s)^(.*)\n\[[^\n]*cursor "(.*)"\]$`).FindStringSubmatch(result); match != nil {
		return match[1], match[2]
	}
	return result, ""
}

// Holds checks that a text has each of some parts, in order.
func Holds(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for rest, found := text, false; len(parts) > 0; parts = parts[1:] {
		if _, rest, found = strings.Cut(rest, parts[0]); !found {
			tb.Errorf("%q is missing or out of order in:\n%.2000s", parts[0], text)
			return
		}
	}
}

// Measure benchmarks a call that must succeed.
func Measure(b *testing.B, call func() (string, error)) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := call(); err != nil {
			b.Fatal(err)
		}
	}
}
