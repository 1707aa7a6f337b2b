package conformance

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

// relay stands between a platform and the gateway, as a tunnel would, and keeps the last webhook.
type relay struct {
	URL     string
	gateway atomic.Pointer[url.URL]
	last    atomic.Pointer[webhook]
}

type webhook struct {
	target string
	header http.Header
	body   []byte
}

func newRelay(t *testing.T) *relay {
	r := &relay{}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			body, _ := io.ReadAll(request.In.Body) // One that is cut short is refused.
			r.last.Store(&webhook{request.In.URL.RequestURI(), request.In.Header.Clone(), body})
			request.Out.Body = io.NopCloser(bytes.NewReader(body))
			request.SetURL(r.gateway.Load())
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *relay) leadTo(t *testing.T, gateway string) {
	address, err := url.Parse(gateway)
	testkit.Must(t, err)
	r.gateway.Store(address)
}

// post gives the gateway's status, or zero if it hung up.
func (r *relay) post(t *testing.T, w webhook) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.gateway.Load().String()+w.target, bytes.NewReader(w.body))
	testkit.Must(t, err)
	request.Header = w.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// badWebhooks spoils a real one in each way.
func (s *suite) badWebhooks(t *testing.T) {
	if s.PostTo == nil {
		t.Skip("the platform has no webhooks")
	}
	s.ask(t)
	good, before := *s.host.relay.last.Load(), len(s.host.model.Requests())
	for name, bad := range map[string]webhook{
		"altered":   {good.target, good.header, append(bytes.Clone(good.body), ' ')},
		"unsigned":  {good.target, http.Header{"Content-Type": {"application/json"}}, good.body},
		"malformed": {good.target, good.header, good.body[:len(good.body)/2]},
		"oversized": {good.target, good.header, append(bytes.Clone(good.body), bytes.Repeat([]byte(" "), 33<<20)...)},
	} {
		if status := s.host.relay.post(t, bad); status/100 != 4 && (status != 0 || name != "oversized") {
			t.Errorf("the %s one was answered with %d", name, status)
		}
	}
	s.host.relay.post(t, good)
	if s.ask(t); len(s.host.model.Requests()) != before+1 {
		t.Error("a bad or repeated one reached the model")
	}
}
