package ollama

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/modelapi"
)

const (
	permanent   = reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED
	interrupted = reefv1.FailureKind_FAILURE_KIND_INTERRUPTED
	notFound    = reefv1.FailureKind_FAILURE_KIND_NOT_FOUND
	overflow    = reefv1.FailureKind_FAILURE_KIND_CONTEXT_OVERFLOW

	maxReply = 16 << 20
)

// server is an Ollama as one call reaches it.
type server struct {
	modelapi.Service
	client    *http.Client
	api, chat *url.URL
	// model is the call's, by the name that this server knows.
	model string
}

func (p *provider) server(endpoint *reefv1.Endpoint, model string) (*server, error) {
	service, err := modelapi.Locate(preset(), endpoint)
	if err != nil {
		return nil, err
	}
	root := *service.URL
	root.Path, root.RawPath = strings.TrimRight(root.Path, "/"), ""
	for _, written := range []string{"/chat/completions", "/api/chat", "/v1", "/api"} {
		root.Path = strings.TrimSuffix(root.Path, written)
	}
	root.Path += "/"
	s := &server{Service: service, client: p.client(), api: root.JoinPath("api"), chat: root.JoinPath("api", "chat"), model: model}
	if custom := strings.TrimSpace(endpoint.GetPath()); custom != "" {
		s.chat = root.JoinPath(custom)
	}
	return s, s.checkCloud()
}

// checkCloud keeps a provider that counts as local and free from passing a conversation to Ollama's cloud, unless it is set up for that.
func (s *server) checkCloud() error {
	name, cloud := strings.CutSuffix(s.model, ":cloud")
	switch {
	case !cloud:
	case dial.IsLoopback(s.URL.Hostname()):
		return reefv1.Failf(permanent, "%s runs in Ollama's cloud, so set api_url to https://ollama.com, and OLLAMA_API_KEY to a key", s.model)
	case s.Key == "":
		return reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_AUTH, "%s runs in Ollama's cloud, which needs an API key", s.model)
	case s.URL.Hostname() == "ollama.com": // The suffix is for a server that passes the request on.
		s.model = name
	}
	return nil
}

// send posts a body or, without one, gets. The response is a success.
func (s *server) send(ctx context.Context, to *url.URL, body any) (*http.Response, error) {
	var data []byte
	if body != nil {
		var err error
		if data, err = modelapi.Marshal(body); err != nil {
			return nil, reefv1.Failf(permanent, "a tool's parameters are not JSON")
		}
	}
	header := http.Header{}
	if s.Key != "" {
		header = chatapi.Bearer(s.Key)
	}
	response, err := s.Send(ctx, s.client, to, header, data)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, s.refused(modelapi.ReadComplaint(response))
	}
	return response, err
}

// call is send for a route that answers with one JSON object.
func (s *server) call(ctx context.Context, route string, body, answer any) error {
	response, err := s.send(ctx, s.api.JoinPath(route), body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := s.ReadAll(response.Body, maxReply)
	if err == nil && json.Unmarshal([]byte(text), answer) != nil {
		return s.notOllama(text)
	}
	return err
}

func (s *server) notOllama(answer string) error {
	return s.Fail(notFound, "answered as Ollama doesn't", modelapi.Describe(answer))
}

// refused adds what is particular to Ollama, and the fixes that the host can't know.
func (s *server) refused(c modelapi.Complaint) *reefv1.Failure {
	failure := s.Refused(c)
	switch {
	case c.Status == http.StatusNotFound && c.Says("model '", `model "`):
		return reefv1.Failf(notFound, "%s has no model %s: get it with `ollama pull %[2]s`", s.Host(), s.model)
	case failure.GetKind() == overflow, c.Says("longer than the context length"):
		return reefv1.Failf(overflow, "the prompt is longer than the context that %s gives %s, which plugins.ollama.num_ctx sets", s.Host(), s.model)
	case c.Says("not support embeddings"):
		failure.Kind, failure.Capability = reefv1.FailureKind_FAILURE_KIND_UNSUPPORTED, reefv1.CanEmbed
	case c.Says("requires more system memory"): // It is a 500, but another try would fail too.
		failure.Kind = permanent
	}
	return failure
}
