package anthropic

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/reef/reef/plugins/provider/internal/claude"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

const permanent = reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED

// target is an Endpoint made ready for use. Its URL is the one for messages.
type target struct {
	modelapi.Service
	models *url.URL
	client *http.Client
}

func (p *provider) resolve(endpoint *reefv1.Endpoint) (*target, error) {
	preset := customPreset()
	if endpoint.GetProvider() != preset.ID {
		preset = ownPreset()
	}
	service, err := modelapi.Locate(preset, endpoint)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(service.Key, "sk-ant-oat") {
		return nil, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_AUTH,
			"the key is a Claude sign-in token, which Anthropic allows only in its own apps, so it was not sent; API keys come from platform.claude.com")
	}
	t := &target{Service: service, client: p.client()}
	return t, t.setPaths(service.URL, strings.TrimSpace(endpoint.GetPath()))
}

func (t *target) setPaths(base *url.URL, customPath string) error {
	written := strings.TrimRight(base.EscapedPath(), "/")
	root, exact := strings.CutSuffix(written, "/messages")
	if !exact {
		root = strings.TrimSuffix(root, "/v1") + "/v1"
	}
	base.Path, base.RawPath = "/", ""
	t.URL, t.models = base.JoinPath(root, "messages"), base.JoinPath(root, "models")
	if customPath == "" {
		return nil
	}
	suffix, err := url.Parse("/" + strings.TrimLeft(customPath, "/"))
	if err != nil {
		return reefv1.Failf(permanent, "api_path is not a valid URL path")
	}
	t.URL = base.JoinPath(written, suffix.EscapedPath())
	t.URL.RawQuery = strings.Trim(base.RawQuery+"&"+suffix.RawQuery, "&")
	return nil
}

// send returns a response only if it is a success.
func (t *target) send(ctx context.Context, to *url.URL, body []byte) (*http.Response, error) {
	header := http.Header{"User-Agent": {"reef/" + version}, "Anthropic-Version": {"2023-06-01"}}
	if t.Key != "" {
		header.Set("X-Api-Key", t.Key)
	}
	response, err := t.Send(ctx, t.client, to, header, body)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	complaint := interpret(modelapi.ReadComplaint(response))
	return nil, &claude.Refusal{Failure: t.Refused(complaint), Complaint: complaint}
}

// interpret gives a complaint the status that its type stands for. An error in a stream has no other.
func interpret(c modelapi.Complaint) modelapi.Complaint {
	switch {
	case c.Says("billing_error", "api usage limits"):
		c.Code = http.StatusPaymentRequired
	case c.Says("authentication_error", "permission_error"):
		c.Code = http.StatusUnauthorized
	case c.Says("invalid_request_error") && c.Status == http.StatusOK:
		c.Status, c.Code = http.StatusBadRequest, http.StatusBadRequest
	}
	return c
}
