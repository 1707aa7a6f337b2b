package main

import (
	"net/http"
	"slices"
	"strings"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const maxRedirects = 5

// publicRouter goes through the service's proxy.
func publicRouter(service chatapi.Service) dial.Router {
	router := dial.Public("and isn't among the relays")
	router.Proxy = service.HTTP.Transport.(*http.Transport).Proxy
	return router
}

// guard returns a service that reaches the servers of the bot's own relays, and otherwise only public addresses, over TLS.
func guard(service chatapi.Service, own []string) chatapi.Service {
	client := *service.HTTP
	open := client.Transport.(*http.Transport)
	client.Transport = publicOnly{publicRouter(service).Transport(open), open, own}
	// A file's host may send the bot to another. No request has a credential, and each hop is guarded.
	client.CheckRedirect = func(_ *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}
	service.HTTP = &client
	return service
}

type publicOnly struct {
	checked, open http.RoundTripper
	own           []string
}

func (p publicOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if slices.ContainsFunc(p.own, func(relay string) bool { return serves(relay, request) }) {
		return p.open.RoundTrip(request)
	}
	if request.URL.Scheme != "https" {
		return nil, reefv1.Failf(chatapi.Refused, "%s doesn't use TLS", request.URL.Host)
	}
	// A proxy may resolve the name again. If that leads elsewhere, the certificate won't match.
	return p.checked.RoundTrip(request)
}

// serves reports whether a request has a relay's host and port, and its use of TLS.
func serves(relay string, request *http.Request) bool {
	return strings.EqualFold(hostOf(relay), request.URL.Host) && strings.HasPrefix(relay, "wss:") == (request.URL.Scheme == "https")
}
