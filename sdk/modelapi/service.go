//go:build !wasm

package modelapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// Service is a model service as one request reaches it. Each error of its methods is a [reefv1.Failure] without a secret.
type Service struct {
	URL *url.URL
	Key string
	// Headers are the user's own.
	Headers map[string]string
	// Hidden lists any other secrets.
	Hidden []string
}

// Send posts a body of JSON or, without one, gets. It adds to the header, and leaves the answer's status to the caller.
func (s Service) Send(ctx context.Context, client *http.Client, to *url.URL, header http.Header, body []byte) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, s.Fail(chatapi.Refused, "can't be asked", chatapi.Cause(err))
	}
	request.Header = header
	return s.Do(client, request)
}

// Do sends a request, with the user's headers in place of any of the same name.
func (s Service) Do(client *http.Client, request *http.Request) (*http.Response, error) {
	for name, value := range s.Headers {
		request.Header.Set(name, value)
	}
	// llama.cpp closes a connection just after a stream that it called keep-alive. This entry, which is
	// not sent, lets net/http move to a new connection when a reused one ends without a byte of answer.
	if request.Header.Get("Idempotency-Key") == "" {
		request.Header["Idempotency-Key"] = nil
	}
	return chatapi.Service{Name: s.Host(), HTTP: client, Secrets: s.Secrets()}.Do(request)
}

// ReadAll reads a body of at most limit bytes.
func (s Service) ReadAll(body io.Reader, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	switch {
	case err != nil:
		return "", s.BrokeOff(err)
	case int64(len(data)) > limit:
		return "", s.TooLarge()
	}
	return string(data), nil
}

// Drain reads to the end of a finished reply, so that its connection can be used again.
// A server that holds the stream open is abandoned.
func Drain(body io.Reader, abandon func()) {
	defer time.AfterFunc(100*time.Millisecond, abandon).Stop()
	_, _ = io.Copy(io.Discard, body)
}

// Refused is the failure that a complaint amounts to.
func (s Service) Refused(c Complaint) *reefv1.Failure {
	what := "answered " + strconv.Itoa(c.Status)
	switch {
	case c.Status == http.StatusOK:
		what = "reported an error in its reply"
	case c.Words == "":
		c.Words = http.StatusText(c.Status)
	}
	failure := s.Fail(c.Kind(), what, c.Words)
	failure.RetryAfterMs = uint32(min((c.Delay + time.Millisecond - 1).Milliseconds(), math.MaxUint32))
	if failure.GetKind() == unsupported {
		failure.Capability = c.Lacks()
	}
	return failure
}

// BrokeOff is the failure of a reply that ended early. The error may be nil.
func (s Service) BrokeOff(err error) *reefv1.Failure {
	detail := ""
	if err != nil && !errors.Is(err, io.EOF) {
		detail = chatapi.Cause(err)
	}
	return s.Fail(interrupted, "broke off before the end of its reply", detail)
}

// TooLarge is the failure of a reply that passed a limit.
func (s Service) TooLarge() *reefv1.Failure {
	return s.Fail(permanent, "sent a reply that is too large to be a model's", "")
}

// Fail says what the service did. The detail comes from outside, so it is made safe to show.
func (s Service) Fail(kind reefv1.FailureKind, what, detail string) *reefv1.Failure {
	// Services also quote the two ends of a key.
	detail = regexp.MustCompile(`\b(sk-|gsk_|xai-|pplx-|nvapi-)[\w*-]{6,}`).ReplaceAllString(chatapi.Redact(detail, s.Secrets()), chatapi.Mask)
	return chatapi.Service{Name: s.Host()}.Fail(kind, what, detail)
}

// CheckKey keeps one vendor's key from reaching another. It is for a preset at its usual address.
func (s Service) CheckKey(preset manifest.Preset) error {
	if s.Key == "" && len(s.Headers) == 0 {
		return reefv1.Failf(auth, "there is no API key for %s", preset.Title)
	}
	for _, vendor := range []struct{ id, prefix string }{
		{"anthropic", "sk-ant-"},
		{"openrouter", "sk-or-"},
		{"openai", "sk-proj-"},
		{"groq", "gsk_"},
		{"perplexity", "pplx-"},
		{"xai", "xai-"},
		{"nvidia", "nvapi-"},
	} {
		if strings.HasPrefix(s.Key, vendor.prefix) {
			if vendor.id == preset.ID {
				return nil
			}
			return reefv1.Failf(auth, "the API key is one for %s, so it was not sent to %s", vendor.id, s.Host())
		}
	}
	// Many vendors use a plain "sk-", but these never do.
	if strings.HasPrefix(s.Key, "sk-") && slices.Contains([]string{"anthropic", "openrouter", "groq", "perplexity", "xai", "nvidia"}, preset.ID) {
		return reefv1.Failf(auth, "the API key is one for another service, so it was not sent to %s", s.Host())
	}
	return nil
}

// CheckHeaders refuses a key or a header that HTTP can't carry.
func (s Service) CheckHeaders() error {
	if !httpguts.ValidHeaderFieldValue(s.Key) {
		return reefv1.Failf(auth, "the API key holds a line break or another control character")
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return reefv1.Failf(permanent, "an entry of extra_headers holds a character that HTTP doesn't allow")
		}
	}
	return nil
}

// Host names the service in messages.
func (s Service) Host() string {
	port := "80"
	if s.URL.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(s.URL.Hostname(), cmp.Or(s.URL.Port(), port))
}

// Secrets lists whatever the service might echo that no message may hold.
func (s Service) Secrets() []string {
	password, _ := s.URL.User.Password()
	secrets := []string{s.Key, s.URL.User.String(), s.URL.User.Username(), password, s.URL.RawQuery}
	secrets = append(secrets, s.Hidden...)
	for _, value := range s.Headers {
		_, token, _ := strings.Cut(value, " ") // As in "Bearer token".
		secrets = append(secrets, value, token)
	}
	for _, values := range s.URL.Query() {
		for _, value := range values {
			secrets = append(secrets, value, url.QueryEscape(value))
		}
	}
	return secrets
}
