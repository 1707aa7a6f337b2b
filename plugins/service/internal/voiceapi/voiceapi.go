// Package voiceapi holds what the voice plugins share: which key goes to which host, and how a request is made.
package voiceapi

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// timeout allows for a model on the owner's own processor.
const timeout = 5 * time.Minute

// Account is the settings that reach a service. Embed it in a plugin's own.
type Account struct {
	APIURL string `json:"api_url,omitempty" jsonschema:"Replaces the whole URL of the call."`
	APIKey string `json:"api_key,omitempty" secret:"true" jsonschema:"The service's key."`
	// EnvKey is what the host reads from the vendor's variable. It is apart from APIKey so that it goes to that vendor alone.
	EnvKey string `json:"env_key,omitempty" secret:"true" jsonschema:"Filled from the vendor's variable, and sent only to the vendor."`
}

// Vendor is the service that an [Account] reaches unless it names another.
type Vendor struct {
	// Table is the name of the account's table in config.toml.
	Table string
	URL   string
	// Variable is the one that fills EnvKey.
	Variable string
	// KeyHeader carries the key, if not as a bearer token.
	KeyHeader string
}

// Endpoint is a URL, and the key that may go to it.
type Endpoint struct {
	URL    *url.URL
	key    string
	vendor Vendor
}

// Endpoint works out where the account leads. A server other than the vendor's may need no key.
func (a Account) Endpoint(vendor Vendor) (*Endpoint, error) {
	address, err := url.Parse(cmp.Or(strings.TrimSpace(a.APIURL), vendor.URL))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, Failf("%s.api_url isn't a URL: write it like %s", vendor.Table, vendor.URL)
	}
	e := &Endpoint{URL: address, key: strings.TrimSpace(a.APIKey), vendor: vendor}
	if strings.HasPrefix(vendor.URL, address.Scheme+"://"+strings.ToLower(address.Host)+"/") {
		if e.key = cmp.Or(e.key, strings.TrimSpace(a.EnvKey)); e.key == "" {
			return nil, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_AUTH, "%s needs a key: set %s.api_key, or export %s", address.Host, vendor.Table, vendor.Variable)
		}
	}
	return e, nil
}

// Failf is a failure that another try would meet again.
func Failf(format string, args ...any) error {
	return reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED, format, args...)
}

// Post makes one attempt, and returns the answer.
func (e *Endpoint) Post(ctx context.Context, contentType string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	service := chatapi.Service{Name: e.URL.Host, HTTP: chatapi.NewClient(), Secrets: []string{e.key}}
	defer service.HTTP.CloseIdleConnections() // Voice notes are minutes apart.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	switch {
	case e.key == "":
	case e.vendor.KeyHeader != "":
		request.Header.Set(e.vendor.KeyHeader, e.key)
	default:
		request.Header.Set("Authorization", "Bearer "+e.key)
	}
	response, err := service.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := service.Read(response, manifest.MaxFileSize)
	if response.StatusCode != http.StatusOK {
		return nil, e.refused(service, response, answer)
	}
	return answer, err
}

func (e *Endpoint) refused(service chatapi.Service, response *http.Response, answer []byte) error {
	words := http.StatusText(response.StatusCode)
	for _, said := range gjson.GetManyBytes(answer, "error", "detail", "error.message", "detail.message") {
		if said.Type == gjson.String {
			words = said.Str
		}
	}
	kind := chatapi.KindOf(response.StatusCode)
	failure := service.Fail(kind, "answered "+strconv.Itoa(response.StatusCode), words)
	if kind == reefv1.FailureKind_FAILURE_KIND_AUTH {
		failure.Message += "; check " + e.vendor.Table + ".api_key"
	}
	failure.RetryAfterMs = uint32(chatapi.RetryAfter(response.Header).Milliseconds())
	return failure
}
