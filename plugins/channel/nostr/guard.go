package main

import (
	"net/http"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// publicRouter goes through the service's proxy.
func publicRouter(service chatapi.Service) dial.Router {
	router := dial.Public("and isn't among the relays")
	router.Proxy = service.HTTP.Transport.(*http.Transport).Proxy
	return router
}

// guard returns a service that reaches only public addresses, and only over TLS.
func guard(service chatapi.Service) chatapi.Service {
	client := *service.HTTP
	client.Transport = tlsOnly{publicRouter(service).Transport(client.Transport.(*http.Transport))}
	service.HTTP = &client
	return service
}

// tlsOnly also covers a proxy that resolves a name again: if that leads elsewhere, the certificate won't match.
type tlsOnly struct{ next http.RoundTripper }

func (t tlsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, reefv1.Failf(chatapi.Refused, "%s doesn't use TLS", request.URL.Host)
	}
	return t.next.RoundTrip(request)
}
